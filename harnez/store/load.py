"""Commit one batch: its events, the calls derived from them, and how far each file was read."""

from collections.abc import Iterable
from typing import Any

from harnez.store.cursors import Cursor, save_cursors
from harnez.store.derive import begin_batch, derive
from harnez.store.folding import fold_ends
from harnez.store.forgotten import load_forgotten
from harnez.store.recall import refresh_recall
from harnez.store.sql import Connection, put_rows, shipped_sql

_OWN_RUNS = ("exec", "wrapper")


def load_batch(db: Connection, events: list[dict[str, Any]], cursors: Iterable[Cursor]) -> None:
    """Events that are there already change nothing, so a batch may be repeated."""
    if forgotten := load_forgotten():
        events = forgotten.sift(events)
        # In the middle of a file, the next batch must find the cursor where this one leaves it.
        cursors = [forgotten.veil(cursor) if cursor.stamp else cursor for cursor in cursors]
    begin_batch(db)
    if events:
        _add_events(db, events)
    save_cursors(db, cursors)
    db.commit()


def _without_repeats(events: list[dict[str, Any]]) -> list[dict[str, Any]]:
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


def _add_events(db: Connection, events: list[dict[str, Any]]) -> None:
    table = db.execute("SELECT * EXCLUDE (batch) FROM internal.events LIMIT 0").description
    types = {name: str(kind) for name, kind, *_ in table}
    put_rows(db, "arrived", types, fold_ends(_without_repeats(events)))
    db.execute(shipped_sql("derive/load"))
    # Each of these reads a whole column, so it runs only when it can find something.
    if any(event.get("origin") for event in events):
        db.execute(shipped_sql("derive/tie_forks"))
    if any(event.get("target") for event in events):
        db.execute(shipped_sql("derive/tie_targets"))
    touched = db.execute("SELECT DISTINCT session_id FROM fresh").fetchall()
    if touched:
        derive(db, [session_id for (session_id,) in touched])
        refresh_recall(db)
