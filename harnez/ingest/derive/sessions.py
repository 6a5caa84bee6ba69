"""Add events to sessions, and derive their calls and ratings.

The result depends on which events there are, never on their order or on what was derived before.
Where a checkpoint allows, only the events since its cut are read.
"""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from operator import attrgetter

from harnez.advice.recall import refresh_recall
from harnez.core.versions import DERIVATION_VERSION
from harnez.ingest.derive.checkpoints import MARGIN, Checkpoint, ReachesBack, load_checkpoints
from harnez.ingest.derive.events import StoredEvent, stored_events
from harnez.ingest.derive.folders import place_folders
from harnez.ingest.derive.long_texts import LongTexts
from harnez.ingest.derive.prices import load_prices
from harnez.ingest.derive.relations import related_groups
from harnez.ingest.derive.save import save
from harnez.ingest.derive.tail import Tail
from harnez.store.schema import read_meta, write_meta
from harnez.store.sql import Connection, literal, scalar
from harnez.store.tables import insert_rows, is_one_of

# A new event with one of these belongs with the stored events that have the same value.
_LINKS = (("ref", "ref"), ("ref", "target"), ("request", "request"), ("origin", "origin"))


@dataclass
class _Group:
    """Sessions that are derived together."""

    past: Checkpoint
    since: int
    """The first batch that has anything of them."""
    arrived: list[StoredEvent]
    is_outdated: bool
    events: list[StoredEvent] = field(default_factory=list)


def begin_batch(db: Connection) -> int:
    """Start a transaction, and return its number."""
    db.begin()
    query = "UPDATE internal.meta SET value = value::BIGINT + 1 WHERE key = 'batch' RETURNING value"
    if number := scalar(db, query):
        return int(number)
    write_meta(db, "batch", 1)
    return 1


def derive(db: Connection, session_ids: Iterable[str]) -> None:
    """Derive sessions whole. Call this inside a batch."""
    _update(db, set(session_ids), [], int(read_meta(db)["batch"]))


def add_events(db: Connection, events: list[StoredEvent], batch: int) -> None:
    """Store those that are new, and bring their sessions' rows up to date."""
    _update(db, {event.session_id for event in events}, events, batch)


def _update(db: Connection, names: set[str], arrived: list[StoredEvent], batch: int) -> None:
    with LongTexts() as texts:
        groups, known = _load_groups(db, related_groups(db, names, arrived), arrived, batch)
        _load_events(db, [g for g in groups if not known.isdisjoint(g.past.sessions)], texts)
        if arrived:
            groups = _store_new_events(db, groups, batch)
        left = _derive_groups(db, groups, known, batch) if groups else None
    if left:
        derive(db, left)


def _derive_groups(db: Connection, groups: list[_Group], known: set[str], batch: int) -> set[str]:
    """Returns the sessions that must now be derived whole."""
    events = [event for group in groups for event in group.events]
    places, moved = place_folders(db, events)
    prices = load_prices(db, _priced_models(events))
    tails, left = [], set(moved)
    for group in groups:
        if group.past.cut and not left.isdisjoint(group.past.sessions):
            continue
        left.difference_update(group.past.sessions)
        try:
            tails.append(Tail(group.past, group.since, group.events, places, prices))
        except ReachesBack:
            left.update(group.past.sessions)
    projects = save(db, tails, known, places, batch)
    refresh_recall(db, None if any(group.is_outdated for group in groups) else projects)
    return left


def _priced_models(events: list[StoredEvent]) -> set[str]:
    counted = {event.ref for event in events if event.request}
    return {model for e in events if (model := e.model) and e.ref in counted}


def _load_groups(
    db: Connection, related: list[list[str]], arrived: list[StoredEvent], batch: int
) -> tuple[list[_Group], set[str]]:
    """Returns the groups, and the sessions that were known before."""
    names = [name for group in related for name in group]
    query = "SELECT session_id, first_batch, derivation_version FROM internal.sessions WHERE "
    rows = db.execute(query + is_one_of("session_id", names)).fetchall()
    first_batches = {name: first_batch for name, first_batch, _ in sorted(rows, reverse=True)}
    outdated = {name for name, _, version in rows if version != DERIVATION_VERSION}
    current = first_batches.keys() - outdated
    usable = [group for group in related if arrived and current.issuperset(group)]
    checkpoints = load_checkpoints(db, usable)
    by_session = _by_session(arrived)
    groups = []
    for sessions in related:
        since = min(first_batches.get(name, batch) for name in sessions)
        new = [event for name in sessions for event in by_session[name]]
        past = checkpoints.get(sessions[0])
        if not past or _reaches_back(db, past, since, new):
            past = Checkpoint(sessions, first_batch=since)
        groups.append(_Group(past, since, new, not outdated.isdisjoint(sessions)))
    if outdated:
        db.execute(
            f"UPDATE internal.sessions SET derivation_version = {DERIVATION_VERSION} "
            f"WHERE {is_one_of('session_id', outdated)}"
        )
    if arrived:
        new_sessions = [{"session_id": name} for name in names if name not in first_batches]
        insert_rows(
            db, "sessions", new_sessions, first_batch=batch, derivation_version=DERIVATION_VERSION
        )
    return groups, set(first_batches)


def _by_session(events: list[StoredEvent]) -> dict[str, list[StoredEvent]]:
    by_session = defaultdict(list)
    for event in events:
        by_session[event.session_id].append(event)
    return by_session


def _reaches_back(db: Connection, past: Checkpoint, since: int, new: list[StoredEvent]) -> bool:
    margin = 0 if past.joins_in_margin is None else MARGIN
    if min(event.span[0] for event in new) < past.cut + margin:
        return True
    links = [
        is_one_of(column, values)
        for name, column in _LINKS
        if (values := set(filter(None, map(attrgetter(name), new))))
    ]
    query = (
        f"SELECT 1 FROM internal.events WHERE batch >= {since} AND ts < {past.cut} "
        f"AND {is_one_of('session_id', past.sessions)} AND ({' OR '.join(links)}) LIMIT 1"
    )
    return bool(links and db.execute(query).fetchall())


def _load_events(db: Connection, groups: list[_Group], texts: LongTexts) -> None:
    whole = [group for group in groups if not group.past.cut]
    for part in [whole, *([group] for group in groups if group.past.cut)]:
        if part:
            names = [name for group in part for name in group.past.sessions]
            first_batch = min(group.past.first_batch for group in part)
            condition = f"batch >= {first_batch} AND ts >= {part[0].past.cut}"
            found = _by_session(
                stored_events(db, f"{condition} AND {is_one_of('session_id', names)}", texts)
            )
            for group in part:
                group.events = [event for name in group.past.sessions for event in found[name]]


def _store_new_events(db: Connection, groups: list[_Group], batch: int) -> list[_Group]:
    """Returns the groups that must be derived."""
    changed, new = [], []
    for group in groups:
        stored = {(event.session_id, event.id) for event in group.events}
        fresh = [e for e in group.arrived if (e.session_id, e.id) not in stored]
        if not fresh and not group.is_outdated:
            continue
        changed.append(group)
        if gone := _superseded([*group.events, *fresh]):
            for session_id, events in _by_session(
                [e for e in group.events if id(e) in gone]
            ).items():
                db.execute(
                    f"DELETE FROM internal.events WHERE batch >= {group.since} AND session_id = "
                    f"{literal(session_id)} AND {is_one_of('id', (e.id for e in events))}"
                )
            group.events = [event for event in group.events if id(event) not in gone]
            fresh = [event for event in fresh if id(event) not in gone]
        group.events += fresh
        new += fresh
    for event in new:
        event.batch = batch
    insert_rows(db, "events", new)
    return changed


def _superseded(events: list[StoredEvent]) -> set[int]:
    """Return what an earlier adapter made of a call of which a later one has read as much."""
    read = [event for event in events if event.source == "transcript"]
    if len({event.adapter_version for event in read}) < 2:
        return set()
    latest: dict[tuple[str | None, bool], int] = defaultdict(int)
    for event in read:
        for has_ended in {False, bool(event.status)}:
            key = event.ref, has_ended
            latest[key] = max(latest[key], event.adapter_version or 1)
    return {
        id(event)
        for event in read
        if (event.adapter_version or 1) < latest[event.ref, bool(event.status)]
    }
