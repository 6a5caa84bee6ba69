import json
import os
import shutil
import signal
import sys
from contextlib import closing, contextmanager

import pytest

from harnez.calls import context
from harnez.calls.context import ProjectContext
from harnez.core import paths, store_files
from harnez.core.files import remove
from harnez.core.log import log
from harnez.core.project import find_project
from harnez.feedback import service
from harnez.feedback.service import FeedbackService
from harnez.ingest import redact_store as upgrade
from harnez.ingest.access import catch_up
from harnez.ingest.redactor import FIELDS
from harnez.ingest.upgrade import upgraded
from harnez.journal import writer
from harnez.lessons.buffer import observe, read_buffer
from harnez.maintenance.backup import back_up, restore
from harnez.redact import REDACTED, REDACTION_VERSION
from harnez.store.connection import database_path, in_memory
from harnez.store.database import writing
from harnez.store.recovery import files_set_aside
from harnez.store.schema import write_meta
from harnez.store.sql import column_types
from tests.export.records import rate
from tests.hosts.claude_code.samples import Transcript
from tests.maintenance.support import (
    commands,
    decoded,
    event,
    import_history,
    record,
    rows,
    traces,
)


def redact_store():
    with writing() as db:
        upgrade.redact_store(db)


@contextmanager
def weaker_redaction(monkeypatch, *masked):
    """Store text as an earlier release did, which knew only `masked`, and those only after `=`."""

    def redact(text, *_):
        for value in masked:
            text = text.replace(f"={value}", f"={REDACTED}")
        return text

    with upgraded():  # Or the first query would do it, half-way through.
        pass
    with monkeypatch.context() as patch:
        patch.setattr(context, "redact", redact)
        yield
        catch_up()
    with writing() as db:
        db.execute("DELETE FROM internal.meta WHERE key = 'redaction'")
    remove(paths.in_store(store_files.REDACTED))


def fill(harnez, monkeypatch):
    with weaker_redaction(monkeypatch):
        record("kept", status="ok", error=None)
        transcript = Transcript(harnez)
        transcript.bash("pytest", "Exit code 1\nKeyError: 'db'", is_error=True, ago=30)
        transcript.bash("./manage.sh login app zebra1", ago=20)
        transcript.bash("pytest", ago=10)
        transcript.bash("sqlplus me/zebra2@db", "Exit code 1\nzebra2 was refused", is_error=True)
        import_history()
        (call,) = record("cf auth me zebra3", error="no zebra3 here", session="s1")
        rate("--call", call["ref"], "cf", 1, "it refused zebra3")
        observe(ProjectContext(), "s", "use sqlplus me/zebra4@db")
    with next(harnez.store.glob("journal/*")).open("a") as file:
        file.write('{"v":1,"command":"cf auth me zebra5\n')


def assert_clean(harnez):
    assert traces("zebra") == []
    assert rows(
        "SELECT command, error FROM calls WHERE program IN ('cf', 'sqlplus') ORDER BY 1"
    ) == [
        (f"cf auth me {REDACTED}", f"no {REDACTED} here"),
        (f"sqlplus me/{REDACTED}@db", f"{REDACTED} was refused"),
    ]
    assert len(commands()) == 6
    assert rows("SELECT summary FROM ratings") == [(f"it refused {REDACTED}",)]
    (note,) = read_buffer(find_project().id).observations
    assert note.text == f"use sqlplus me/{REDACTED}@db"
    assert traces("zebra") == []


def test_old_secrets_leave_every_file_and_all_else_stays(harnez, monkeypatch):
    fill(harnez, monkeypatch)
    log("hook", "cannot run cf auth me zebra6")
    harnez.write(harnez.store / "sessions/s.tips", "try: cf auth me zebra7")
    harnez.write(harnez.store / "recall/p.json", '{"fixes": {"s": ["cf auth me zebra8"]}}')
    holders = {name.partition("/")[0] for _, name in traces("zebra")}
    assert holders == {"harnez.duckdb", "journal", "notes", "recall", "harnez.log", "sessions"}
    ids = rows("SELECT id FROM calls ORDER BY id")
    redact_store()
    assert_clean(harnez)
    assert rows("SELECT id FROM calls ORDER BY id") == ids
    meta = rows("SELECT value FROM internal.meta WHERE key LIKE 'redaction%'")
    assert meta == [(str(REDACTION_VERSION),)]
    assert rows("SELECT sum(restarts) FROM internal.cursors") == [(0,)]


def test_a_feedback_draft_loses_its_secrets_and_still_waits(harnez, monkeypatch):
    feedback = FeedbackService(find_project())
    with weaker_redaction(monkeypatch), monkeypatch.context() as patch:
        patch.setattr(service, "redacted", lambda entry, _: entry)
        texts = {"summary": "cf auth me zebra1", "body": "sqlplus me/zebra2@db"}
        draft_id = feedback.report(kind="bug", severity="low", **texts).draft_id
    redact_store()
    assert traces("zebra") == []
    assert [(draft.id, draft.summary, draft.body) for draft in feedback.drafts()] == [
        (draft_id, f"cf auth me {REDACTED}", f"sqlplus me/{REDACTED}@db")
    ]


def test_a_value_that_was_masked_in_the_command_alone_leaves_the_error(harnez, monkeypatch):
    with weaker_redaction(monkeypatch, "zebra", "zebra3j4h5g6f7d8", "other"):
        record("API_TOKEN=zebra ./deploy.sh", error="build 4f7k2m9qx1ab: (zebra) is too old.")
        record("A_TOKEN=zebra3j4h5g6f7d8 B_TOKEN=other make", error="no zebra3j4h5g6f7d8 in x86_64")
    redact_store()
    assert sorted(rows("SELECT error FROM calls")) == [
        (f"build 4f7k2m9qx1ab: ({REDACTED}) is too old.",),
        (f"no {REDACTED} in x86_64",),
    ]
    assert traces("zebra") == []


@pytest.mark.parametrize(
    ("secret", "others", "error"),
    [
        ("zebra", "", "rejected \x1b[1mzebra\x1b[0m"),
        ("zebra3j4h5g6f7d8", "", "GET /botzebra3j4h5g6f7d8/getMe 401"),
        ("zebra@2024x", "", "bad login zebra%402024x"),
        ("zebra2024", "B_TOKEN=other ", "zebra2024 is wrong"),
    ],
)
def test_such_a_value_is_found_in_other_spellings(harnez, monkeypatch, secret, others, error):
    with weaker_redaction(monkeypatch, secret, "other"):
        record(f"A_TOKEN={secret} {others}./deploy.sh", error=error)
    redact_store()
    assert traces("zebra") == []


def test_a_file_that_is_named_after_a_private_session_goes(harnez, monkeypatch):
    with weaker_redaction(monkeypatch):
        record("make")
    harnez.configure_user("[privacy]\npatterns = ['zebra-\\d+']")
    private, other = (harnez.store / f"sessions/{name}.tips" for name in ("zebra-1", "s"))
    for path in (private, other):
        harnez.write(path, "")
    redact_store()
    assert (private.exists(), other.exists()) == (False, True)


def test_the_users_and_the_projects_patterns_reach_names_and_cursors(harnez, monkeypatch):
    folder = harnez.project / "zebra-1"
    folder.mkdir()
    transcript = Transcript(harnez).follow()
    with weaker_redaction(monkeypatch):
        transcript.use("Bash", {"command": "make okapi-1"}, cwd=str(folder))
        check = event("x") | {"kind": "check", "data": json.dumps({"fields": ["okapi-2"]})}
        writer.append(check)
    harnez.configure_user("[privacy]\npatterns = ['zebra-\\d']\n")
    harnez.configure("[privacy]\npatterns = ['okapi-\\d']\n")
    redact_store()
    assert traces("zebra", "okapi") == []
    assert rows("SELECT fields FROM check_runs") == [([REDACTED],)]
    transcript.bash("later")
    assert commands() == ["later", f"make {REDACTED}"]


def test_a_line_that_waits_in_the_journal_and_one_that_comes_meanwhile_arrive(harnez, monkeypatch):
    fill(harnez, monkeypatch)
    writer.append(event("x") | {"command": "cf auth you zebra8", "error": "zebra8?"})
    write_anew = upgrade._write_anew

    def record_first(db):
        assert harnez.shell("echo meanwhile").stdout == "meanwhile\n"
        write_anew(db)

    monkeypatch.setattr(upgrade, "_write_anew", record_first)
    redact_store()
    assert {"echo meanwhile", f"cf auth you {REDACTED}"} < set(commands())
    assert traces("zebra") == []


@pytest.mark.parametrize("step", ["_changed_events", "rebuild_recall", "put_in_place"])
def test_a_run_that_is_killed_loses_nothing_and_the_next_one_finishes(harnez, monkeypatch, step):
    fill(harnez, monkeypatch)
    script = (
        "import os; from harnez.ingest import redact_store as upgrade\n"
        f"upgrade.{step} = lambda *_: os.kill(os.getpid(), 9)\n"
        "from harnez.store.database import writing\n"
        "with writing() as db: upgrade.redact_store(db)"
    )
    assert harnez.call(sys.executable, "-c", script).returncode == -signal.SIGKILL
    redact_store()
    assert_clean(harnez)


def test_a_store_without_secrets_is_read_once_and_no_file_is_written_anew(harnez, monkeypatch):
    with weaker_redaction(monkeypatch):
        record("make")

    def inodes():
        return [os.stat(path).st_ino for path in (database_path(), *harnez.store.glob("journal/*"))]

    before = inodes()
    redact_store()
    assert inodes() == before
    monkeypatch.delattr(upgrade, "Redactor")
    redact_store()


def test_a_restore_redacts_what_an_older_backup_brings(harnez, monkeypatch):
    fill(harnez, monkeypatch)
    with monkeypatch.context() as patch:
        patch.setattr(upgrade, "REDACTION_VERSION", 1)  # Or catching up might redact it.
        back_up("old.duckdb", overwrite=False)
    shutil.rmtree(harnez.store)
    for _ in range(2):
        restore("old.duckdb")
        assert_clean(harnez)


def test_a_random_value_leaves_a_store_of_the_last_version_and_ids_stay(harnez, monkeypatch):
    secret, session = "Zq039vK8mw2LpXe7Rt5", "thread_Xe7Rt5Zq039vK8mw2Lp"
    with weaker_redaction(monkeypatch):
        record(f"./deploy {secret}", error=f"no such key as {secret}", session=session)
    with writing() as db:
        write_meta(db, "redaction", REDACTION_VERSION - 1)
    assert rows("SELECT session_id, command, error FROM calls") == [
        (session, f"./deploy {REDACTED}", f"no such key as {REDACTED}")
    ]
    assert traces(secret) == []


def test_a_database_that_was_set_aside_keeps_only_its_redacted_events(harnez, monkeypatch, capfd):
    fill(harnez, monkeypatch)
    readable, junk = (f"{database_path()}{part}.damaged-20250101T000000Z" for part in ("", ".wal"))
    shutil.copy(database_path(), readable)
    harnez.write(junk, "half a block: cf auth me zebra9")
    redact_store()
    assert files_set_aside() == [readable]
    assert f"{junk}:database" in capfd.readouterr().err
    assert_clean(harnez)
    kept = shutil.move(readable, harnez.root / "kept.duckdb")
    assert b"zebra" not in decoded(kept)
    shutil.rmtree(harnez.store)
    assert restore(str(kept)).added_count == 6


def test_a_database_that_the_upgrade_finds_damaged_keeps_no_secret(harnez, monkeypatch):
    fill(harnez, monkeypatch)
    with open(database_path(), "r+b") as file:
        file.write(b"junk" * 10)
    assert f"cf auth me {REDACTED}" in commands()
    assert files_set_aside() == [] and traces("zebra") == []


def test_every_text_column_of_events_is_redacted_or_known_to_need_none():
    """Add a new column to the fields in redactor.py, or here if only harnez fills it."""
    own = "id kind session_id host_session agent source project_id ref digest origin effect status"
    added = "checkout timeout_source host_call_id request check_kind status_result output_result"
    with closing(in_memory()) as db:
        types = column_types(db, "internal.events")
    texts = {name for name, kind in types.items() if kind == "VARCHAR"}
    assert texts == {*FIELDS, *own.split(), *added.split(), "wait_kind"}
