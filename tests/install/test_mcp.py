import json
import re
import tomllib
from pathlib import Path
from subprocess import PIPE, Popen

import pytest

from harnez.core import launcher
from harnez.hosts import HOSTS
from harnez.journal.installs import Install, save_install
from tests.scratch import BIN

CODEX = "../.codex/config.toml"
THEIRS = '{\n  "mcpServers": {\n    "theirs": {"command": "x"}\n  },\n  "theme": "dark"\n}\n'


def files(harnez):
    paths = (p for p in harnez.home.rglob("*") if ".local" not in p.parts)
    return {path: path.is_file() and path.read_bytes() for path in paths}


def ours(path):
    return json.loads(path.read_text())["mcpServers"]["harnez"]


@pytest.mark.parametrize("before", [None, THEIRS, "{}\n", '{\n  "mcpServers": {}\n}\n'])
def test_installing_twice_and_uninstalling_leaves_all_as_it_was(harnez, cli, before):
    path = harnez.write(".mcp.json", before) if before else harnez.project / ".mcp.json"
    untouched = files(harnez)
    install = ("install", "claude-code", "--mcp", "--scope", "project")
    assert "would register" in cli(*install, "--dry-run")
    assert files(harnez) == untouched
    cli(*install)
    cli(*install)
    assert ours(path)["args"][-1].endswith("exec harnez mcp")
    cli("uninstall")
    assert files(harnez) == untouched


@pytest.mark.parametrize("scope", ["user", "project"])
@pytest.mark.parametrize("host_id", HOSTS)
def test_every_host_can_register_it_and_leaves_no_trace(harnez, cli, host_id, scope):
    untouched = files(harnez)
    said = cli("install", host_id, "--mcp", "--scope", scope)
    path = Path(re.search("MCP server registered in (.*)", said)[1])
    assert "harnez mcp" in path.read_text()
    cli("uninstall", host_id)
    assert files(harnez) == untouched


def test_a_new_file_is_private_and_follows_the_hosts_own_folder(harnez, cli, monkeypatch):
    monkeypatch.setenv("CODEX_HOME", str(harnez.home / "work"))
    cli("install", "codex", "--mcp")
    assert (harnez.home / "work/config.toml").stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize("flags", [[], ["--mcp"]])
def test_an_earlier_entry_loses_its_path_and_keeps_its_file_and_what_was_added(harnez, cli, flags):
    old = {"command": "/gone/harnez", "args": ["mcp"], "env": {"HARNEZ_HOME": "/data"}}
    path = harnez.write("../.claude.json", json.dumps({"mcpServers": {"harnez": old}}))
    settings = str(harnez.home / ".claude/settings.json")
    save_install(Install("claude-code", settings, None, "shell", 1, mcp_path=str(path)))
    cli("install", "claude-code", *flags)
    assert ("/gone" in path.read_text(), ours(path)["env"]) == (False, old["env"])
    assert not list(harnez.home.rglob(".mcp.json"))


def test_an_entry_starts_the_server_without_the_path_and_after_a_move(harnez, cli, monkeypatch):
    def serves(path):
        entry = ours(harnez.home / ".gemini/settings.json")
        ping = '{"jsonrpc": "2.0", "id": 1, "method": "ping"}\n'
        options = {"stdin": PIPE, "stdout": PIPE, "text": True, "env": harnez.env | {"PATH": path}}
        with Popen([entry["command"], *entry["args"]], **options) as server:
            server.stdin.write(ping)
            server.stdin.flush()
            return json.loads(server.stdout.readline())["id"] == 1

    monkeypatch.setattr(launcher, "SCRIPT", str(harnez.root / "harnez"))
    (harnez.root / "harnez").symlink_to(BIN / "harnez")
    cli("install", "gemini", "--mcp")
    assert serves("/nowhere")
    (harnez.root / "harnez").unlink()
    assert serves(str(BIN))


@pytest.mark.parametrize("text", ["{", '{"mcpServers": []}', THEIRS.replace("theirs", "harnez")])
def test_a_file_that_cannot_take_it_stops_the_whole_install(harnez, refused, text):
    harnez.write(".mcp.json", text)
    untouched = files(harnez)
    assert ".mcp.json:" in refused("install", "claude-code", "--mcp", "--scope", "project")
    assert files(harnez) == untouched


def test_a_server_that_has_taken_our_name_stops_only_an_install_with_mcp(harnez, cli):
    cli("install", "claude-code", "--mcp", "--scope", "project")
    file = harnez.write(".mcp.json", theirs := THEIRS.replace("theirs", "harnez"))
    assert "MCP" not in cli("install", "claude-code", "--scope", "project")
    cli("uninstall", "claude-code")
    assert file.read_text() == theirs


@pytest.mark.parametrize(
    "before",
    [
        None,
        '# Mine.\r\nmodel = "x"\r\n',
        '[mcp_servers.theirs]\ncommand = "x"\n\n[tui]\ntheme = "dark"  # Mine.\n',
        'mcp_servers = { theirs = { command = "x" } }\n',
        'mcp_servers.theirs.command = "x"\nmodel = "x"\n',
        "[mcp_servers.a]\nurl = 1\n\n[tui]\nx = 1\n\n[mcp_servers.b]\nurl = 2\n",
    ],
)
def test_a_toml_config_is_given_back_as_it_was(harnez, cli, before):
    path = harnez.write(CODEX, before) if before else harnez.home / ".codex/config.toml"
    untouched = files(harnez)
    cli("install", "codex", "--mcp")
    saved = tomllib.loads(path.read_text())
    assert saved["mcp_servers"].pop("harnez")["args"][-1].endswith("exec harnez mcp")
    assert saved == {"mcp_servers": {}, **tomllib.loads(before or "")}
    cli("uninstall", "codex")
    assert files(harnez) == untouched


def test_toml_that_does_not_parse_is_refused(harnez, refused):
    harnez.write(CODEX, "[mcp")
    assert "not valid TOML" in refused("install", "codex", "--mcp")
