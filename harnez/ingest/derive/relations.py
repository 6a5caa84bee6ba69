"""Know which sessions are derived together: a fork and its parent, a rating and its call."""

from collections import defaultdict
from collections.abc import Iterable
from operator import attrgetter

from harnez.ingest.derive.events import StoredEvent
from harnez.store.sql import Connection, literal
from harnez.store.tables import insert_rows, is_one_of

_Sessions = dict[str, set[str]]
"""By a value that their events have."""


def related_groups(db: Connection, names: Iterable[str], new: list[StoredEvent]) -> list[list[str]]:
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


def _pairs(db: Connection, events: list[StoredEvent]) -> set[tuple[str, str]]:
    origins, targets = _sessions_by(events, "origin"), _sessions_by(events, "target")
    # Few ratings name a call that has not come yet.
    waiting = _stored(db, "ratings", "target", "call_id IS NULL AND target IS NOT NULL")
    refs = _sessions_by([e for e in events if e.ref in targets or e.ref in waiting], "ref")
    pairs = {(e.session_id, e.host_session) for e in events if e.host_session}
    for ours, theirs in (
        (origins, _stored_events(db, "origin", origins)),
        ({key: names for key, names in origins.items() if len(names) > 1}, origins),
        (targets, _stored_events(db, "ref", targets)),
        (targets, refs),
        (waiting, refs),
    ):
        for key in ours.keys() & theirs.keys():
            pairs.update((one, other) for one in ours[key] for other in theirs[key])
    return pairs


def _sessions_by(events: list[StoredEvent], name: str) -> _Sessions:
    sessions: _Sessions = defaultdict(set)
    for event in filter(value_of := attrgetter(name), events):
        sessions[value_of(event)].add(event.session_id)
    return sessions


def _stored_events(db: Connection, column: str, values: _Sessions) -> _Sessions:
    """This reads a whole column, so it runs only when it can find something."""
    if not values:
        return {}
    condition, names = is_one_of(column, values), set().union(*values.values())
    if len(names) == 1:  # Its own events relate it to nothing, and a scan can skip them.
        condition = f"session_id <> {literal(names.pop())} AND {condition}"
    return _stored(db, "events", column, condition)


def _stored(db: Connection, table: str, column: str, condition: str) -> _Sessions:
    sessions: _Sessions = defaultdict(set)
    query = f"SELECT {column}, session_id FROM internal.{table} WHERE {condition}"
    for value, name in db.execute(query).fetchall():
        sessions[value].add(name)
    return sessions
