"""Bring what is stored up to this harnez's redaction, adapters and derivation rules.

Each batch is a transaction that also notes what it has done, and the lock is free between them.
So a kill costs one batch, several processes can share the work, and recording never waits.
"""

import os
from collections.abc import Iterator
from contextlib import contextmanager

import msgspec

from harnez.advice.recall import refresh_recall
from harnez.config.stamps import PRICES_KEY, prices_stamp
from harnez.core.progress import progress_bar
from harnez.core.versions import DERIVATION_VERSION
from harnez.hosts import adapters
from harnez.ingest.cursors import Cursor, key_of, load_cursors
from harnez.ingest.derive.projects import map_folders
from harnez.ingest.derive.sessions import derive
from harnez.ingest.files import ingest
from harnez.ingest.redaction.upgrade import redact_store
from harnez.ingest.sources import Source, followed_transcripts, history_of, sources_at
from harnez.store.database import writing
from harnez.store.events import begin_batch
from harnez.store.schema import read_meta, write_meta
from harnez.store.signature_ids import keep_signature_ids
from harnez.store.sql import Connection, scalar
from harnez.store.versions import (
    has_outdated_map,
    has_outdated_prices,
    has_outdated_rows,
    has_outdated_sessions,
    outdated_adapters,
)

_BATCH_EVENTS = 30_000
_IS_EMPTY = "SELECT NOT EXISTS (FROM internal.events) AND NOT EXISTS (FROM internal.cursors)"
_OUTDATED_SESSIONS = """
    SELECT session_id, coalesce(any_value(event_count), 0)
    FROM internal.sessions
    LEFT JOIN (SELECT session_id, count(*) AS event_count FROM internal.events GROUP BY ALL)
        USING (session_id)
    WHERE derivation_version < ?
    GROUP BY session_id ORDER BY min(first_batch), session_id
"""
_MARK_OUTDATED = """
    UPDATE internal.sessions SET derivation_version = 0
    WHERE session_id IN (SELECT unnest(?::VARCHAR[]))
"""
_MARK_PRICED = """
    UPDATE internal.sessions SET derivation_version = 0
    WHERE session_id IN (SELECT session_id FROM internal.calls WHERE tokens IS NOT NULL)
"""
_STILL_OUTDATED = """
    SELECT session_id FROM internal.sessions
    WHERE derivation_version < ? AND session_id IN (SELECT unnest(?))
"""


@contextmanager
def upgraded() -> Iterator[Connection]:
    """Open the database to write, after bringing all that is in it up to date."""
    with writing() as db:
        if scalar(db, _IS_EMPTY):  # To open the database for each step would take the most time.
            _note_adapters(db)
            _follow_project_map(db)
            _follow_prices(db)
            redact_store(db)
        if not has_outdated_rows(db):
            yield db
            return
    with writing() as db:
        redact_store(db)
    # Reading a transcript derives its session too, so that comes before deriving.
    _read_transcripts_again()
    with writing() as db:
        _follow_project_map(db)
        _follow_prices(db)
    _derive_again()
    with writing() as db:
        refresh_recall(db)
        yield db


def _follow_project_map(db: Connection) -> None:
    if has_outdated_map(read_meta(db)):
        db.begin()
        db.execute(_MARK_OUTDATED, [map_folders(db, [])])
        db.commit()


def _follow_prices(db: Connection) -> None:
    if has_outdated_prices(read_meta(db)):
        db.begin()
        db.execute(_MARK_PRICED)
        write_meta(db, PRICES_KEY, prices_stamp())
        db.commit()


def _note_adapters(db: Connection) -> None:
    """Record that no transcript waits to be read again by a newer adapter."""
    for host in outdated_adapters(read_meta(db)):
        write_meta(db, f"adapter {host.id}", host.history.version)


def _read_transcripts_again() -> None:
    with writing() as db:
        hosts, cursors = outdated_adapters(read_meta(db)), load_cursors(db)
        if hosts or has_outdated_sessions(db):
            keep_signature_ids(db)
    if not hosts:
        return
    sources = [
        source
        for source in _known_transcripts(cursors)
        if (cursor := cursors.get(key_of(source.path)))
        and source.must_be_read_again(cursor)
        and os.access(source.path, os.R_OK)
    ]
    size = sum(source.found.st_size for source in sources)
    with progress_bar("Reading transcripts again", size, in_bytes=True) as progress:
        ingest(sources, cursors, progress, only_again=True)
    with writing() as db:
        _note_adapters(db)


def _known_transcripts(cursors: dict[str, Cursor]) -> list[Source]:
    """Those in the usual places, those that hooks named, and those imported from elsewhere."""
    found = followed_transcripts()
    for host in adapters():
        found += history_of(host.id)
    for cursor in cursors.values():
        state = msgspec.json.decode(cursor.state)
        if state.get("path"):
            found += sources_at([state["path"]], state["agent"])
    return list({source.path: source for source in found}.values())


def _derive_again() -> None:
    with writing() as db:
        sessions = dict(db.execute(_OUTDATED_SESSIONS, [DERIVATION_VERSION]).fetchall())
    with progress_bar("Updating the store", sum(sessions.values())) as progress:
        for batch in _batches(sessions):
            with writing() as db:
                _derive_batch(db, batch)
            progress(sum(sessions[name] for name in batch))


def _batches(event_counts: dict[str, int]) -> Iterator[list[str]]:
    batch: list[str] = []
    size = 0
    for session_id, count in event_counts.items():
        batch.append(session_id)
        size += count
        if size >= _BATCH_EVENTS:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


def _derive_batch(db: Connection, session_ids: list[str]) -> None:
    # Another process may have derived some of them meanwhile.
    left = db.execute(_STILL_OUTDATED, [DERIVATION_VERSION, session_ids]).fetchall()
    if left:
        derive(db, [session_id for (session_id,) in left], begin_batch(db))
        db.commit()
