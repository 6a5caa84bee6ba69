"""The way in for every reader: catch up first, so that a query sees all that came before it."""

import os
from collections.abc import Iterator
from contextlib import closing, contextmanager

import duckdb

from harnez import places
from harnez.instruction import Instruction, warn
from harnez.store import schema
from harnez.store.cursors import Cursor, load_cursors
from harnez.store.database import in_memory, snapshot, writing
from harnez.store.sources import Source, followed_transcripts, journal_files
from harnez.store.sql import Connection


def backlog(
    db: Connection | None, among: list[Source] | None = None
) -> tuple[list[Source], dict[str, Cursor]]:
    """Return the files that hold something new, and all the cursors."""
    cursors = load_cursors(db) if db else {}
    sources = [*journal_files(), *followed_transcripts()] if among is None else among
    unread = [s for s in sources if not s.is_read(cursors) and os.access(s.path, os.R_OK)]
    return unread, cursors


def catch_up(among: list[Source] | None = None) -> None:
    """Ingest all that has been recorded so far, or what is new in some files."""
    with snapshot() as db:
        is_current = db is not None and schema.is_current(db)
        found = backlog(db, among) if is_current else None
    if found is None:
        with writing() as db:
            found = backlog(db, among)
    _ingest(*found)


def _ingest(unread: list[Source], cursors: dict[str, Cursor]) -> None:
    from harnez.store.ingest import ingest

    # A journal file that another reader retired under our hands may live on under a new name.
    if unread and ingest(unread, cursors).missed_files:
        with snapshot() as db:
            again = backlog(db)
        ingest(*again)


@contextmanager
def reading() -> Iterator[Connection]:
    """Open the database read-only, up to date. Leave the block soon: it holds off ingestion."""
    found = None
    with snapshot() as db:
        if db is not None and schema.is_current(db):
            found = backlog(db)
            if not found[0]:
                yield db
                return
    try:
        _ingest(*found) if found else catch_up()
    except (OSError, duckdb.IOException, duckdb.TransactionException) as error:
        reason = getattr(error, "strerror", None) or str(error).partition("\n")[0]
        problem = (
            f"it cannot be written ({reason}), so this answer lacks the newest calls. Make it "
            "writable, or run this outside the sandbox; those calls are kept until then."
        )
        warn(Instruction(places.store(), "store", problem))
    with snapshot() as db:
        if db is not None:
            yield db
            return
    with closing(in_memory()) as empty:
        yield empty
