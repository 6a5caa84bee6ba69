"""Derive sessions whole from their events, and write the rows that have changed.

The result depends on which events there are, never on their order or on what was derived before.
"""

from collections import defaultdict
from collections.abc import Iterable
from itertools import chain
from zlib import crc32

from msgspec import Struct

from harnez.advice.recall import EVERY_PROJECT, mark_recall_stale, projects_affected
from harnez.calls.call import Call
from harnez.calls.event import Event
from harnez.calls.long_texts import LongTexts, encoder
from harnez.core.grouping import grouped
from harnez.core.versions import DERIVATION_VERSION
from harnez.ingest.derive.calls import derive_calls
from harnez.ingest.derive.prices import Prices
from harnez.ingest.derive.projects import place_folders
from harnez.store.events import first_batches, related_groups, stored_events
from harnez.store.signature_ids import set_former_signatures
from harnez.store.sql import Connection, Row, insert_rows, is_one_of, scalar, shipped_sql


def derive(
    db: Connection, session_ids: Iterable[str], batch: int, new: Iterable[Event] = ()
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
        by_session = grouped(events, lambda event: event.session_id)
        calls, ratings = [], []
        for group in groups:
            of_group = [event for name in group for event in by_session[name]]
            its_calls, its_ratings = derive_calls(of_group, places, prices)
            calls += its_calls
            ratings += its_ratings
        set_former_signatures(db, calls)
        of_sessions = f"revision >= {since} AND {is_one_of('session_id', earlier)}"
        if ratings:  # Before the calls, since a failure's row has its rating's summary.
            _save_ratings(db, ratings, of_sessions, batch)
        _save_calls(db, calls, of_sessions, batch)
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


def _delete_superseded(db: Connection, events: list[Event], since: int) -> list[Event]:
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
    if superseded:
        sessions = is_one_of("session_id", {event.session_id for event in superseded})
        ids = is_one_of("id", (event.id for event in superseded))
        db.execute(f"DELETE FROM internal.events WHERE batch >= {since} AND {sessions} AND {ids}")
    gone = set(map(id, superseded))
    return [event for event in events if id(event) not in gone]


class _Stored(Struct, gc=False):
    row_id: int
    carried_tokens: int | None


def _save_ratings(db: Connection, ratings: list[Row], of_sessions: str, batch: int) -> None:
    stale = _stored_rows(db, "ratings", of_sessions)
    for row in ratings:
        row["row_hash"] = crc32(encoder.encode(row))
    new = [row for row in ratings if stale.pop((row["id"], row["row_hash"]), None) is None]
    if stale:
        db.execute(f"DELETE FROM internal.ratings WHERE {_with_row_ids(stale.values())}")
    insert_rows(db, "ratings", new, revision=batch)


def _save_calls(db: Connection, calls: list[Call], of_sessions: str, batch: int) -> None:
    stale = _stored_rows(db, "calls", of_sessions, "carried_tokens")
    new, carried = [], {}
    for call in calls:
        # Each request adds to what all earlier calls have carried, which does not make them new.
        tokens, call.carried_tokens = call.carried_tokens, None
        call.row_hash = crc32(encoder.encode(call)) ^ (tokens is not None)
        call.carried_tokens = tokens
        if (stored := stale.pop((call.id, call.row_hash), None)) is None:
            new.append(call)
        elif stored.carried_tokens != tokens:
            carried[stored.row_id] = tokens
    if carried:
        db.execute(
            "UPDATE internal.calls SET carried_tokens = changed.amount FROM (SELECT "
            f"unnest('{list(carried)}'::BIGINT[]) AS row_id, "
            f"unnest('{list(carried.values())}'::BIGINT[]) AS amount) AS changed "
            f"WHERE rowid BETWEEN {min(carried)} AND {max(carried)} AND rowid = changed.row_id"
        )
    projects = projects_affected(db, new)
    if stale:
        db.execute(f"DELETE FROM internal.calls WHERE {_with_row_ids(stale.values())}")
        ids = is_one_of("id", (call_id for call_id, _ in stale))
        gone = f"DELETE FROM internal.failures WHERE {of_sessions} AND {ids} RETURNING project_id"
        projects.update(project_id for (project_id,) in db.execute(gone).fetchall())
    insert_rows(db, "calls", new, encoder=encoder, revision=batch)
    if failures := [call.id for call in new if call.signature]:
        db.execute(shipped_sql("derive/save_failures"), [batch, encoder.encode(failures).decode()])
    mark_recall_stale(db, set(filter(None, projects)))


def _stored_rows(
    db: Connection, table: str, condition: str, carried: str = "NULL"
) -> dict[tuple[str, int], _Stored]:
    """Return the stored rows by their id and hash."""
    query = f"SELECT id, row_hash, rowid, {carried} FROM internal.{table} WHERE {condition}"
    return {row[:2]: _Stored(*row[2:]) for row in db.execute(query).fetchall()}


def _with_row_ids(rows: Iterable[_Stored]) -> str:
    row_ids = [row.row_id for row in rows]
    listed = f"SELECT unnest('{row_ids}'::BIGINT[])"
    return f"rowid BETWEEN {min(row_ids)} AND {max(row_ids)} AND rowid IN ({listed})"
