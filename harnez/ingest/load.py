"""Commit one batch: its events, the calls derived from them, and how far each file was read."""

from collections.abc import Iterable, Mapping

from harnez.advice.recall import refresh_recall
from harnez.calls.stored_event import OWN_RUNS, StoredEvent, as_stored
from harnez.ingest.cursors import Cursor, save_cursors
from harnez.ingest.derive.sessions import add_events
from harnez.ingest.tombstones import load_tombstones
from harnez.store.events import begin_batch
from harnez.store.sql import Connection


def load_batch(db: Connection, events: list[StoredEvent], cursors: Iterable[Cursor]) -> None:
    """Events that are there already change nothing, so a batch may be repeated."""
    if tombstones := load_tombstones():
        events = tombstones.filter(events)
        # In the middle of a file, the next batch must find the cursor where this one leaves it.
        cursors = [
            tombstones.scrub_cursor(cursor) if cursor.stamp else cursor for cursor in cursors
        ]
    _load(db, events, cursors)
    refresh_recall(db)


def load_copied(db: Connection, rows: Iterable[Mapping[str, object]]) -> None:
    """Load events from another database. The caller has decided that no tombstone covers them.

    The recall files are left to the next reader, since each rewrite goes through all failures.
    """
    _load(db, list(map(as_stored, rows)), [])


def _load(db: Connection, events: list[StoredEvent], cursors: Iterable[Cursor]) -> None:
    batch = begin_batch(db)
    if events:
        add_events(db, _without_repeats(events), batch)
    save_cursors(db, cursors)
    db.commit()


def _without_repeats(events: list[StoredEvent]) -> list[StoredEvent]:
    """The end that `exec` records repeats all of its start, so beside it the start says nothing."""
    unique = {(event.session_id, event.id): event for event in events}.values()
    ended = {e.ref for e in unique if e.source in OWN_RUNS and e.status}
    return [
        event
        for event in unique
        if event.status or event.source not in OWN_RUNS or event.ref not in ended
    ]
