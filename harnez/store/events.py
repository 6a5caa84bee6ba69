"""Write events to `internal.events`, and read them back."""

from collections import defaultdict
from collections.abc import Iterable

from harnez.calls.event import Event
from harnez.calls.event_json import FIELDS
from harnez.calls.long_texts import LongTexts
from harnez.store.schema import write_meta
from harnez.store.sql import Connection, insert_rows, is_one_of, scalar, shipped_sql, stream

_COLUMNS = ", ".join(f'"{name}"' for name in FIELDS)


def begin_batch(db: Connection) -> int:
    """Start a transaction, and return its number."""
    db.begin()
    query = "UPDATE internal.meta SET value = value::BIGINT + 1 WHERE key = 'batch' RETURNING value"
    if number := scalar(db, query):
        return int(number)
    write_meta(db, "batch", 1)
    return 1


def first_batches(db: Connection, session_ids: Iterable[str]) -> dict[str, int]:
    """Return the batch that first stored each session, for those that are stored.

    Rows lie in the order of their batches, so a scan for a session's rows can skip all before it.
    """
    condition = is_one_of("session_id", session_ids)
    query = f"SELECT session_id, min(first_batch) FROM internal.sessions WHERE {condition}"
    return dict(db.execute(f"{query} GROUP BY session_id").fetchall())


def insert_events(
    db: Connection, events: list[Event], batch: int, derivation_version: int
) -> list[Event]:
    """Store the events that are not there yet, with their sessions, and return those events.

    A new session gets `derivation_version`. Pass 0 unless this batch goes on to derive it.
    """
    names = {event.session_id for event in events}
    if known := first_batches(db, names):
        ids = (event.id for event in events if event.session_id in known)
        query = (
            f"SELECT session_id, id FROM internal.events WHERE batch >= {min(known.values())} "
            f"AND {is_one_of('session_id', known)} AND {is_one_of('id', ids)}"
        )
        stored = set(db.execute(query).fetchall())
        events = [event for event in events if (event.session_id, event.id) not in stored]
    insert_rows(db, "events", list(map(vars, events)), batch=batch)
    sessions = [{"session_id": name} for name in sorted(names - known.keys())]
    insert_rows(db, "sessions", sessions, first_batch=batch, derivation_version=derivation_version)
    if events:
        db.execute(shipped_sql("derive/relate_sessions"), [batch])
    return events


def stored_events(db: Connection, condition: str, texts: LongTexts) -> list[Event]:
    """Return the events that meet `condition`, with their commands kept by `texts`."""
    events = []
    for row in stream(db, f"SELECT {_COLUMNS} FROM internal.events WHERE {condition}"):
        event = Event({k: v for k, v in zip(FIELDS, row, strict=True) if v is not None})
        event.command = event.command and texts.keep(event.command)
        events.append(event)
    return events


def related_groups(db: Connection, session_ids: Iterable[str]) -> list[list[str]]:
    """Return the groups of related sessions to which these belong."""
    related = defaultdict(set)
    for one, other in db.execute("SELECT one, other FROM internal.related_sessions").fetchall():
        related[one].add(other)
        related[other].add(one)
    groups, grouped = [], set()
    for name in sorted(session_ids):
        if name not in grouped:
            group, pending = {name}, [name]
            while pending:
                found = related[pending.pop()] - group
                group |= found
                pending += found
            groups.append(sorted(group))
            grouped |= group
    return groups
