import json
import re
import tomllib
from pathlib import Path

import pytest

from harnez.hosts import HOSTS
from tests.scratch import BIN

CODEX = "../.codex/config.toml"
THEIRS = '{\n  "mcpServers": {\n    "theirs": {"command": "x"}\n  },\n  "theme": "dark"\n}\n'


def files(harnez):
    paths = (p for p in harnez.home.rglob("*") if ".local" not in p.parts)
    return {path: path.is_file() and path.read_bytes() for path in paths}


def ours(path):
    return json.loads(path.read_text())["mcpServers"]["harnez"]


@pytest.mark.parametrize("before", [None, THEIRS, "{}\n", '{\n  "mcpServers": {}\n}\n'])
@pytest.mark.parametrize(
    ("scope", "name", "command"),
    [("user", "../.claude.json", str(BIN / "harnez")), ("project", ".mcp.json", "harnez")],
)
def test_installing_twice_and_uninstalling_leaves_all_as_it_was(
    harnez, cli, before, scope, name, command
):
    path = harnez.write(name, before) if before else harnez.project / name
    untouched = files(harnez)
    install = ("install", "claude-code", "--mcp", "--scope", scope)
    assert "would register" in cli(*install, "--dry-run")
    assert files(harnez) == untouched
    cli(*install)
    cli(*install)
    assert ours(path) == {"type": "stdio", "command": command, "args": ["mcp"]}
    cli("uninstall")
    assert files(harnez) == untouched


@pytest.mark.parametrize("scope", ["user", "project"])
@pytest.mark.parametrize("host_id", HOSTS)
def test_every_host_can_register_it_and_leaves_no_trace(harnez, cli, host_id, scope):
    untouched = files(harnez)
    said = cli("install", host_id, "--mcp", "--scope", scope)
    path = Path(re.search("MCP server registered in (.*)", said)[1])
    assert '"mcp"' in path.read_text()
    cli("uninstall", host_id)
    assert files(harnez) == untouched


def test_a_new_file_is_private_and_follows_the_hosts_own_folder(harnez, cli, monkeypatch):
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(harnez.home / "work"))
    cli("install", "claude-code", "--mcp")
    assert (harnez.home / "work/.claude.json").stat().st_mode & 0o777 == 0o600


def test_an_old_entry_gets_the_new_path_and_keeps_what_the_user_added(harnez, cli):
    old = {"command": "/gone/harnez", "args": ["mcp"], "env": {"HARNEZ_HOME": "/data"}}
    path = harnez.write("../.claude.json", json.dumps({"mcpServers": {"harnez": old}}))
    cli("install", "claude-code", "--mcp")
    assert ours(path) == {**old, "type": "stdio", "command": str(BIN / "harnez")}


@pytest.mark.parametrize("text", ["{", '{"mcpServers": []}', THEIRS.replace("theirs", "harnez")])
def test_a_file_that_cannot_take_it_stops_the_whole_install(harnez, refused, text):
    harnez.write("../.claude.json", text)
    untouched = files(harnez)
    assert ".claude.json:" in refused("install", "claude-code", "--mcp")
    assert files(harnez) == untouched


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
    assert saved["mcp_servers"].pop("harnez")["args"] == ["mcp"]
    assert saved == {"mcp_servers": {}, **tomllib.loads(before or "")}
    cli("uninstall", "codex")
    assert files(harnez) == untouched


def test_toml_that_does_not_parse_is_refused(harnez, refused):
    harnez.write(CODEX, "[mcp")
    assert "not valid TOML" in refused("install", "codex", "--mcp")
