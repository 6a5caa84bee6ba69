"""Signs that calls were missed. They are of the past, so they are warnings."""

import os
import time
from collections.abc import Iterator

from harnez.core import paths, store_files
from harnez.core.files import read_text
from harnez.core.text import counted
from harnez.doctor.finding import Finding, ok, warning
from harnez.hosts import HOSTS
from harnez.ingest.cursors import Cursor, key_of, load_cursors
from harnez.ingest.sources import followed_transcripts, history_of, journal_files
from harnez.journal.recording import days_with_losses
from harnez.store import schema
from harnez.store.database import snapshot
from harnez.store.sql import Connection, select

_RECENT_DAYS = 7
_MAX_FILES = 5
_UNENDED = f"""
    SELECT count(*) AS count, arg_max(id, started_at) AS latest FROM calls
    WHERE outcome = 'unknown' AND started_at > timezone('UTC', now()) - INTERVAL {_RECENT_DAYS} DAY
      AND NOT contains(coalesce(command, ''), 'harnez doctor')
"""


def check_gaps() -> Iterator[Finding]:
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
    fix = "If you have a sound copy of a transcript, `harnez import` it."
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
