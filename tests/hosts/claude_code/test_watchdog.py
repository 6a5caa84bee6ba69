"""The limit on the shell route."""

import json
import os
import signal
from datetime import UTC, datetime, timedelta

import pytest

from harnez.calls.context import ProjectContext
from harnez.core import launcher
from harnez.core.durations import now
from harnez.hosts.claude_code.results import IN_BACKGROUND
from harnez.hosts.claude_code.running import find_running
from tests.hosts.claude_code.samples import SESSION, before, payload
from tests.hosts.claude_code.shell import SHELLS, Client, shell_name, through_gate
from tests.runner.as_on_macos import can_hide_proc, like_macos
from tests.runner.support import hold_up_a_commit, running
from tests.scratch import eventually


@pytest.fixture(params=SHELLS, ids=shell_name)
def any_shell(harnez, request):
    return Client(harnez, request.param)


@pytest.fixture
def client(harnez):
    harnez.configure('exec.timeout = "500ms"')
    return Client(harnez)


def rows(harnez):
    return [(c["outcome"], c["timeout_s"], c["timeout_source"]) for c in harnez.calls()]


def test_every_kind_of_command_is_stopped_with_the_message_of_exec(harnez, any_shell):
    harnez.configure('exec.timeout = "300ms"')
    message = harnez.shell("sleep 99").stderr.splitlines()[0]
    commands = [
        "sleep 99; touch went-on",
        "sleep 99 | cat && touch went-on || touch went-on",
        "while :; do :; done",
        "trap '' HUP; kill -HUP 0; sleep 99",
        "sleep 99 & (sleep 99 &); wait",
        "trap 'touch went-on' ALRM; exec >/dev/null 2>&1; echo $(sleep 99)",
    ]
    for command in commands:
        ran = any_shell.call(command)
        assert (ran.status, ran.output.count(message)) == (124, 1), command
        assert ran.output.count(f" {command}\n") == 1
    assert running(harnez) == [] and not (harnez.project / "went-on").exists()
    assert rows(harnez) == [("timeout", 0.3, "repo")] * (len(commands) + 1)


@pytest.mark.needs_linux
def test_the_watchdog_ignores_signals_before_its_first_line_runs(harnez, any_shell):
    (watchdog,) = harnez.root.rglob("harnez-watchdog.sh")
    status = harnez.project / "status"
    watchdog.write_text(f"grep SigIgn /proc/self/status >{status}.new; mv {status}.new {status}")
    any_shell.run("until [ -e status ]; do sleep 0.05; done")
    ignored = int(status.read_text().split()[1], 16)
    assert all(ignored >> (number - 1) & 1 for number in (signal.SIGHUP, signal.SIGTERM))


def test_the_commands_own_traps_run(harnez, any_shell):
    assert any_shell.call("trap 'touch term' TERM; HTO=300ms sleep 99").status == 124
    assert any_shell.call("trap 'touch exit' EXIT; HTO=300ms sleep 99").status == 124
    assert (harnez.project / "term").exists()
    # zsh runs no EXIT trap when it exits from another trap.
    assert (harnez.project / "exit").exists() or any_shell.shell.endswith("zsh")


@pytest.mark.parametrize("trap", ["'echo cleaned; exit' INT TERM", "'echo cleaned; exit 0' EXIT"])
def test_a_trap_cannot_make_a_success_of_a_stopped_command(any_shell, trap):
    ran = any_shell.call(f"trap {trap}; HTO=300ms sleep 99; false")
    is_run = "TERM" in trap or not any_shell.shell.endswith("zsh")
    assert (ran.status, ran.output.splitlines().count("cleaned")) == (124, is_run)


@pytest.mark.parametrize("command", ["exec sleep 99", "trap -p; sleep 99"])
def test_a_command_without_our_trap_is_stopped_too(harnez, client, command):
    assert "stopped after 500ms" in client.call(command).output
    assert (running(harnez), rows(harnez)) == ([], [("timeout", 0.5, "repo")])


@pytest.mark.needs_linux
def test_what_left_the_session_is_stopped_and_what_an_earlier_call_left_is_not(harnez, client):
    client.call("(setsid sleep 97 &); sleep 98 &")
    assert client.call("(setsid sleep 99 &); sleep 99").status == 124
    left = running(harnez)
    assert sorted(process.cmdline()[1] for process in left) == ["97", "98"]
    for process in left:
        process.kill()


@pytest.mark.needs_linux
def test_what_an_earlier_background_call_starts_meanwhile_is_spared(harnez, client):
    starts = "until [ -e go ]; do sleep 0.05; done; setsid -f sleep 96; nohup sleep 97 & touch done"
    call, command = client.ask(starts, run_in_background=True)
    finish = client.start(command)
    client.transcript.result(call, "Command running in background with ID: b1.")
    waits = "touch go; until [ -e done ]; do :; done; HTO=1s sleep 99"
    assert (client.call(waits).status, finish().status) == (124, 0)
    left = running(harnez)
    assert sorted(process.cmdline()[1] for process in left) == ["96", "97"]
    for process in left:
        process.kill()


def test_a_stopped_pipeline_gives_its_output_so_far_and_nothing_acts_on_that(harnez, any_shell):
    harnez.write("suite", "#!/bin/sh\necho one; echo two; exec sleep 99\n").chmod(0o755)
    ran = any_shell.call("HTO=500ms ./suite 2>&1 | grep -v three | tail -5")
    assert (ran.status, "one\ntwo\n" in ran.output) == (124, True)
    assert any_shell.call("HTO=500ms ./suite | tail -5 | xargs touch").status == 124
    assert not (harnez.project / "one").exists()
    kept = harnez.write("kept", "whole")
    assert any_shell.call("HTO=500ms ./suite | sort -o kept").status == 124
    assert kept.read_text() == "whole"


def test_a_stopped_server_is_sent_to_the_background(harnez, client):
    harnez.write("Makefile", "build:\n\t@:\nserve:\n\tpython3 -m http.server 0 -b 127.0.0.1\n")
    ran = client.call("make build && HTO=2s make serve")
    assert "as: ( make build && HTO=2s make serve ) >>server.log 2>&1 &\n" in ran.output
    assert "HTO=0" not in ran.output
    assert harnez.sql("SELECT was_listening FROM internal.calls") == [{"was_listening": True}]


@pytest.mark.parametrize("config", ['exec.limits = {sleep = "1m"}', 'exec.timeout = "1m"'])
def test_a_call_keeps_its_limit_when_it_stashes_the_config(harnez, config):
    harnez.configure_user('exec.timeout = "1500ms"')
    harnez.git("init", "-q")
    harnez.git("commit", "-qm", "first", "--allow-empty")
    harnez.configure(config)
    client, command = Client(harnez), "git stash -uq && sleep 2.2; git stash pop -q"
    assert client.call(command).status == 0
    client.transcript.use("Bash", {"command": command})  # As the gate lets a plain call by.
    assert "limits" in config or client.run(command).status == 0


@pytest.mark.parametrize("step", [-3, 3])
def test_the_limit_holds_when_the_clock_is_set(harnez, client, step):
    """The transcript's times are from before the step."""
    client.ask("sleep 9")
    asked = (datetime.now(UTC) - timedelta(seconds=step)).isoformat()
    lines = [json.loads(line) for line in client.transcript.path.read_text().splitlines()]
    text = "".join(json.dumps({**line, "timestamp": asked}) + "\n" for line in lines)
    client.transcript.path.write_text(text)
    assert client.run("sleep 9").status == 124


def test_a_slow_commit_gives_the_unstaged_edits_back(harnez, client):
    is_whole = hold_up_a_commit(harnez)
    assert client.call("HTO=5s git commit -m x").status == 124
    assert (harnez.root / "hook-runs").exists() and is_whole()


def test_under_two_installs_a_command_runs_once_and_has_its_limit(harnez, any_shell):
    any_shell.other_hook = f"echo between >> ran\n{any_shell.env_file.read_text()}"
    assert any_shell.call("echo once | cat >> ran; HTO=500ms sleep 99").status == 124
    assert (harnez.project / "ran").read_text() == "between\nonce\n"
    assert rows(harnez) == [("timeout", 0.5, "prefix")]


def test_a_long_limit_is_waited_for_in_steps(harnez, client):
    assert client.call("HTO=2500ms sleep 99").status == 124
    (call,) = harnez.calls()
    assert 2500 <= call["duration_ms"] < 30_000


def test_the_hosts_own_timeouts_are_left_to_it(harnez, client):
    assert client.call("sleep 1.2", timeout=500).status == 0
    assert client.call("sleep 1.2", run_in_background=True).status == 0
    assert client.call("sleep 1.2", {"BASH_DEFAULT_TIMEOUT_MS": "300000"}).status == 0
    assert client.call("sleep 9").status == 124
    assert rows(harnez) == [
        ("ok", 0.5, "native"),
        ("ok", None, "native"),
        ("ok", 300, "native"),
        ("timeout", 0.5, "repo"),
    ]


def test_a_marker_counts_for_its_own_call_only(harnez, client):
    assert [client.call(text).status for text in ("HTO=9 sleep 1.5", "sleep 1.5")] == [0, 124]


def test_a_command_that_another_hook_rewrote_keeps_its_calls_limit(harnez, client):
    call, _ = client.ask("sleep 1", timeout=90_000)
    assert client.run("env sleep 1.5").status == 0
    client.transcript.result(call)
    client.ask("sleep 1")
    assert client.run("env sleep 99").status == 124


@pytest.mark.parametrize(
    ("earlier", "is_answered", "command", "seconds"),
    [
        ("HTO=1s make", True, "make", None),
        ("HTO=1s make clean", False, "make", None),
        ("make", False, "HTO=9m make", 540),
    ],
)
def test_a_call_that_is_not_written_yet_does_not_get_an_earlier_ones_limit(
    harnez, client, earlier, is_answered, command, seconds
):
    call, _ = client.ask(earlier)
    if is_answered:
        client.transcript.result(call)
    if "HTO" in command:  # The gate lets a plain call by.
        harnez.hook("claude-code", before(harnez, command, "late"))
    script, began = ": && eval 'make' && pwd -P >| cwd", now() + 9_000_000
    found = find_running(script, SESSION, began, ProjectContext())
    assert (found and found.limit.seconds) == seconds


@pytest.mark.parametrize(("seconds_later", "is_its_shell"), [(9, True), (600, False)])
def test_a_background_calls_limit_is_not_for_a_much_later_run(client, seconds_later, is_its_shell):
    call, _ = client.ask("HTO=1s make", run_in_background=True)
    client.transcript.result(call, f"{IN_BACKGROUND[0]} with ID: a")
    script, began = ": && eval 'make' && pwd -P >| cwd", now() + seconds_later * 1_000_000
    assert bool(find_running(script, SESSION, began, ProjectContext())) == is_its_shell


def test_a_call_that_is_written_after_the_first_look_has_its_limit(harnez, client):
    client.transcript.result(client.ask("true")[0])
    finish = client.start("sleep 1.5; touch looked; sleep 99")
    eventually((harnez.project / "looked").exists)
    client.transcript.use("Bash", {"command": "sleep 1.5; touch looked; sleep 99"})
    assert finish().status == 124


def test_a_command_that_is_no_call_of_the_agents_has_no_limit(harnez, client):
    client.transcript.result(client.ask("HTO=1ms sleep 1.5")[0])
    client.ask("make")
    assert client.run("sleep 1.5").status == 0


def test_without_a_transcript_a_marker_still_counts_and_the_call_is_one_row(harnez, client):
    client.transcript.path.unlink()
    for call, command, status in (("a", "HTO=9 sleep 1.5", 0), ("b", "sleep 1.5", 124)):
        harnez.hook("claude-code", before(harnez, command, call))
        ran = client.run("sleep 1.5")
        text = f"Exit code {ran.status}\n{ran.output}" if ran.status else ""
        used = {"tool_name": "Bash", "tool_input": {"command": command}, "tool_use_id": call}
        batch = payload(harnez, "PostToolBatch", tool_calls=[{**used, "tool_response": text}])
        harnez.hook("claude-code", batch)
        assert ran.status == status
    assert rows(harnez) == [("ok", 9, "prefix"), ("timeout", 0.5, "repo")]


def test_a_bad_limit_in_the_profile_warns_once_and_stops_nothing(harnez):
    client = Client(harnez)
    client.snapshot.write_text("export HTO=soon")
    first, second = (client.call("sleep 2; echo ran") for _ in range(2))
    assert '"soon" is not a duration' in first.output and first.status == 0
    assert second.output == "ran\n"


def test_a_projects_python_settings_cannot_switch_the_limit_off(harnez, client):
    harnez.write("os.py", "raise SystemExit(99)")
    env = {"PYTHONPATH": str(harnez.project), "PYTHONHOME": "/nowhere"}
    client.ask("sleep 9")
    assert client.run("sleep 9", env).status == 124


def test_only_the_agents_command_is_stored_and_not_other_hooks_text(harnez, client):
    client.other_hook = "export X=other-hooks-value\n"
    client.call("sleep 9")
    assert [call["command"] for call in harnez.calls()] == ["sleep 9"]
    assert b"other-hooks-value" not in harnez.stored_bytes()


def test_the_gate_records_a_plain_calls_limit_and_wakes_python_when_that_may_differ(harnez, client):
    def needs_python(command, **fields):
        call = client.transcript.use("Bash", {"command": command})
        has_started, _ = through_gate(harnez, {**before(harnez, command, call), **fields})
        client.transcript.result(call)
        return has_started

    assert [needs_python("ls") for _ in range(2)] == [True, False]
    harnez.configure('[exec]\ntimeout = 7\nlimits = {"npm run build" = "10m"}')
    assert [needs_python(text) for text in ("ls", "ls", "npm run build")] == [True, False, True]
    os.utime(harnez.project / ".harnez/config.toml", (1, 1))  # As if an older file replaced it.
    assert [needs_python("ls") for _ in range(2)] == [True, False]
    assert needs_python("ls", cwd=str(harnez.home))
    limits = [call["timeout_s"] for call in harnez.calls()]
    assert limits == [0.5, 0.5, 7, 7, 600, 7, 7, 60]


@pytest.mark.skipif(not can_hide_proc(), reason="needs Linux, to hide its /proc")
def test_without_proc_the_limit_holds_and_a_slow_commit_loses_nothing(harnez, client):
    like_macos(harnez)
    script = client.env_file.with_name("harnez-watchdog.sh")
    script.write_text(script.read_text().replace(launcher.ISOLATED, str(harnez.program)))
    assert client.call("sleep 99 | cat; (sleep 99 &); touch went-on").status == 124
    assert running(harnez) == [] and not (harnez.project / "went-on").exists()
    test_a_slow_commit_gives_the_unstaged_edits_back(harnez, client)
