"""What macOS and its sandboxes do to the runner, reproduced on Linux."""

import fcntl
import json
import subprocess
import sys

import pytest

from tests.runner.as_on_macos import can_hide_proc, like_macos
from tests.runner.support import running
from tests.scratch import eventually

pytestmark = [
    pytest.mark.no_shortcuts,
    pytest.mark.skipif(not can_hide_proc(), reason="needs Linux, to hide its /proc"),
]

NO_PROCESS_LIST = """
import psutil
def _denied():
    raise PermissionError(1, "kern.proc.all")
psutil.pids = _denied
"""
NO_SIGNALS = """
def _kill(pid, number, kill=os.kill):
    if pid != os.getpid():
        raise PermissionError(1, "Operation not permitted")
    kill(pid, number)
os.kill = _kill
"""
TELLS_OF_ITS_SEARCH = """
LOCK_TIMEOUT = 0.01
def _paused_holder(fd, writer, search=_paused_holder):
    open("searched", "w").close()
    return search(fd, writer)
"""


def test_exec_ends_where_a_sandbox_forbids_signals(harnez):
    like_macos(harnez, NO_SIGNALS)
    assert harnez.shell("exit 3").returncode == 3
    done = harnez.shell("exec sleep 99 >/dev/null 2>&1", "--timeout", "200ms")
    assert done.returncode == 124 and "could not be stopped" in done.stderr
    eventually(lambda: running(harnez))[0].kill()


def test_a_timeout_stops_the_command_where_a_sandbox_hides_the_list_of_processes(harnez):
    like_macos(harnez, NO_PROCESS_LIST)
    assert harnez.shell("sleep 99 & sleep 99 | cat", "--timeout", "1").returncode == 124
    assert running(harnez) == []


def test_the_ingest_lock_waits_where_a_sandbox_hides_the_list_of_processes(harnez):
    harnez.shell("true")
    mac = like_macos(harnez, NO_PROCESS_LIST)
    mac.add("store/lock.py", TELLS_OF_ITS_SEARCH)
    with open(harnez.store / "ingest.lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_SH)
        with harnez.start("stats", "--format", "json", stdout=subprocess.PIPE) as query:
            eventually((harnez.project / "searched").exists)
            lock.close()
            assert json.load(query.stdout)[0]["call_count"] == 1


def test_a_session_start_launches_no_spare_daemon(harnez):
    mac = like_macos(harnez)
    mac.add("daemon/launch.py", "def launch(): open('launched', 'w').close()")
    payload = {"hook_event_name": "SessionStart", "session_id": "s", "transcript_path": "t"}
    hook = {"env": {"HARNEZ_NO_DAEMON": None}}
    argv = [sys.executable, "-m", "harnez", "daemon", "run"]
    with subprocess.Popen(argv, stderr=subprocess.PIPE) as daemon:
        daemon.stderr.readline()
        harnez.hook("claude-code", payload, **hook)
        assert not (harnez.project / "launched").exists()
        daemon.terminate()
    harnez.hook("claude-code", payload, **hook)
    assert (harnez.project / "launched").exists()


@pytest.mark.parametrize("given", ["C", "POSIX", "C.UTF-8", None])
def test_the_locale_reaches_the_command_as_it_was(harnez, given):
    like_macos(harnez)
    shown = harnez.shell("echo ${LC_CTYPE-unset}", env={"LANG": None, "LC_CTYPE": given}).stdout
    assert shown == f"{given or 'unset'}\n"
