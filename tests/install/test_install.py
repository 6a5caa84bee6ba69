import json
import subprocess

import pytest

from harnez.hosts import HOSTS, adapter
from harnez.hosts.claude_code.plugin import PLUGIN
from harnez.install.plan import install_lock
from harnez.journal.installs import load_installs

THEIRS = """{
    // mine
    "env": {"TOKEN_NAME": "not-for-harnez"},
    "hooks": {
        "PreToolUse": [{"matcher": "Bash", "hooks": [{"type": "command", "command": "theirs"}]}],
        "SessionStart": []
    },
    "permissions": {"allow": ["Bash(ls)"]}
}"""


@pytest.fixture
def settings(harnez):
    return harnez.home / ".claude/settings.json"


@pytest.mark.parametrize(
    "original",
    [THEIRS.encode(), b"\xef\xbb\xbf" + THEIRS.replace("\n", "\r\n").encode(), b"{}\n"],
    ids=["plain", "windows", "empty"],
)
def test_installing_twice_and_uninstalling_leaves_the_same_bytes(harnez, settings, original):
    target = harnez.write(harnez.home / "dotfiles/claude.json", original)
    target.chmod(0o640)
    settings.parent.mkdir()
    settings.symlink_to(target)
    harnez.ok("install", "claude-code", "--allow-rate")
    once = target.read_bytes()
    assert "up to date" in harnez.ok("install", "claude-code", "--allow-rate")
    assert target.read_bytes() == once
    assert (once.count(PLUGIN.id.encode()), b"harnez hook" in once) == (1, False)
    assert once.count(b"Bash(harnez rate:*)") == 1
    assert (b"theirs" in once) == (b"theirs" in original)
    assert b"not-for-harnez" not in harnez.stored_bytes()
    harnez.ok("install", "claude-code", "--route", "observe")
    harnez.ok("uninstall")
    assert settings.is_symlink()
    assert (target.read_bytes(), target.stat().st_mode & 0o777) == (original, 0o640)


def test_uninstalling_removes_the_files_and_the_limit_that_installing_made(harnez, settings):
    said = harnez.ok("install", "claude-code", "--timeout", "5m")
    assert "stopped after 5m" in said
    harnez.shell("true")
    assert [(c["timeout_s"], c["timeout_source"]) for c in harnez.calls()] == [(300, "user")]
    harnez.ok("uninstall", "claude-code")
    assert not settings.parent.exists()
    assert not (harnez.home / ".config/harnez/config.toml").exists()


def test_a_rule_and_a_limit_that_were_the_users_stay(harnez, settings):
    original = '{"permissions": {"allow": ["Bash(harnez rate:*)"]}}'
    harnez.write(settings, original)
    config = harnez.configure_user('# mine\n[exec]\ntimeout = "2m"\n')
    harnez.ok("install", "claude-code", "--allow-rate", "--timeout", "0")
    assert config.read_text() == '# mine\n[exec]\ntimeout = "0"\n'
    harnez.ok("uninstall")
    assert settings.read_text() == original
    assert config.read_text() == '# mine\n[exec]\ntimeout = "2m"\n'


def test_uninstalling_works_without_the_store_and_spares_a_hook_in_our_group(harnez, settings):
    harnez.ok("install", "claude-code")
    theirs = {"type": "command", "command": "theirs"}
    group = {"matcher": "Bash", "hooks": [{"command": "harnez hook claude-code"}, theirs]}
    edited = json.loads(settings.read_text()) | {"hooks": {"PreToolUse": [group]}}
    settings.write_text(json.dumps(edited))
    harnez.ok("uninstall", env={"HARNEZ_HOME": str(harnez.root / "other")})
    left = {"hooks": {"PreToolUse": [{"matcher": "Bash", "hooks": [theirs]}]}}
    assert not PLUGIN.is_registered()
    assert json.loads(settings.read_text()) == left


@pytest.mark.parametrize("text", ['{"hooks": ', "[]", '{"hooks": "x"}', '{"enabledPlugins": []}'])
def test_settings_that_do_not_parse_are_reported_and_untouched(harnez, settings, text):
    harnez.write(settings, text)
    done = harnez.run("install", "claude-code")
    assert done.returncode == 1
    assert done.stderr.startswith(f"{settings}:")
    assert settings.read_text() == text


@pytest.mark.parametrize("name", ["settings.json", "plugins/known_marketplaces.json"])
def test_one_hosts_unreadable_settings_do_not_stop_the_others(harnez, name):
    broken = harnez.write(harnez.home / ".claude" / name, "{")
    (harnez.home / ".gemini/settings.json").mkdir(parents=True)
    (harnez.home / ".codex").mkdir()
    done = harnez.run("install", "--mcp", env={"PATH": "/nowhere"})
    assert (done.returncode, "Codex: installed" in done.stdout) == (1, True)
    assert f"{broken}:" in done.stderr and ".gemini/settings.json:" in done.stderr
    assert [install.host for install in load_installs()] == ["codex"]


def test_a_dry_run_shows_the_change_and_the_limit_and_writes_nothing(harnez):
    said = harnez.ok("install", "claude-code", "--dry-run")
    assert all(part in said for part in (PLUGIN.id, PLUGIN.folder(), "--allow-rate"))
    assert "would be stopped after 60s" in said
    assert list(harnez.home.iterdir()) == [harnez.project]


def test_the_rewrite_route_needs_consent(harnez, settings):
    done = harnez.run("install", "claude-code", "--route", "rewrite")
    assert (done.returncode, settings.exists()) == (1, False)
    assert "Allowing the wrapper allows every command" in done.stdout
    harnez.ok("install", "claude-code", "--route", "rewrite", "--yes")
    assert "(rewrite route)" in harnez.ok("install", "claude-code")


def test_without_a_host_it_takes_those_found_and_a_project_scope_stays_there(harnez, settings):
    only_harnez = {"PATH": "/nowhere"}
    assert "no agent was found" in harnez.run("install", env=only_harnez).stderr
    settings.parent.mkdir()
    harnez.ok("install", "--scope", "project", env=only_harnez)
    assert ((harnez.project / ".claude/settings.json").exists(), settings.exists()) == (
        True,
        False,
    )
    harnez.ok("uninstall")
    assert list(harnez.project.iterdir()) == []


@pytest.mark.parametrize(
    "original", [b"tips.enabled = false\nrating.enabled = true\n", b"[Exec]\r\nTimeout = 90\r\n"]
)
def test_the_limit_goes_into_a_config_however_it_is_written(harnez, original):
    config = harnez.configure_user(original)
    harnez.ok("install", "claude-code", "--timeout", "5m")
    done = harnez.shell("true")
    assert (done.stderr, harnez.calls()[0]["timeout_s"]) == ("", 300)
    harnez.ok("uninstall")
    assert config.read_bytes() == original


@pytest.mark.parametrize(
    "hosts", [["claude-code"] * 4, ["claude-code", "codex", "gemini", "codex"]]
)
def test_installs_at_the_same_moment_leave_nothing_behind(harnez, hosts):
    for _ in range(3):
        quiet = {"stdout": subprocess.DEVNULL}
        running = [harnez.start("install", host, "--allow-rate", **quiet) for host in hosts]
        assert [process.wait() for process in running] == [0] * 4
        harnez.ok("uninstall")
        assert sorted(path.name for path in harnez.home.iterdir()) == [".local", "myproject"]


def test_an_install_waits_for_one_that_is_under_way(harnez, settings):
    with install_lock(create_store=True):
        waiting = harnez.start("install", "claude-code", stdout=subprocess.DEVNULL)
        with pytest.raises(subprocess.TimeoutExpired):
            waiting.wait(2)
        assert not settings.exists()
    assert (waiting.wait(), settings.exists()) == (0, True)


@pytest.mark.parametrize("host_id", HOSTS)
def test_a_route_without_a_time_limit_says_so(cli, host_id):
    for route in adapter(host_id).routes:
        said = cli("install", host_id, "--route", route, "--timeout", "5m", "--dry-run")
        has_none = route == "observe"
        assert ("no time limit from" in said, "harnez exec --" in said) == (has_none, False)
        assert ("stopped after 5m" in said) != has_none
