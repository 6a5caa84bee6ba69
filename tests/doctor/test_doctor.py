import json
import re
import shutil
import signal
import sys
from pathlib import Path

import pytest
from click.testing import CliRunner

from harnez.cli.doctor import doctor
from harnez.core import launcher, paths
from harnez.core.errors import Instruction
from harnez.core.log import log
from harnez.daemon import instance
from harnez.doctor import probe
from harnez.doctor.checks import run_checks
from harnez.hosts import HOSTS, adapter
from harnez.hosts.claude_code import permissions
from harnez.hosts.claude_code.permissions import restricting_rules
from harnez.hosts.claude_code.plugin import PLUGIN
from harnez.ingest.access import catch_up
from harnez.install.plan import Plan
from tests.daemon.support import add_call, append, session_start
from tests.scratch import CHECKOUT, eventually

REAL_PROBE = probe.check_end_to_end


def install(host_id="claude-code", root=None, route=None):
    host = adapter(host_id)
    Plan(host, root, route or host.routes[0]).apply()


@pytest.fixture(autouse=True)
def without_the_probe(monkeypatch):
    monkeypatch.setattr(probe, "check_end_to_end", lambda hooks: [])


@pytest.fixture
def settings(harnez):
    install()
    return harnez.home / ".claude/settings.json"


def said(status):
    result = CliRunner().invoke(doctor, ["--format", "json"], standalone_mode=False)
    rows = json.loads(result.stdout)
    assert result.return_value == any(row["status"] == "problem" for row in rows)
    return "\n".join(row["message"] for row in rows if row["status"] == status)


def test_a_sound_install_passes_and_the_probe_leaves_no_row(harnez, settings):
    harnez.hook("claude-code", session_start(harnez, "one"))
    harnez.shell("true")
    script = re.search(
        r"```sh\n(.*?)```", (CHECKOUT / "docs/reference/doctor.md").read_text(), re.DOTALL
    )[1]
    done = harnez.call("sh", "-ec", script, env={"HARNEZ_NO_DAEMON": None, "HARNEZ_SESSION": "s"})
    assert (done.returncode, done.stderr) == (0, ""), done.stdout
    assert "a test call became a row" in done.stdout and "a hook last fired" in done.stdout
    assert "\n0 problems" in done.stdout
    assert [call["command"] for call in harnez.calls()] == ["true"]
    assert b"harnez-doctor" not in harnez.stored_bytes() and not instance.running()


@pytest.mark.no_shortcuts
def test_without_an_install_it_exits_1_and_gives_the_fix(harnez):
    done = harnez.run("doctor")
    assert done.returncode == 1 and "Run `harnez install`." in done.stdout


def test_the_probe_goes_through_every_hosts_hook_and_can_fail(monkeypatch):
    routes = {name: "shell" if "shell" in adapter(name).routes else "observe" for name in HOSTS}
    assert [finding.status for finding in REAL_PROBE(routes)] == ["ok"]
    monkeypatch.setattr(probe, "hook_command", lambda *_: "true")
    (finding,) = REAL_PROBE({"claude-code": "shell"})
    assert finding.status == "problem" and "recorded nothing" in finding.message


def test_the_probe_notices_a_watchdog_that_does_not_start(monkeypatch):
    monkeypatch.setattr(probe, "_SLOW_CALL", "HTO=100ms sleep 2")  # It runs to its end here.
    command = probe.hook_command
    monkeypatch.setattr(probe, "hook_command", lambda host, route, *_: command(host, route))
    (finding,) = REAL_PROBE({"codex": "shell"})
    assert finding.status == "problem" and "in Codex was not stopped" in finding.message


@pytest.mark.parametrize("host_id", HOSTS)
def test_each_hosts_own_hooks_are_recognised_on_each_route(harnez, host_id):
    for route in adapter(host_id).routes:
        install(host_id, route=route)
        assert f"({route} route)" in said("ok")
    assert "another tool" not in said("warning")


def test_hooks_that_point_at_a_removed_or_another_harnez_are_named(harnez, settings):
    other = harnez.root / "other venv"
    launcher.write(hooks=str(other))
    assert re.search(f"has been removed .*{other}.*`harnez install claude-code`", said("problem"))
    other.mkdir()
    assert "another installation" in said("problem")
    install()
    assert said("problem") == ""


def test_a_missing_launcher_needs_an_install_and_not_a_reinstall(settings, monkeypatch):
    monkeypatch.setattr(probe, "check_end_to_end", REAL_PROBE)
    monkeypatch.setenv("PATH", "/usr/bin:/bin")
    launcher.delete()
    problems = said("problem")
    assert "Run `harnez install claude-code`" in problems
    assert "Reinstall" not in problems


def test_another_name_of_the_same_python_is_the_same_installation(settings):
    alias = (
        sys.executable.removesuffix("3") if sys.executable.endswith("3") else f"{sys.executable}3"
    )
    launcher.write(alias)
    assert said("problem") == ""


def test_hooks_that_are_missing_gone_or_unreadable_are_problems(harnez):
    install("qwen")
    settings = harnez.home / ".qwen/settings.json"
    content = json.loads(settings.read_text())
    del content["hooks"]["PostToolUseFailure"]
    for text, words in ((json.dumps(content), "missing"), ("{}", "gone"), ("{", "not valid JSON")):
        settings.write_text(text)
        assert words in said("problem")


@pytest.mark.parametrize("text", ["{", '{"hooks": []}'])
def test_a_broken_settings_file_does_not_hide_the_hosts_other_installs(harnez, text):
    install("qwen")
    install("qwen", str(harnez.project))
    (harnez.home / ".qwen/settings.json").write_text(text)
    assert f"installed in {harnez.project}/.qwen/settings.json" in said("ok")
    problems = said("problem")
    assert f"{harnez.home}/.qwen/settings.json:" in problems and "no agent has" not in problems


@pytest.mark.parametrize(
    ("name", "text", "words"),
    [
        ("settings.json", "{}", "its plugin is switched off or gone"),
        ("plugins/known_marketplaces.json", "{}", "that plugin is not installed here"),
        ("plugins/harnez-local/harnez/hooks/hooks.json", "{}", "the plugin is edited"),
        (
            "settings.json",
            json.dumps({"hooks": {"Stop": [{"command": "harnez hook claude-code"}]}}),
            "the hooks of an earlier harnez",
        ),
    ],
)
def test_what_is_wrong_with_the_plugin_is_named_until_an_install(settings, name, text, words):
    (settings.parent / name).write_text(text)
    assert re.search(f"{words}.*`harnez install claude-code`", said("problem"))
    install()
    assert said("problem") == ""


def test_the_plugin_from_the_repository_counts_as_an_install(harnez):
    harnez.write("../.claude/settings.json", '{"enabledPlugins": {"harnez@harnez": true}}')
    assert (said("problem"), "(shell route)" in said("ok")) == ("", True)


def test_settings_that_rule_the_plugin_out_are_named(harnez, settings, monkeypatch):
    monkeypatch.setattr(permissions, "FOLDERS", [str(harnez.root / "etc")])
    ours = {"source": "directory", "path": str(Path(PLUGIN.folder()).parent)}
    for key, value, is_ruled_out in [
        ("strictKnownMarketplaces", [], True),
        ("strictKnownMarketplaces", [{"source": "pathPattern", "pathPattern": "local$"}], False),
        ("blockedMarketplaces", [ours], True),
        ("blockedMarketplaces", [{"source": "github", "repo": "a/b"}], False),
        ("enabledPlugins", {PLUGIN.id: False}, True),
    ]:
        path = harnez.write(harnez.root / "etc/managed-settings.json", json.dumps({key: value}))
        assert (f"{path}:{key}" in said("problem")) == is_ruled_out
        assert (f"{path}:{key}" in harnez.run("install", "claude-code").stderr) == is_ruled_out


def test_what_a_repositorys_settings_hold_is_never_run(harnez, monkeypatch):
    monkeypatch.setattr(probe, "check_end_to_end", REAL_PROBE)
    hook = {"command": f"touch {harnez.root}/ran; harnez hook claude-code"}
    harnez.write(".claude/settings.json", json.dumps({"hooks": {"SessionStart": [hook]}}))
    assert "--scope project" in said("problem")
    assert not (harnez.root / "ran").exists()


def test_what_the_adapter_finds_is_a_problem(settings, monkeypatch):
    found = [Instruction(str(settings), "trust", "trust the hooks.")]
    monkeypatch.setattr(adapter("claude-code").install, "diagnose", lambda path, root: found)
    assert "trust the hooks" in said("problem")


def test_a_session_in_which_no_hook_fired_is_a_problem_until_one_does(harnez, settings):
    assert "no hook has fired yet" in said("warning")
    add_call(harnez, "one", "make")
    assert "in 1 new session, and no hook has fired" in said("problem")
    harnez.hook("claude-code", session_start(harnez, "two"))
    add_call(harnez, "two", "make")
    assert said("problem") == ""


def test_another_tools_hook_on_the_same_call_is_named(harnez, settings):
    secret = "ghp_" + "a1B2" * 9
    commands = {
        "Bash|Edit": '"$CLAUDE_PROJECT_DIR"/shrink.sh',
        "*": f"audit --token {secret}",
        "Write": "format-files",
    }
    entries = [{"matcher": m, "hooks": [{"command": command}]} for m, command in commands.items()]
    harnez.write(".claude/settings.local.json", json.dumps({"hooks": {"PreToolUse": entries}}))
    harnez.write("shrink.sh", "jq '{hookSpecificOutput: {updatedInput: .tool_input}}'")
    problems, warnings = said("problem"), said("warning")
    assert 'shrink.sh", rewrites the same calls' in problems
    assert 'audit --token [REDACTED]", may rewrite' in warnings
    assert "format-files" not in problems + warnings
    install(route="observe")
    assert said("problem") == "" and "shrink.sh" in said("warning")


def test_gaps_are_shown_without_failing_the_check(harnez, settings):
    assert "none found" in said("ok")
    harnez.hook("claude-code", session_start(harnez, "one"))
    torn = append(add_call(harnez, "one", "make"), "{torn\n")
    harnez.hook("claude-code", session_start(harnez, "two"))
    replaced = add_call(harnez, "two", "make all")
    catch_up()
    replaced.write_text("")
    with harnez.start("exec", "--", "sh", "-c", "kill -9 $PPID") as killed:
        assert killed.wait() == -signal.SIGKILL
    log("hook", "KeyError at hook.py:1")
    append(harnez.store / "harnez.log.1", "2020-01-01T00:00:00Z hook: long ago\n")
    warnings = said("warning")
    assert f"{torn}:lines — 1 broken line" in warnings
    assert f"{replaced}:file — truncated or replaced 1 time" in warnings
    assert "1 call of the last 7 days with a start and no end" in warnings
    assert re.search("1 error in the last 7 days.*KeyError", warnings)
    assert said("problem") == ""


def test_calls_in_a_spool_are_shown_and_taken_in(harnez):
    harnez.write(harnez.store, "a file in the store's place")
    harnez.shell("echo spooled")
    assert "it cannot be written" in said("problem")
    harnez.store.unlink()
    (gap,) = [finding for check, finding in run_checks() if check == "gaps"]
    assert gap.status == "warning" and f"{paths.spools()[0]}/journal" in gap.message
    assert "1 call in" in said("ok") and "spool" not in said("warning")


def test_a_damaged_database_is_a_problem_until_its_remains_are_gone(harnez, settings):
    harnez.shell("true")
    catch_up()
    (harnez.store / "harnez.duckdb").write_bytes(b"junk" * 5000)
    problems = said("problem")
    (remains,) = harnez.store.glob("harnez.duckdb.damaged-*")
    assert f"{remains}:database" in problems and "harnez restore" in problems
    shutil.move(remains, harnez.root)
    assert said("problem") == ""


def test_an_open_store_and_a_bad_setting_are_problems(harnez, settings):
    harnez.store.chmod(0o755)
    harnez.configure('[exec]\ntimeout = "soon"')
    problems = said("problem")
    assert "chmod 700" in problems and "exec.timeout" in problems


def test_a_paused_daemon_is_a_problem(harnez, settings):
    harnez.ok("daemon", "start")
    daemon = instance.running()
    try:
        assert f"running (pid {daemon.pid}" in said("ok")
        daemon.process.suspend()
        eventually(lambda: daemon.is_paused)
        assert "is paused. Run `harnez daemon start`" in said("problem")
    finally:
        instance.stop(daemon)


@pytest.mark.no_shortcuts
def test_a_python_that_exists_and_cannot_start_is_named_as_the_reason(harnez):
    harnez.ok("install", "claude-code")
    broken = harnez.write("python", "#!/bin/sh\necho libpython is missing >&2; exit 127\n")
    broken.chmod(0o755)
    launcher.write(str(broken))
    said = harnez.run("doctor").stdout
    assert "libpython is missing" in said and "no time limit" in said


def test_a_repository_that_switches_hooks_off_is_named_until_it_is_overruled(harnez, settings):
    shared = harnez.write(".claude/settings.json", '{"disableAllHooks": true}')
    assert f"{shared}:disableAllHooks" in said("problem")
    harnez.write(".claude/settings.local.json", '{"disableAllHooks": false}')
    assert said("problem") == ""


def test_managed_settings_are_read_from_their_folder_of_parts_too(harnez, settings, monkeypatch):
    monkeypatch.setattr(permissions, "FOLDERS", [str(harnez.root / "etc")])
    rules = {"allowManagedHooksOnly": True, "permissions": {"deny": ["Bash(HTO=*)"]}}
    part = harnez.write(harnez.root / "etc/managed-settings.d/10-own.json", json.dumps(rules))
    assert "Bash(HTO=*)" in restricting_rules(str(harnez.home), [str(harnez.project)])
    assert f"{part}:allowManagedHooksOnly" in said("problem")


def test_a_shell_prefix_is_named_where_it_can_cost_the_limit(harnez, settings, monkeypatch):
    assert "SHELL_PREFIX" not in said("warning")
    monkeypatch.setenv("CLAUDE_CODE_SHELL_PREFIX", "logged")
    assert "environment:CLAUDE_CODE_SHELL_PREFIX" in said("warning")
    shared = harnez.write(".claude/settings.json", '{"env": {"CLAUDE_CODE_SHELL_PREFIX": "x"}}')
    assert f"{shared}:CLAUDE_CODE_SHELL_PREFIX" in said("warning")
    install(route="observe")
    assert "SHELL_PREFIX" not in said("warning")


def test_an_old_client_that_is_not_on_the_path_shows_in_its_transcript(harnez, settings):
    harnez.write("../.claude/projects/p/s.jsonl", '{"type": "system", "version": "2.1.87"}\n')
    assert "Claude Code 2.1.87 is too old" in said("problem")
    harnez.write("../.claude/projects/p/s.jsonl", '{"type": "system", "version": "2.2.0"}\n')
    assert said("problem") == ""


@pytest.mark.parametrize(
    ("host_id", "text", "cause"),
    [
        ("claude-code", "{} // mine", "comments"),
        ("claude-code", "\ufeff{}", None),
        ("codex", "\ufeff{}", "a byte order mark"),
        ("gemini", "{} // mine", None),
    ],
)
def test_install_and_doctor_name_syntax_that_the_client_does_not_read(harnez, host_id, text, cause):
    harnez.write(adapter(host_id).settings_path(None), text)
    warning = harnez.run("install", host_id).stderr
    for said in (warning, CliRunner().invoke(doctor).output):
        assert re.findall("does not read a file with ([a-z ]+)", said) == [cause] * bool(cause)
