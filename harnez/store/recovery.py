"""Recognise a damaged database, set it aside, and build a new one of what can still be read."""

import os
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import closing, suppress

import duckdb

from harnez.calls.event_json import as_event
from harnez.core import paths, store_files
from harnez.core.errors import HarnezError, Instruction, warn
from harnez.core.log import log
from harnez.store import schema
from harnez.store.connection import connect, database_path, draft, put_in_place
from harnez.store.copying import batches_by_position, events_in, tables_of
from harnez.store.events import begin_batch, insert_events
from harnez.store.lock import ingest_lock
from harnez.store.signature_ids import copy_signature_ids
from harnez.store.sql import Connection, Row
from harnez.store.unreadable import refusal_cause

WRITE_ERRORS = (OSError, duckdb.IOException, duckdb.TransactionException, duckdb.FatalException)
"""What a full disk or a read-only store raises."""

_DAMAGE_MESSAGES = (
    "Corrupt database file",
    "not a valid DuckDB database file",
    "Could not read enough bytes",
    "Failure while replaying WAL",
)


class Interrupted(HarnezError):
    """The database turned out to be damaged in the middle of some work, and has been rebuilt."""

    def __init__(self) -> None:
        problem = "it was rebuilt in the middle of this command. Run the command again."
        super().__init__(Instruction(paths.in_store(store_files.DATABASE), "database", problem))


def is_damage(error: BaseException | None) -> bool:
    """Tell whether an error looks like damage, and not like a full, locked or newer database.

    A query can raise any text, so only `is_intact` decides.
    """
    while error and not isinstance(error, duckdb.Error | Interrupted):
        error = error.__context__
    return isinstance(error, duckdb.Error) and any(text in str(error) for text in _DAMAGE_MESSAGES)


def reason_of(error: Exception) -> str:
    """Return the system's own words for one of `WRITE_ERRORS`."""
    first_line = str(error).partition("\n")[0]
    return getattr(error, "strerror", None) or first_line.rpartition(": ")[2].strip('". ')


def set_aside(path: str) -> str | None:
    """Rename a file, if it is there, to a name that nothing has. Needs the exclusive lock."""
    if not os.path.exists(path):
        return None
    name = first = f"{path}.damaged-{time.strftime('%Y%m%dT%H%M%SZ', time.gmtime())}"
    number = 1
    while os.path.lexists(name):
        number += 1
        name = f"{first}-{number}"
    os.rename(path, name)
    return name


def files_set_aside() -> list[str]:
    return [os.path.join(*found) for found in paths.existing(store_files.DAMAGED)]


def is_intact(path: str) -> bool:
    """Tell whether every block in use can be read. A database from a newer harnez is refused."""
    try:
        with closing(connect(path, read_only=True)) as db:
            schema.is_current(db)
            for table in tables_of(db):
                db.execute(f"SELECT max(hash(*COLUMNS(*))) FROM {table}").fetchall()
    except duckdb.Error as error:
        if is_damage(error):
            return False
        raise
    return True


def recover() -> bool:
    """Repair the database if it is damaged, and return whether it was."""
    path = database_path()
    with ingest_lock(exclusive=False):  # Unlike the other, this works in a read-only store.
        if not os.path.exists(path) or is_intact(path):
            return False
    try:
        with ingest_lock(exclusive=True):
            if not os.path.exists(path) or is_intact(path):  # Another process has repaired it.
                return False
            outcome = _repair(path)
    except WRITE_ERRORS as error:
        if cause := refusal_cause(error):
            raise HarnezError(Instruction(path, "database", cause)) from None
        problem = (
            f"it is damaged, and there is no way to write a new one ({reason_of(error)}). Make "
            "the store writable and free some space, then try again; recording goes on meanwhile."
        )
        raise HarnezError(Instruction(path, "database", problem)) from None
    log("store", outcome)
    warn(Instruction(path, "database", outcome))
    return True


def _repair(path: str) -> str:
    # Cursors are committed with their rows, so what the log held is read again from its sources.
    wal = set_aside(f"{path}.wal")
    if wal and is_intact(path):
        return (
            f"its write-ahead log was damaged, and is set aside as {os.path.basename(wal)}. The "
            "database is intact, and its last changes are read again from the journal and the "
            "transcripts. Run `harnez import` if one was under way."
        )
    with draft() as new:
        with closing(connect(new, read_only=False)) as db:
            # The tombstones may cover calls that a restore has added since.
            count = salvage(path, db)
            with suppress(duckdb.Error), closing(connect(path, read_only=True)) as old:
                copy_signature_ids(old, db)
        name = os.path.basename(set_aside(path) or "")
        put_in_place(new, path)
    return (
        f"it was damaged, and is set aside as {name}. A new one is built from the {count:,} "
        "events that could still be read, the journal and the transcripts. For older calls that "
        "are missing, run `harnez restore` with a backup, and `harnez import`."
    )


def copy_events(db: Connection, events: Iterable[Mapping[str, object]]) -> None:
    """Store events and leave their sessions outdated, so that the next reader derives them."""
    insert_events(db, list(map(as_event, events)), begin_batch(db), derivation_version=0)
    db.commit()


def salvage(path: str, db: Connection, changes: Callable[[Row], Row] = lambda event: {}) -> int:
    """Fill a new database with a damaged one's events, each with its `changes`, and count them."""
    schema.upgrade(db)
    count = 0
    for events in _readable_events(path):
        copy_events(db, (event | changes(event) for event in events))
        count += len(events)
    return count


def _readable_events(path: str) -> Iterator[list[Row]]:
    """Yield in batches the events of a database that no damage has reached."""
    with suppress(duckdb.Error), closing(connect(path, read_only=True)) as old:
        for batch in batches_by_position(old):
            with suppress(duckdb.Error):
                yield events_in(old, batch)
