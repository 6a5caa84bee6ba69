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
from harnez.ingest.redact_store import redact_store
from harnez.ingest.sources import Source, followed_transcripts, history_of, sources_at
from harnez.store.database import writing
from harnez.store.events import begin_batch
from harnez.store.schema import read_meta, write_meta
from harnez.store.signature_ids import keep_signature_ids
from harnez.store.sql import Connection, is_one_of, scalar
from harnez.store.versions import (
    has_outdated_map,
    has_outdated_prices,
    has_outdated_rows,
    has_outdated_sessions,
    outdated_adapters,
)

_BATCH_EVENTS = 30_000
_IS_EMPTY = "SELECT NOT EXISTS (FROM internal.events) AND NOT EXISTS (FROM internal.cursors)"
_EVENT_COUNTS = "SELECT session_id, count(*) FROM internal.events GROUP BY ALL"
_OUTDATED_SESSIONS = f"""
    SELECT session_id FROM internal.sessions WHERE derivation_version < {DERIVATION_VERSION}
    GROUP BY session_id ORDER BY min(first_batch), session_id
"""
_MARK_OUTDATED = "UPDATE internal.sessions SET derivation_version = 0 WHERE"


@contextmanager
def upgraded() -> Iterator[Connection]:
    """Open the database to write, after bringing all that is in it up to date."""
    with writing() as db:
        if scalar(db, _IS_EMPTY):  # To open the database for each step would take the most time.
            _note_adapters(db)
            _follow_config(db)
            redact_store(db)
        if not has_outdated_rows(db):
            yield db
            return
    with writing() as db:
        redact_store(db)
    # Reading a transcript derives its session too, so that comes before deriving.
    _read_transcripts_again()
    with writing() as db:
        _follow_config(db)
    _derive_again()
    with writing() as db:
        refresh_recall(db)
        yield db


def _follow_config(db: Connection) -> None:
    """Leave outdated the sessions that the user's changed project map or prices affect."""
    meta = read_meta(db)
    db.begin()
    if has_outdated_map(meta):
        db.execute(f"{_MARK_OUTDATED} {is_one_of('session_id', map_folders(db, []))}")
    if has_outdated_prices(meta):
        priced = "SELECT session_id FROM internal.calls WHERE tokens IS NOT NULL"
        db.execute(f"{_MARK_OUTDATED} session_id IN ({priced})")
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
    """Return those in the usual places, those that hooks named, and those imported elsewhere."""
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
        counts = dict(db.execute(_EVENT_COUNTS).fetchall())
        total = sum(counts.get(name, 0) for (name,) in db.execute(_OUTDATED_SESSIONS).fetchall())
    with progress_bar("Updating the store", total) as progress:
        while (size := _derive_next_batch(counts)) is not None:
            progress(size)


def _derive_next_batch(event_counts: dict[str, int]) -> int | None:
    """Derive some outdated sessions. Return their number of events, or None if none was left."""
    with writing() as db:  # Another process may have derived some sessions meanwhile.
        batch, size = [], 0
        for (session_id,) in db.execute(_OUTDATED_SESSIONS).fetchall():
            if size >= _BATCH_EVENTS:
                break
            batch.append(session_id)
            size += event_counts.get(session_id, _BATCH_EVENTS)  # One that is new may be large.
        if not batch:
            return None
        derive(db, batch, begin_batch(db))
        db.commit()
    return size
