"""Know which sessions are derived together: a fork and its parent, a rating and its call."""

from collections import defaultdict
from collections.abc import Iterable

from harnez.journal.event import Event
from harnez.store.sql import Connection
from harnez.store.tables import insert_rows, is_one_of


def related_groups(db: Connection, names: Iterable[str], new: list[Event]) -> list[list[str]]:
    """Note what the `new` events relate, and return the group of each session, sorted."""
    pairs = set(db.execute("SELECT one, other FROM internal.related_sessions").fetchall())
    if more := {pair for pair in _pairs(db, new) if pair[0] != pair[1]} - pairs:
        insert_rows(db, "related_sessions", [{"one": one, "other": other} for one, other in more])
    related = defaultdict(set)
    for one, other in pairs | more:
        related[one].add(other)
        related[other].add(one)
    groups, left = [], set(names)
    while left:
        group = {min(left)}
        pending = list(group)
        while pending:
            found = related[pending.pop()] - group
            group |= found
            pending += found
        groups.append(sorted(group))
        left -= group
    return groups


def _pairs(db: Connection, events: list[Event]) -> set[tuple[str, str]]:
    origins, targets, refs = (_sessions_by(events, name) for name in ("origin", "target", "ref"))
    pairs = {(e["session_id"], own) for e in events if (own := e.get("host_session"))}
    for ours, theirs in (
        (origins, _stored(db, "events", "origin", origins)),
        ({key: names for key, names in origins.items() if len(names) > 1}, origins),
        (targets, _stored(db, "events", "ref", targets)),
        (targets, refs),
        (_stored(db, "ratings", "target", refs), refs),
    ):
        for key in ours.keys() & theirs.keys():
            pairs.update((one, other) for one in ours[key] for other in theirs[key])
    return pairs


def _sessions_by(events: list[Event], name: str) -> dict[object, set[str]]:
    sessions = defaultdict(set)
    for event in events:
        if name in event:
            sessions[event.get(name)].add(event["session_id"])
    return sessions


def _stored(
    db: Connection, table: str, column: str, values: dict[object, set[str]]
) -> dict[object, set[str]]:
    """This reads a whole column, so it runs only when it can find something."""
    sessions: dict[object, set[str]] = defaultdict(set)
    if values:
        query = f"SELECT {column}, session_id FROM internal.{table} WHERE "
        for value, name in db.execute(query + is_one_of(column, map(str, values))).fetchall():
            sessions[value].add(name)
    return sessions
