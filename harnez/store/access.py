"""The way in for every reader: catch up first, so that a query sees all that came before it."""

import os
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress

from harnez import places
from harnez.capture.journal import rescue_stranded
from harnez.instruction import Instruction, warn
from harnez.project import find_project
from harnez.store import schema
from harnez.store.cursors import Cursor, load_cursors
from harnez.store.damage import WRITE_ERRORS, Interrupted, reason_of
from harnez.store.database import identity, in_memory, snapshot, writing
from harnez.store.sources import Source, followed_transcripts, journal_files
from harnez.store.sql import Connection

Backlog = tuple[list[Source], dict[str, Cursor]]

_ROUNDS = 3


def backlog(db: Connection | None, among: list[Source] | None = None) -> Backlog:
    """Return the files that hold something new, and all the cursors."""
    cursors = load_cursors(db) if db else {}
    sources = [*journal_files(), *followed_transcripts()] if among is None else among
    unread = [s for s in sources if not s.is_read(cursors) and os.access(s.path, os.R_OK)]
    return unread, cursors


def catch_up(among: list[Source] | None = None) -> None:
    """Ingest all that has been recorded so far, or what is new in some files."""
    _ingest(None, among)


def _ingest(found: Backlog | None, among: list[Source] | None = None) -> None:
    from harnez.store.ingest import ingest

    # A journal file that another reader retired under our hands may live on under a new name,
    # and a database that was rebuilt meanwhile has none of the cursors that we went by.
    for _ in range(_ROUNDS):
        with suppress(Interrupted):
            unread, cursors = found or _current_backlog(among)
            before = identity()
            missed_files = ingest(unread, cursors) if unread else 0
            if not unread or (not missed_files and identity() == before):
                return
        found = among = None


def _current_backlog(among: list[Source] | None) -> Backlog:
    with snapshot() as db:
        if db is not None and schema.is_current(db):
            return backlog(db, among)
    with writing() as db:
        return backlog(db, among)


@contextmanager
def reading() -> Iterator[Connection]:
    """Open the database read-only, up to date. Leave the block soon: it holds off ingestion."""
    rescue_stranded(find_project())
    found = None
    try:
        with snapshot() as db:
            if db is not None and schema.is_current(db):
                found = backlog(db)
                if not found[0]:
                    yield db
                    return
    except Interrupted:
        if found:  # In the caller's own query, which only the caller can repeat.
            raise
    try:
        _ingest(found)
    except WRITE_ERRORS as error:
        reason = reason_of(error)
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
