import os
import shutil
import signal

import duckdb
import psutil
import pytest

from harnez.core import paths
from harnez.daemon import instance, watches
from harnez.daemon.follow import Follower
from harnez.daemon.watches import Changes, Watches
from harnez.hosts import adapter
from harnez.install.plan import plan_install
from harnez.store.connection import SETTINGS
from tests.daemon.support import add_call, append, peek, session_start, transcript
from tests.ingest.database_host import Database
from tests.scratch import eventually


def install(root=None):
    plan_install(adapter("claude-code"), root, "shell", None).apply()


def arrives(harnez, command):
    return eventually(lambda: command in peek(harnez))


def test_the_journal_and_transcripts_reach_the_database_without_a_query(harnez):
    harnez.shell("echo before")
    harnez.ok("daemon", "start")
    assert arrives(harnez, "echo before")
    install()
    harnez.shell("echo after")
    add_call(harnez, "one", "make first")
    assert arrives(harnez, "make first")
    add_call(harnez, "one", "make second")
    assert arrives(harnez, "make second")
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


def test_a_worker_that_is_killed_is_replaced_and_an_idle_one_leaves(harnez):
    harnez.shell("echo first")
    harnez.ok("daemon", "start")
    daemon = instance.running().process
    eventually(daemon.children)[0].send_signal(signal.SIGKILL)
    harnez.shell("echo second")
    assert eventually(lambda: sorted(peek(harnez)) == ["echo first", "echo second"])
    assert eventually(lambda: not daemon.children())
    assert not any("duckdb" in region.path for region in _mapped(daemon))


def _mapped(process):
    return process.memory_maps() if psutil.LINUX else []


class Watching:
    def __init__(self):
        self.watches = Watches()
        self.follower = Follower(self.watches)
        self.settle()

    def step(self):
        changes = Changes()
        self.watches.wait(0.02, changes)
        self.follower.note_changes(changes)
        return self.follower.waiting

    def settle(self):
        for _ in range(3):
            self.step()
        self.follower.waiting.clear()

    def sees(self, path):
        eventually(lambda: str(path) in self.step(), 10)
        self.settle()
        return True


@pytest.fixture
def watch():
    started = []
    yield lambda: started.append(Watching()) or started[-1]
    for watching in started:
        watching.watches.close()


@pytest.fixture(params=["whole", "too large"])
def tree(request, harnez, monkeypatch):
    if request.param == "too large":
        monkeypatch.setattr(watches, "MAX_TREE_FOLDERS", 0)
    install()


def test_new_projects_sessions_and_subagents_are_seen(harnez, tree, watch):
    watching = watch()
    first = add_call(harnez, "one", "a")
    assert watching.sees(first)
    assert watching.sees(add_call(harnez, "one", "b"))
    assert watching.sees(add_call(harnez, "two", "c", transcript(harnez, "two", "elsewhere")))
    below = first.with_suffix("") / "subagents"
    below.mkdir(parents=True)
    watching.settle()
    assert watching.sees(add_call(harnez, "one", "d", below / "agent-1.jsonl"))


def test_a_session_from_before_the_install_is_seen_once_it_goes_on(harnez, tree, watch):
    os.utime(add_call(harnez, "old", "a"), (1e9, 1e9))
    watching = watch()
    assert watching.sees(add_call(harnez, "old", "b"))


def test_a_folder_that_is_deleted_and_made_again_is_still_watched(harnez, tree, watch):
    add_call(harnez, "one", "a")
    watching = watch()
    shutil.rmtree(harnez.home / ".claude/projects")
    assert watching.sees(add_call(harnez, "two", "b"))
    assert watching.sees(add_call(harnez, "two", "c"))


def test_a_history_folder_may_be_a_symlink(harnez, tree, watch):
    (harnez.root / "disk").mkdir()
    (harnez.home / ".claude/projects").symlink_to(harnez.root / "disk")
    watching = watch()
    assert watching.sees(add_call(harnez, "one", "a"))
    assert watching.sees(add_call(harnez, "one", "b"))


def test_events_that_name_the_resolved_path_are_understood(harnez, watch, monkeypatch):
    schedule = watches.Observer.schedule

    def like_fsevents(observer, handler, path, **options):
        return schedule(observer, handler, os.path.realpath(path), **options)

    monkeypatch.setattr(watches.Observer, "schedule", like_fsevents)
    (harnez.root / "dotfiles").mkdir()
    (harnez.home / ".claude").symlink_to(harnez.root / "dotfiles")
    install()
    add_call(harnez, "one", "a")
    watching = watch()
    assert watching.sees(add_call(harnez, "one", "b"))


def test_a_database_is_followed_through_its_write_ahead_log(harnez, watch, monkeypatch):
    with Database(harnez, monkeypatch) as database:
        plan_install(adapter("gemini"), None, "observe", None).apply()
        database.put(1, "first", "ok")
        watching = watch()
        database.put(2, "second", "ok")
        assert watching.sees(database.path)


def test_a_project_install_follows_only_the_sessions_that_its_hooks_saw(harnez, watch):
    install(str(harnez.project))
    watching = watch()
    harnez.hook("claude-code", session_start(harnez, "ours"))
    watching.settle()
    theirs = add_call(harnez, "theirs", "a")
    ours = add_call(harnez, "ours", "b")
    assert str(theirs) not in eventually(lambda: str(ours) in watching.step() and watching.step())


def test_a_spool_that_appears_is_seen(harnez, watch):
    watching = watch()
    _, spool, *_ = (folder for folder, _ in zip(paths.store_then_spools(), "12", strict=False))
    path = harnez.root / spool / "journal" / "today.jsonl"
    assert watching.sees(append(path, "\n"))
    assert watching.sees(append(path, "\n"))


@pytest.mark.skipif(not psutil.LINUX, reason="inotify is Linux's")
def test_thousands_of_folders_take_few_watches(harnez, watch):
    install()
    for number in range(1500):
        append(transcript(harnez, "s", f"project-{number}"), "\n")
    watching = watch()
    infos = (harnez.root / "/proc/self/fdinfo").iterdir()
    count = sum(info.read_text().count("inotify wd:") for info in infos if info.exists())
    assert 0 < count <= watches.MAX_FOLDERS
    assert watching.sees(add_call(harnez, "s", "a", transcript(harnez, "s", "project-1499")))


def test_without_watches_it_polls_and_says_so_once(harnez, watch, monkeypatch):
    def refuse(*_, **__):
        raise OSError(28, "inotify watch limit reached")

    monkeypatch.setattr(watches.Observer, "schedule", refuse)
    install()
    add_call(harnez, "one", "a")
    watching = watch()
    assert watching.sees(add_call(harnez, "one", "b"))
    assert (harnez.store / "harnez.log").read_text().count("limit reached") == 1


def test_a_journal_folder_that_is_made_again_is_watched_again(harnez):
    harnez.shell("echo before")
    harnez.ok("daemon", "start")
    assert arrives(harnez, "echo before")
    shutil.rmtree(harnez.store / "journal")
    for command in ("echo first", "echo second"):
        harnez.shell(command)
        assert arrives(harnez, command)
