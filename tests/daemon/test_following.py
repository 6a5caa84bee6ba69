import os
import signal
from contextlib import closing
from pathlib import Path

import duckdb
import psutil
import pytest

from harnez.core import paths
from harnez.daemon import instance, loop, worker
from harnez.daemon.loop import Follower
from harnez.hosts import adapter
from harnez.install.plan import Plan
from harnez.store.connection import SETTINGS
from tests.daemon.support import add_call, append, peek, session_start, transcript
from tests.ingest.database_host import Database
from tests.scratch import eventually


def install(root=None):
    Plan(adapter("claude-code"), root, "shell").apply()


def arrives(harnez, command):
    return eventually(lambda: command in peek(harnez))


def test_the_journal_and_transcripts_reach_the_database_without_a_query(harnez):
    install()
    harnez.shell("echo before")
    add_call(harnez, "unhooked", "make first")
    harnez.ok("daemon", "start")
    assert arrives(harnez, "echo before") and arrives(harnez, "make first")
    harnez.shell("echo after")
    # The next listing of the whole history is due only after a time that depends on the machine.
    harnez.hook("claude-code", session_start(harnez, "one"))
    add_call(harnez, "one", "make second")
    assert arrives(harnez, "echo after") and arrives(harnez, "make second")
    assert len(harnez.calls()) == 4
    (status,) = harnez.json("daemon", "status")
    assert (status["backlog_files"], status["backlog_bytes"], status["lag_ms"]) == (0, 0, 0)
    assert not (harnez.store / "harnez.log").exists()


@pytest.mark.no_shortcuts
def test_recording_goes_on_while_an_outside_process_holds_the_database(harnez):
    harnez.shell("echo first")
    harnez.stats()
    with duckdb.connect(str(harnez.store / "harnez.duckdb"), read_only=True, config=SETTINGS):
        harnez.ok("daemon", "start")
        assert harnez.shell("echo second").returncode == 0
        query = harnez.run("stats")
        assert query.returncode == 1
        assert f"(pid {os.getpid()}) holds the database" in query.stderr
    assert arrives(harnez, "echo second")
    assert not (harnez.store / "harnez.log").exists()


def test_a_worker_that_is_killed_is_replaced_and_only_it_loads_duckdb(harnez):
    harnez.shell("echo first")
    harnez.ok("daemon", "start")
    daemon = instance.running().process
    eventually(daemon.children)[0].send_signal(signal.SIGKILL)
    harnez.shell("echo second")
    assert eventually(lambda: sorted(peek(harnez)) == ["echo first", "echo second"])
    assert not any("duckdb" in region.path for region in _mapped(daemon))


def _mapped(process):
    return process.memory_maps() if psutil.LINUX else []


def test_calls_wait_for_a_turns_end_or_the_next_minute(harnez, monkeypatch):
    def commands_after_a_tick():
        daemon.tick()
        return sorted(peek(harnez, wake=False))

    harnez.hook("claude-code", session_start(harnez, "one"))
    add_call(harnez, "one", "a")
    others = set(psutil.Process().children())
    with closing(loop._Daemon(instance.DaemonLock(replace=False), 0)) as daemon:
        assert commands_after_a_tick() == ["a"]
        add_call(harnez, "one", "b")
        assert commands_after_a_tick() == ["a"]
        harnez.hook("claude-code", session_start(harnez, "one") | {"hook_event_name": "Stop"})
        monkeypatch.setattr(loop, "BATCH_SECONDS", 0)
        assert commands_after_a_tick() == ["a", "b"]
        add_call(harnez, "one", "c")
        assert commands_after_a_tick() == ["a", "b", "c"]
        (process,) = set(psutil.Process().children()) - others
        monkeypatch.setattr(worker, "_IDLE_TIMEOUT", 0)
        daemon.tick()
        assert not process.is_running()
    os.close(daemon._lock._fd)


@pytest.fixture
def changed(monkeypatch):
    """Return a function that gives the paths of the files that changed since it was last called."""
    monkeypatch.setattr(loop, "_HISTORY_SHARE", float("inf"))
    follower = Follower()

    def scan():
        follower.waiting.clear()
        follower.scan()
        return {Path(path) for path in follower.waiting}

    return scan


def test_new_projects_sessions_and_subagents_are_seen(harnez, changed):
    install()
    first = add_call(harnez, "one", "a")
    assert changed() == {first}
    assert changed() == set()
    below = first.with_suffix("") / "subagents/agent-1.jsonl"
    elsewhere = transcript(harnez, "two", "elsewhere")
    written = {add_call(harnez, "one", "b", path) for path in (first, below, elsewhere)}
    assert changed() == written


def test_a_session_from_before_the_install_is_seen_once_it_goes_on(harnez, changed):
    install()
    os.utime(add_call(harnez, "old", "a"), (1e9, 1e9))
    assert changed() == set()
    assert {add_call(harnez, "old", "b")} == changed()


def test_a_history_folder_may_be_a_symlink(harnez, changed):
    install()
    (harnez.root / "disk").mkdir()
    (harnez.home / ".claude/projects").symlink_to(harnez.root / "disk")
    assert {add_call(harnez, "one", "a")} == changed()


def test_a_database_is_followed_through_its_write_ahead_log(harnez, changed, monkeypatch):
    with Database(harnez, monkeypatch) as database:
        Plan(adapter("gemini"), None, "observe").apply()
        database.put(1, "first", "ok")
        changed()
        database.put(2, "second", "ok")
        assert changed() == {Path(database.path)}


def test_a_project_install_follows_only_the_sessions_that_its_hooks_saw(harnez, changed):
    install(str(harnez.project))
    harnez.hook("claude-code", session_start(harnez, "ours"))
    changed()
    add_call(harnez, "theirs", "a")
    assert {add_call(harnez, "ours", "b")} == changed()


def test_a_spool_that_appears_is_seen(harnez, changed):
    changed()
    _, spool, *_ = (folder for folder, _ in zip(paths.store_then_spools(), "12", strict=False))
    assert {append(harnez.root / spool / "journal/today.jsonl", "\n")} == changed()


def test_a_large_history_is_listed_seldom_but_a_hooks_session_always(harnez, changed, monkeypatch):
    monkeypatch.setattr(loop, "_HISTORY_SHARE", 1e-12)
    install()
    harnez.hook("claude-code", session_start(harnez, "hooked"))
    changed()
    add_call(harnez, "unhooked", "a")
    assert {add_call(harnez, "hooked", "b")} == changed()
