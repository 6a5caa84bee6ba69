import os
import shutil
from pathlib import Path

import duckdb
import pytest

from harnez.calls.context import ProjectContext
from harnez.core.durations import now
from harnez.core.errors import HarnezError
from harnez.core.project import find_project
from harnez.daemon.launch import wake
from harnez.journal.session_registry import register_session
from harnez.lessons.buffer import observe, read_buffer
from harnez.maintenance.backup import back_up, restore
from harnez.maintenance.removal import remove_permanently
from harnez.maintenance.targets import Target
from harnez.store.connection import database_path
from tests.hosts.claude_code.samples import Transcript
from tests.maintenance.support import commands, import_history, record, rows, traces
from tests.scratch import eventually


@pytest.fixture
def saved(harnez):
    return str(harnez.home / "it's a backup.duckdb")


def lessons():
    return [seen.text for seen in read_buffer(find_project().id).observations]


def test_a_lost_store_comes_back_whole(harnez, saved):
    record("first", "second")
    harnez.ok("rate", "Bash", "2", "slow", "--session", "s")
    observe(ProjectContext(), "s", "a lesson")
    disabled = Transcript(harnez, "disabled")
    register_session("claude-code", "disabled", str(disabled.path), now(), False)
    disabled.bash("unrecorded", ago=-1)
    Transcript(harnez, "gone").bash("zebra")
    import_history()
    remove_permanently(Target(session_id="gone"))
    queries = ("FROM calls ORDER BY id", "FROM ratings")
    before, key = [*map(rows, queries)], (harnez.store / "key").read_bytes()
    assert back_up(saved, overwrite=False) == 2
    assert os.stat(saved).st_mode & 0o777 == 0o600
    shutil.rmtree(harnez.store)

    assert [restore(saved).added_count for _ in range(2)] == [2, 0]

    import_history()
    assert [*map(rows, queries)] == before
    assert lessons() == ["a lesson"]
    assert (harnez.store / "key").read_bytes() == key


def test_both_work_beside_the_daemon_and_calls_since_the_backup_stay(harnez):
    harnez.ok("daemon", "start")
    try:
        record("before")
        assert "Saved 1 call " in harnez.ok("backup", f"{harnez.home}/backups/")
        (path,) = (harnez.home / "backups").iterdir()
        os.unlink(database_path())
        shutil.rmtree(harnez.store / "journal")
        record("since")
        assert commands() == ["since"]
        shutil.rmtree(harnez.store / "journal")
        assert "Added 1 of the backup's 1 call." in harnez.ok("restore", path)
        record("later")
        wake()
        eventually(lambda: harnez.json("daemon", "status")[0]["backlog_files"] == 0)
        assert commands() == ["before", "later", "since"]
    finally:
        harnez.ok("daemon", "stop")


def test_what_was_forgotten_stays_out_until_the_list_is_deleted(harnez, saved):
    record("zebra", session="zebra-session")
    observe(ProjectContext(), "zebra-session", "zebra lesson")
    Transcript(harnez, "zebra-session").follow()
    record("kept")
    back_up(saved, overwrite=False)
    remove_permanently(Target(session_id="zebra-session"))
    assert "Left out 2 events" in harnez.ok("restore", saved)
    assert traces("zebra") == []
    (harnez.store / "forgotten.json").unlink()
    restore(saved)
    assert (commands(), lessons()) == (["kept", "zebra"], ["zebra lesson"])


def test_a_backup_overwrites_nothing_unasked(harnez, saved):
    harnez.write(saved, "mine")
    for path, hint in ((saved, "--force"), (database_path(), "in the store")):
        with pytest.raises(HarnezError, match=hint):
            back_up(path, overwrite=path != saved)
    assert harnez.home.joinpath(saved).read_text() == "mine"
    assert back_up(saved, overwrite=True) == 0


def test_a_file_that_is_no_intact_backup_changes_nothing(harnez, saved):
    record("kept")
    back_up(saved, overwrite=False)
    whole = harnez.home.joinpath(saved).read_bytes()
    files = {"empty": b"", "rows.csv": b"a,b\n1,2\n", "half": whole[: len(whole) // 2]}
    paths = {harnez.write(name, content): "not a backup" for name, content in files.items()}
    duckdb.connect("foreign").close()
    paths |= {"foreign": "not a backup", database_path(): "own database"}
    for key in ("backup", "format"):
        paths[harnez.write(f"newer-{key}", whole)] = "newer harnez"
        with duckdb.connect(f"newer-{key}") as db:
            db.execute("UPDATE internal.meta SET value = '99' WHERE key = ?", [key])
    before = Path(database_path()).read_bytes()
    for path, hint in paths.items():
        with pytest.raises(HarnezError, match=hint):
            restore(str(path))
    assert Path(database_path()).read_bytes() == before
    assert commands() == ["kept"]
