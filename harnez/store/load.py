"""Commit one batch: its events, the calls derived from them, and how far each file was read."""

from collections.abc import Iterable
from typing import Any

from harnez.store.cursors import Cursor, save_cursors
from harnez.store.derive import begin_batch, derive
from harnez.store.sql import Connection, put_rows, shipped_sql


def load_batch(db: Connection, events: list[dict[str, Any]], cursors: Iterable[Cursor]) -> None:
    """Events that are there already change nothing, so a batch may be repeated."""
    begin_batch(db)
    if events:
        _add_events(db, events)
    save_cursors(db, cursors)
    db.commit()


def _add_events(db: Connection, events: list[dict[str, Any]]) -> None:
    table = db.execute("SELECT * EXCLUDE (batch) FROM internal.events LIMIT 0").description
    types = {name: str(kind) for name, kind, *_ in table}
    unique = {(event["session_id"], event["id"]): event for event in events}
    put_rows(db, "arrived", types, list(unique.values()))
    db.execute(shipped_sql("derive/load"))
    # Each of these reads a whole column, so it runs only when it can find something.
    if any(event.get("origin") for event in events):
        db.execute(shipped_sql("derive/tie_forks"))
    if any(event.get("target") for event in events):
        db.execute(shipped_sql("derive/tie_targets"))
    touched = db.execute("SELECT DISTINCT session_id FROM fresh").fetchall()
    if touched:
        derive(db, [session_id for (session_id,) in touched])
