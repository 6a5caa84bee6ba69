import json
import os
import plistlib
import re
import shlex
import shutil
import signal
import subprocess

import psutil
import pytest

from harnez import __version__
from harnez.core.files import write_atomically
from harnez.core.launcher import own_command
from harnez.daemon import instance, launch
from harnez.daemon.unit import systemd_unit
from tests.daemon.support import add_call, peek, session_start
from tests.later_release import LaterRelease
from tests.scratch import CHECKOUT, eventually

ALLOWED = {"HARNEZ_NO_DAEMON": None}


def status(harnez):
    (row,) = harnez.json("daemon", "status")
    return row


def test_start_status_and_stop(harnez):
    harnez.shell("true")
    before = status(harnez)
    assert (before["running"], before["pid"], before["backlog_files"]) == (False, None, 1)
    assert before["backlog_bytes"] > 0 and before["lag_ms"] > 0
    assert "has started" in harnez.ok("daemon", "start")
    row = status(harnez)
    assert (row["running"], row["version"]) == (True, __version__)
    assert f"runs already (pid {row['pid']})" in harnez.ok("daemon", "start")
    second = harnez.run("daemon", "run")
    assert second.returncode == 1 and f"(pid {row['pid']}) serves" in second.stderr
    assert "has stopped" in harnez.ok("daemon", "stop")
    assert harnez.ok("daemon", "stop") == "No daemon runs.\n"


def test_of_many_that_start_at_once_one_stays(harnez):
    harnez.shell("true")
    all_ = [harnez.start("daemon", "run", stderr=subprocess.DEVNULL) for _ in range(4)]
    eventually(lambda: sum(each.poll() is None for each in all_) == 1)
    (winner,) = (each for each in all_ if each.poll() is None)
    assert instance.running().pid == winner.pid
    eventually(psutil.Process(winner.pid).children)
    winner.send_signal(signal.SIGINT)
    assert winner.wait(30) == 0


def test_a_reused_pid_is_neither_believed_nor_signalled(harnez):
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE) as bystander:
        harnez.write(harnez.store / "daemon.lock", f"{bystander.pid} {__version__} 1\n")
        assert harnez.ok("daemon", "stop") == "No daemon runs.\n"
        harnez.ok("daemon", "start")
        assert eventually(lambda: instance.running().pid != bystander.pid)
        assert bystander.poll() is None


@pytest.mark.parametrize("fault", [signal.SIGKILL, signal.SIGSTOP])
def test_the_next_session_replaces_a_daemon_that_was_killed_or_paused(harnez, fault):
    harnez.ok("daemon", "start")
    first = instance.running()
    first.process.send_signal(fault)
    eventually(lambda: not (found := instance.running()) or found.is_paused)
    harnez.shell("true")
    assert harnez.stats()["call_count"] == 1
    harnez.hook("claude-code", session_start(harnez, "one"), env=ALLOWED)
    assert eventually(lambda: (found := instance.running()) and found.pid != first.pid)


def copy_of_harnez(harnez, version):
    copy = LaterRelease(harnez)
    set_version(copy, version)
    return copy


def set_version(copy, version):
    text = (CHECKOUT / "harnez/__init__.py").read_text().replace(__version__, version)
    write_atomically(copy.folder / "harnez/__init__.py", text, sync=False)


def version_running():
    return (found := instance.running()) and found.version


def test_an_older_daemon_gives_way_and_a_newer_one_does_not(harnez):
    older = copy_of_harnez(harnez, "0.0.9")
    older.ok("daemon", "start")
    assert version_running() == "0.0.9"
    harnez.hook("claude-code", session_start(harnez, "one"), env=ALLOWED)
    assert eventually(lambda: version_running() == __version__)
    assert older.run("daemon", "run").returncode == 1
    assert version_running() == __version__


def test_it_becomes_the_new_version_when_harnez_is_upgraded_under_it(harnez):
    harnez.shell("true")
    older = copy_of_harnez(harnez, "0.0.9").add("daemon/loop.py", "_UPGRADE_SECONDS = 0")
    older.ok("daemon", "start")
    pid = instance.running().pid
    eventually(lambda: peek(harnez))
    set_version(older, "0.0.10")
    assert eventually(lambda: version_running() == "0.0.10")
    assert instance.running().pid == pid


def test_it_leaves_when_idle(harnez):
    harnez.configure_user('[daemon]\nidle_exit = "200ms"\n')
    assert harnez.run("daemon", "run").returncode == 0
    assert harnez.run("daemon", "run", "--idle-exit", "soon").returncode == 2


def test_it_leaves_when_its_store_is_deleted_and_does_not_bring_it_back(harnez):
    with harnez.start("daemon", "run", stderr=subprocess.DEVNULL) as daemon:
        eventually(instance.running)
        shutil.rmtree(harnez.store)
        assert daemon.wait(30) == 0
    assert not harnez.store.exists()


def test_it_leaves_a_store_that_a_newer_harnez_wrote(harnez):
    harnez.write(harnez.store / "journal/new.jsonl", '{"v": 99}\n')
    done = harnez.run("daemon", "run")
    assert done.returncode == 1 and "cannot read it" in done.stderr


def test_a_session_start_launches_it_apart_from_that_session(harnez):
    harnez.write("json.py", "raise SystemExit('the project was imported')")
    own = {"HARNEZ_SESSION": "mine", "HARNEZ_TICKET": "117", "SOME_API_KEY": "k", **ALLOWED}
    own |= {"PYTHONPATH": str(harnez.project), "CLAUDE_CODE_SESSION_ID": "one"}
    reader, writer = os.pipe()
    payload = json.dumps(session_start(harnez, "one"))
    hook = own_command("hook", "claude-code")
    assert harnez.call(*hook, input=payload, env=own, pass_fds=[writer]).stderr == ""
    os.close(writer)
    with open(reader, "rb") as pipe:
        assert pipe.read() == b""
    daemon = eventually(instance.running).process
    assert daemon.cwd() == "/" and os.getsid(daemon.pid) != os.getsid(0)
    assert daemon.environ().keys().isdisjoint(own)
    harnez.hook("claude-code", session_start(harnez, "two"), env=ALLOWED)
    add_call(harnez, "two", "make")
    query = "SELECT [session_id, ticket] FROM calls"
    assert eventually(lambda: peek(harnez, query)) == [["two", None]]
    assert instance.running().pid == daemon.pid


@pytest.mark.parametrize(
    ("user", "project", "variable", "launches"),
    [
        ("", "", "", 1),
        ("", "", "1", 0),
        ("[daemon]\nautostart = false", "", "", 0),
        ("[daemon]\nautostart = false", "[daemon]\nautostart = true", "", 0),
    ],
)
def test_only_the_user_turns_autostart_off_or_on(
    harnez, monkeypatch, user, project, variable, launches
):
    from harnez.agent.hook import respond
    from harnez.hosts import adapter

    harnez.configure_user(user)
    harnez.configure(project)
    monkeypatch.setenv("HARNEZ_NO_DAEMON", variable)
    launched = []
    monkeypatch.setattr(launch, "launch", lambda: launched.append(1))
    host = adapter("claude-code")
    respond(host, host.hooks.read_hook(session_start(harnez, "one")), "shell")
    assert len(launched) == launches


@pytest.mark.parametrize(
    "name",
    ["PI_CODING_AGENT_DIR", "PI_CODING_AGENT_SESSION_DIR", "QWEN_RUNTIME_DIR", "OPENCODE_DB"],
)
def test_a_service_keeps_the_variables_that_move_transcripts(monkeypatch, name):
    monkeypatch.setenv(name, "/moved")
    monkeypatch.setenv("SHOP_DB", "postgres://elsewhere")
    assert f'"{name}=/moved"' in systemd_unit()
    assert "SHOP_DB" not in systemd_unit()


def test_the_service_files_run_a_daemon_that_takes_over(harnez):
    env = {"HARNEZ_HOME": str(harnez.root / 'a "b" 100%'), "OTEL_EXPORTER_OTLP_HEADERS": "k=v"}
    unit = harnez.ok("daemon", "unit", "--for", "systemd", env=env)
    assert f'Environment="HARNEZ_HOME={harnez.root}/a \\"b\\" 100%%"' in unit
    assert "OTEL" not in unit
    agent = plistlib.loads(harnez.ok("daemon", "unit", "--for", "launchd").encode())
    assert shlex.split(re.search("ExecStart=(.*)", unit)[1]) == agent["ProgramArguments"]
    harnez.ok("daemon", "start")
    options = {"env": agent["EnvironmentVariables"] | {"HOME": str(harnez.home)}}
    with subprocess.Popen(agent["ProgramArguments"], **options) as service:
        try:
            assert eventually(lambda: (found := instance.running()) and found.pid == service.pid)
        finally:
            service.terminate()


def test_the_guides_examples_work(harnez):
    script = re.search(
        r"```sh\n(.*?)```", (CHECKOUT / "docs/reference/daemon.md").read_text(), re.DOTALL
    )[1]
    done = harnez.call("sh", "-ec", script)
    assert (done.returncode, done.stderr) == (0, "")
    assert "has stopped" in done.stdout


def test_uninstalling_the_last_host_stops_it(harnez):
    for host in ("claude-code", "codex"):
        harnez.ok("install", host)
    harnez.ok("daemon", "start")
    assert "daemon" not in harnez.ok("uninstall", "codex")
    assert harnez.json("daemon", "status")[0]["running"]
    assert "The daemon has stopped." in harnez.ok("uninstall", "claude-code")
    assert not harnez.json("daemon", "status")[0]["running"]
