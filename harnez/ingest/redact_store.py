"""Apply the present redaction to all that the store holds.

Commands go on being recorded meanwhile, since they never take the lock. The version is noted last,
so after a kill the next run does what is left. This does not catch up first, and so can be part
of catching up.
"""

import os
from collections.abc import Iterator
from contextlib import closing, suppress
from functools import cache
from typing import Any

import msgspec

from harnez.advice.recall import rebuild_recall
from harnez.calls.context import ProjectContext
from harnez.core import paths, store_files
from harnez.core.errors import Instruction, warn
from harnez.core.files import read_bytes, remove, write_atomically
from harnez.core.progress import Progress, progress_bar
from harnez.ingest.cursors import Cursor, key_of, load_cursors, save_cursors
from harnez.ingest.derive.projects import map_folders
from harnez.ingest.derive.sessions import derive
from harnez.ingest.journal_files import existing_files, rewrite_journal, rewrite_lines
from harnez.ingest.redactor import FIELDS, Redactor, existing_key
from harnez.ingest.transcripts import storable_state
from harnez.redact import REDACTION_VERSION
from harnez.store.connection import connect, database_path, draft, put_in_place
from harnez.store.copying import copy_database
from harnez.store.events import begin_batch
from harnez.store.recovery import files_set_aside, salvage
from harnez.store.schema import read_meta, write_meta
from harnez.store.signature_ids import keep_signature_ids
from harnez.store.sql import Connection, put_rows, scalar, shipped_sql, stream
from harnez.store.versions import REDACTION_KEY, redaction_version

# In `internal.meta`, from when rows are replaced until the file is without their old bytes.
_REWRITE_KEY = "redaction needs rewrite"
_COLUMNS = ("id", "host_session", "source", "project_id", "ref", "digest", *FIELDS)
_MAX_SESSIONS_AT_ONCE = 50
_PROGRESS_STEP = 1000


def redact_store(db: Connection) -> None:
    """Redact the store, unless it has been through this version.

    `db` is open to write. Write nothing to it afterwards, since a new file may have replaced it.
    """
    if redaction_version(read_meta(db)) >= REDACTION_VERSION:
        return
    count = scalar(db, "SELECT count(*) FROM internal.events")
    with progress_bar("Redacting the store", count) as progress:
        redactor = Redactor(db, existing_key())
        # First, while the database's commands still say which values to look for.
        _redact_files(db, redactor)
        _redact_damaged(redactor)
        events = list(_changed_events(db, redactor, progress))
        cursors = _cursors_to_empty(db)
        if events or cursors:
            _replace_rows(db, events, cursors)
        if _REWRITE_KEY in read_meta(db):
            _write_anew(db)
        else:
            write_meta(db, REDACTION_KEY, REDACTION_VERSION)
    note_version()


def note_version() -> None:
    """Note that all which is set aside from now on is redacted. A damaged file cannot say so."""
    write_atomically(paths.in_store(store_files.REDACTED), f"{REDACTION_VERSION}\n", mode=0o600)


def _redact_files(db: Connection, redactor: Redactor) -> None:
    for path in existing_files(store_files.JOURNAL):
        with suppress(FileNotFoundError):
            if rewrite_journal(path, redactor.line):
                db.execute("DELETE FROM internal.cursors WHERE path = ?", [key_of(str(path))])
    for path in existing_files(store_files.NOTES):
        rewrite_lines(path, redactor.line)
    for path in existing_files(store_files.CACHE):
        with suppress(FileNotFoundError):
            if path.name.startswith(store_files.FEEDBACK_DRAFT_PREFIX):
                old = path.read_bytes()
                if (new := redactor.line(old)) != old:
                    write_atomically(path, new, mode=0o600)
    for path in existing_files(store_files.LOG):
        with suppress(FileNotFoundError):
            rewrite_lines(path, lambda line: None if redactor.finds_secret(line) else line)
    for path in existing_files(store_files.SESSIONS):
        with suppress(FileNotFoundError):
            # A person may have named the session, and a tip that waits may quote a command.
            # This state may be lost at any time.
            name = path.stem.encode(errors="replace")
            if path.suffix == ".tips" and redactor.finds_secret(name + b"\n" + path.read_bytes()):
                path.unlink()


def _changed_events(
    db: Connection, redactor: Redactor, progress: Progress
) -> Iterator[dict[str, Any]]:
    rows = stream(db, f"SELECT rowid, {', '.join(_COLUMNS)} FROM internal.events")
    for number, (row_id, *values) in enumerate(rows, 1):
        event = dict(zip(_COLUMNS, values, strict=True))
        if changes := redactor.changes(event):
            yield {"row_id": row_id, "old_session_id": event["session_id"], **event, **changes}
        if number % _PROGRESS_STEP == 0:
            progress(_PROGRESS_STEP)


def _cursors_to_empty(db: Connection) -> list[Cursor]:
    context_at = cache(ProjectContext)
    states = ((c, msgspec.json.decode(c.state)) for c in load_cursors(db).values())
    return [
        cursor.without_state()
        for cursor, state in states
        if storable_state(state, context_at) != state or _has_secret_path(state, context_at(os.sep))
    ]


def _has_secret_path(state: dict[str, Any], context: ProjectContext) -> bool:
    path = state.get("path") or ""
    return context.redact(path, len(path), is_name=True) != path


def _replace_rows(db: Connection, events: list[dict[str, Any]], cursors: list[Cursor]) -> None:
    batch = begin_batch(db)
    keep_signature_ids(db)
    types = {"row_id": "BIGINT", **dict.fromkeys(("old_session_id", *FIELDS), "VARCHAR")}
    put_rows(db, "redacted", types, events)
    assignments = ", ".join(f"{name} = redacted.{name}" for name in FIELDS)
    db.execute(
        f"UPDATE internal.events SET {assignments} FROM redacted WHERE events.rowid = row_id"
    )
    db.execute(shipped_sql("maintenance/follow_redaction"))
    moved = map_folders(db, [])
    sessions = sorted({*moved, *(event["session_id"] for event in events)})
    for first in range(0, len(sessions), _MAX_SESSIONS_AT_ONCE):
        derive(db, sessions[first : first + _MAX_SESSIONS_AT_ONCE], batch)
    save_cursors(db, cursors)
    rebuild_recall(db)
    write_meta(db, _REWRITE_KEY, True)
    db.commit()


def _write_anew(db: Connection) -> None:
    db.execute("CHECKPOINT")  # DuckDB would replay a leftover write-ahead log onto the new file.
    with draft() as new:
        copy_database(db, new, {'"internal"."meta"': f"key <> '{_REWRITE_KEY}'"})
        with closing(connect(new, read_only=False)) as copy:
            write_meta(copy, REDACTION_KEY, REDACTION_VERSION)
        put_in_place(new, database_path())


def _redact_damaged(redactor: Redactor) -> None:
    """Redact the damaged databases that were set aside under an earlier redaction.

    Such a file cannot be changed in place, and its compressed blocks cannot be searched. So the
    events that can be read of it are written to a new file, which takes its place.
    """
    with suppress(FileNotFoundError, ValueError):
        if int(read_bytes(paths.in_store(store_files.REDACTED))) >= REDACTION_VERSION:
            return
    for path in files_set_aside():
        with draft() as new:
            with closing(connect(new, read_only=False)) as copy:
                count = salvage(path, copy, redactor.changes)
                write_meta(copy, REDACTION_KEY, REDACTION_VERSION)
            if count:
                put_in_place(new, path)
                outcome = f"it now holds only the {count:,} events that could be read, redacted"
            else:
                remove(path)
                outcome = "none of it can be read, so it is deleted"
        problem = f"this damaged file may have held secrets that this harnez redacts; {outcome}."
        warn(Instruction(path, "database", problem))
