"""Can the store be written and read, and is everything in it that should be?"""

import os
import shutil
import tempfile
from collections.abc import Iterator

from harnez.calls.context import ProjectContext
from harnez.config.load import load_config
from harnez.core import paths
from harnez.core.environment import is_disabled
from harnez.core.errors import owner_problem
from harnez.core.files import is_inside
from harnez.core.project import find_project
from harnez.core.text import counted, shell_quote
from harnez.doctor.finding import Finding, ok, problem, problem_from, warning
from harnez.ingest.access import catch_up
from harnez.ingest.sources import backlog, followed_transcripts, journal_files
from harnez.journal.writer import collect_project_spool
from harnez.reports.unread import unread_calls
from harnez.store import schema
from harnez.store.connection import database_path
from harnez.store.database import snapshot, writing
from harnez.store.recovery import WRITE_ERRORS, files_set_aside, reason_of, recover
from harnez.store.sql import scalar
from harnez.store.unreadable import cause_of, refusal_cause, unreadable_lists

_MIN_FREE_BYTES = 100_000_000


def check_config() -> Iterator[Finding]:
    context = ProjectContext()
    problems = load_config(context.project).problems
    yield from map(problem_from, problems)
    if is_disabled():
        text = (
            "an agent that starts from this shell is not recorded. Unset it if that is not meant."
        )
        yield warning("environment", "HARNEZ_DISABLE", text)
    if not context.is_recorded:
        text = "this project is not recorded. If that is not meant, see `harnez config`."
        yield warning(context.project.root, "privacy", text)
    if not problems:
        yield ok("no mistakes")


def check_folder() -> Iterator[Finding]:
    store = paths.store()
    try:
        with tempfile.TemporaryFile(dir=paths.make_private_dir(store), buffering=0) as file:
            file.write(b"\n")
    except OSError as error:
        fix = owner_problem(store, store) or "Make it writable, or set HARNEZ_HOME."
        text = f"it cannot be written ({error.strerror}). {fix}"
        yield problem(store, "store", text)
        return
    if os.stat(store).st_mode & 0o077:
        text = f"other users can look into it. Run `chmod 700 {shell_quote(store)}`."
        yield problem(store, "mode", text)
    if (free := shutil.disk_usage(store).free) < _MIN_FREE_BYTES:
        text = (
            f"only {free / 1e6:.0f} MB are free. Free some space; calls are lost when it is full."
        )
        yield problem(store, "space", text)


def check_database() -> Iterator[Finding]:
    try:
        recover()
        with writing():
            pass
        collect_project_spool(find_project())
        catch_up()
    except WRITE_ERRORS as error:
        fix = refusal_cause(error) or "Make it writable, and free space."
        text = f"new calls cannot be added ({reason_of(error)}). {fix}"
        yield problem(database_path(), "database", text)
        return
    with snapshot() as db:
        calls = scalar(db, "SELECT count(*) FROM calls") if db else 0
    size = os.path.getsize(database_path()) / 1e6
    yield ok(f"{counted(calls, 'call')} in {database_path()} ({size:,.1f} MB)")


def check_unread_calls() -> Iterator[Finding]:
    with snapshot() as db:
        found = unread_calls(db) if db and schema.is_current(db) else []
    yield from (Finding("warning", str(instruction)) for instruction in found)


def check_files() -> Iterator[Finding]:
    for path in files_set_aside():
        text = (
            "this was damaged and has been set aside, so older calls may be missing. Get them "
            "back with `harnez restore` and `harnez import`, then delete or move this file."
        )
        yield problem(path, "database", text)
    sources = (*journal_files(), *followed_transcripts())
    for path in (*unreadable_lists(), *(source.path for source in sources)):
        if not os.access(path, os.R_OK):
            text = f"it cannot be read, so its calls are missing. {cause_of(path)}"
            yield problem(path, "file", text)


def check_spools() -> Iterator[Finding]:
    """Ask this before anything is ingested."""
    spooled = [s for s in journal_files() if not is_inside(s.path, paths.store())]
    if not spooled:
        return
    with snapshot() as db:
        waiting = backlog(db if db and schema.is_current(db) else None, spooled)[0]
    for source in waiting:
        text = (
            f"{source.found.st_size:,} bytes of calls waited in this spool, since a sandbox or a "
            "fault kept them from the store, and a reboot can empty it. Any query moves them in; "
            "`harnez daemon start` does so every minute from now on."
        )
        yield warning(source.path, "spool", text)
