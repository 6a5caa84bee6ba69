"""Derive sessions whole from their events, and save the rows.

The result depends on which events there are, never on their order or on what was derived before.
"""

from collections import defaultdict
from collections.abc import Iterable
from itertools import chain

from harnez.advice.recall import EVERY_PROJECT, mark_recall_stale
from harnez.calls.long_texts import LongTexts
from harnez.calls.stored_event import StoredEvent
from harnez.core.versions import DERIVATION_VERSION
from harnez.ingest.derive.calls import derive_calls
from harnez.ingest.derive.prices import Prices
from harnez.ingest.derive.projects import place_folders
from harnez.ingest.derive.save import save
from harnez.store.events import first_batches, insert_events, related_groups, stored_events
from harnez.store.signature_ids import set_former_signatures
from harnez.store.sql import Connection, literal, scalar
from harnez.store.tables import is_one_of


def add_events(db: Connection, events: list[StoredEvent], batch: int) -> None:
    """Store the events that are new, and bring their sessions' rows up to date."""
    if new := insert_events(db, events, batch, DERIVATION_VERSION):
        derive(db, {event.session_id for event in new}, batch, new)


def derive(
    db: Connection, session_ids: Iterable[str], batch: int, new: Iterable[StoredEvent] = ()
) -> None:
    """Bring the rows of some sessions, and of those related to them, up to date.

    `new` are the events that this batch has stored, which need not be read back. Call
    `refresh_recall` after the commit.
    """
    groups = related_groups(db, session_ids)
    names = set(chain(*groups))
    earlier = {name: first for name, first in first_batches(db, names).items() if first < batch}
    since = min(earlier.values(), default=batch)
    with LongTexts() as texts:
        events = list(new)
        if earlier:
            condition = (
                f"batch >= {since} AND batch < {batch} AND {is_one_of('session_id', earlier)}"
            )
            events += stored_events(db, condition, texts)
        events = _delete_superseded(db, events, since)
        places, moved = place_folders(db, events)
        prices = Prices(db)
        by_session = _by_session(events)
        calls, ratings = [], []
        for group in groups:
            of_group = [event for name in group for event in by_session[name]]
            derived = derive_calls(of_group, places, prices)
            calls += derived.calls
            ratings += derived.ratings
        set_former_signatures(db, calls)
        save(db, calls, ratings, earlier, batch)
    if earlier:
        _mark_current(db, earlier)
    if left := set(moved) - names:
        derive(db, left, batch)


def _mark_current(db: Connection, session_ids: Iterable[str]) -> None:
    outdated = f"derivation_version <> {DERIVATION_VERSION}"
    update = (
        f"UPDATE internal.sessions SET derivation_version = {DERIVATION_VERSION} "
        f"WHERE {outdated} AND {is_one_of('session_id', session_ids)}"
    )
    if scalar(db, update):  # No project had a recall file while a session was outdated.
        mark_recall_stale(db, {EVERY_PROJECT})


def _by_session(events: Iterable[StoredEvent]) -> dict[str, list[StoredEvent]]:
    by_session = defaultdict(list)
    for event in events:
        by_session[event.session_id].append(event)
    return by_session


def _delete_superseded(db: Connection, events: list[StoredEvent], since: int) -> list[StoredEvent]:
    """Delete what an earlier adapter made of a call of which a later one has read as much.

    Returns the other events.
    """
    read = [event for event in events if event.source == "transcript"]
    if len({event.adapter_version for event in read}) < 2:
        return events
    latest: dict[tuple[str | None, bool], int] = defaultdict(int)
    for event in read:
        for has_ended in {False, bool(event.status)}:
            key = event.ref, has_ended
            latest[key] = max(latest[key], event.adapter_version or 1)
    superseded = [e for e in read if (e.adapter_version or 1) < latest[e.ref, bool(e.status)]]
    for session_id, of_session in _by_session(superseded).items():
        db.execute(
            f"DELETE FROM internal.events WHERE batch >= {since} AND session_id = "
            f"{literal(session_id)} AND {is_one_of('id', (event.id for event in of_session))}"
        )
    gone = set(map(id, superseded))
    return [event for event in events if id(event) not in gone]
