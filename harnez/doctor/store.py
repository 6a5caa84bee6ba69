"""Check that the store can be written and read, and look for signs of calls that it missed."""

import os
import shutil
import tempfile
import time
from collections.abc import Iterator

from harnez.calls.context import ProjectContext
from harnez.config.load import load_config
from harnez.core import paths, store_files
from harnez.core.environment import is_disabled
from harnez.core.errors import owner_problem
from harnez.core.files import is_inside, read_text
from harnez.core.project import find_project
from harnez.core.text import counted, shell_quote
from harnez.doctor import Finding, ok, problem, problem_from, warning, warning_from
from harnez.hosts import HOSTS
from harnez.ingest.access import catch_up
from harnez.ingest.cursors import Cursor, key_of, load_cursors
from harnez.ingest.sources import backlog, followed_transcripts, history_of, journal_files
from harnez.journal.writer import collect_project_spool, days_with_losses
from harnez.reports.unread import unread_calls
from harnez.store import schema
from harnez.store.connection import database_path
from harnez.store.database import snapshot, writing
from harnez.store.recovery import WRITE_ERRORS, files_set_aside, reason_of, recover
from harnez.store.sql import Connection, scalar, select
from harnez.store.unreadable import cause_of, refusal_cause, unreadable_lists

_MIN_FREE_BYTES = 100_000_000
_RECENT_DAYS = 7
_MAX_FILES = 5
_UNENDED = f"""
    SELECT count(*) AS count, arg_max(id, started_at) AS latest FROM calls
    WHERE outcome = 'unknown' AND started_at > timezone('UTC', now()) - INTERVAL {_RECENT_DAYS} DAY
      AND NOT contains(coalesce(command, ''), 'harnez doctor')
"""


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
    yield from map(warning_from, found)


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
    """Report the calls that wait in a spool. Call this before anything is ingested."""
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


def check_gaps() -> Iterator[Finding]:
    """Yield the signs that calls were missed. They are about the past, so they are warnings."""
    with snapshot() as db:
        if not (db and schema.is_current(db)):
            return
        cursors = [c for c in load_cursors(db).values() if c.broken_lines or c.restarts]
        findings = list(_unended(db))
    yield from [*_in_files(cursors), *_unwritten(), *findings] or [ok("none found")]


def _in_files(cursors: list[Cursor]) -> Iterator[Finding]:
    if not cursors:
        return
    history = (source for host_id in HOSTS for source in history_of(host_id))
    sources = {key_of(s.path): s for s in (*history, *followed_transcripts(), *journal_files())}
    named = [cursor for cursor in cursors if cursor.path in sources]
    named = sorted(named, key=lambda cursor: -sources[cursor.path].found.st_mtime)[:_MAX_FILES]
    for cursor in named:
        yield from _describe(sources[cursor.path].path, cursor.broken_lines, cursor.restarts)
    rest = [cursor for cursor in cursors if cursor not in named]
    broken, restarts = sum(c.broken_lines for c in rest), sum(c.restarts for c in rest)
    yield from _describe(counted(len(rest), "other file"), broken, restarts)


def _describe(where: str, broken: int, restarts: int) -> Iterator[Finding]:
    fix = "If you have an intact copy of a transcript, `harnez import` it."
    if broken:
        text = f"{counted(broken, 'broken line')} skipped, so calls may be missing. {fix}"
        yield warning(where, "lines", text)
    if restarts:
        text = (
            f"truncated or replaced {counted(restarts, 'time')}, and read anew. Calls that had "
            f"been read are kept; any others are missing. {fix}"
        )
        yield warning(where, "file", text)


def _unwritten() -> Iterator[Finding]:
    if days := days_with_losses():
        text = (
            f"on {', '.join(days)} calls were not recorded, since neither it nor a spool could be "
            "written. Keep some space free; `harnez import` adds those that are in transcripts."
        )
        yield warning(paths.store(), "store", text)


def _unended(db: Connection) -> Iterator[Finding]:
    (found,) = select(db, _UNENDED)
    if found["count"]:
        text = (
            f"{counted(found['count'], 'call')} of the last {_RECENT_DAYS} days with a start and "
            "no end: still running, or killed outright. No rate counts them. For the latest, run "
            f"`harnez show {found['latest']}`."
        )
        yield warning("calls", "outcome", text)


def check_log() -> Iterator[Finding]:
    path = paths.in_store(store_files.LOG)
    since = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(time.time() - _RECENT_DAYS * 86400))
    files = filter(os.path.exists, (f"{path}.1", path))
    lines = [line for file in files for line in read_text(file, errors="replace").splitlines()]
    if recent := [line for line in lines if line[:4].isdecimal() and line >= since]:
        text = (
            f"{counted(len(recent), 'error')} in the last {_RECENT_DAYS} days; the latest is "
            f'"{recent[-1][:300]}". Read the file, and delete it once the cause is gone.'
        )
        yield warning(path, "log", text)
