"""Commit one batch: its events, the calls derived from them, and how far each file was read."""

from collections.abc import Iterable

from harnez.hosts import HOSTS, adapter
from harnez.journal.event import Event
from harnez.store.cursors import Cursor, save_cursors
from harnez.store.derive.recall import refresh_recall
from harnez.store.derive.sessions import begin_batch, derive
from harnez.store.folding import fold_ends
from harnez.store.sql import Connection, column_types, put_rows, shipped_sql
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
    begin_batch(db)
    if events:
        _add_events(db, events)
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


def _may_be_superseded(event: Event) -> bool:
    agent = event.get("agent")
    return event.get("source") == "transcript" and agent in HOSTS and adapter(agent).version > 1


def _add_events(db: Connection, events: list[Event]) -> None:
    types = column_types(db, "internal.events")
    del types["batch"]
    put_rows(db, "arrived", types, fold_ends(_without_repeats(events)))
    db.execute(shipped_sql("derive/load"))
    if any(_may_be_superseded(event) for event in events):
        db.execute(shipped_sql("derive/supersede"))
    # Each of these reads a whole column, so it runs only when it can find something.
    if any(event.get("origin") for event in events):
        db.execute(shipped_sql("derive/relate_forks"))
    if any(event.get("target") for event in events):
        db.execute(shipped_sql("derive/relate_rated_calls"))
    touched = db.execute("SELECT DISTINCT session_id FROM fresh").fetchall()
    if touched:
        derive(db, [session_id for (session_id,) in touched])
        refresh_recall(db)
