"""Commit one batch: its events, the calls derived from them, and how far each file was read."""

from collections.abc import Iterable

from harnez.journal.event import Event
from harnez.store.cursors import Cursor, save_cursors
from harnez.store.derive.sessions import add_events, begin_batch
from harnez.store.folding import fold_ends
from harnez.store.sql import Connection
from harnez.store.tombstones import load_tombstones

_OWN_RUNS = ("exec", "wrapper")


def load_batch(db: Connection, events: list[Event], cursors: Iterable[Cursor]) -> None:
    """Events that are there already change nothing, so a batch may be repeated."""
    if tombstones := load_tombstones():
        events = tombstones.filter(events)
        # In the middle of a file, the next batch must find the cursor where this one leaves it.
        cursors = [
            tombstones.scrub_cursor(cursor) if cursor.stamp else cursor for cursor in cursors
        ]
    batch = begin_batch(db)
    if events:
        add_events(db, fold_ends(_without_repeats(events)), batch)
    save_cursors(db, cursors)
    db.commit()


def _without_repeats(events: list[Event]) -> list[Event]:
    """The end that `exec` records repeats all of its start, so beside it the start says nothing."""
    unique = {(event["session_id"], event["id"]): event for event in events}.values()
    ended = {e.get("ref") for e in unique if e.get("source") in _OWN_RUNS and e.get("status")}
    return [
        event
        for event in unique
        if event.get("status")
        or event.get("source") not in _OWN_RUNS
        or event.get("ref") not in ended
    ]
