"""Write the rows that derivation has changed, and no others."""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass, field
from typing import NamedTuple
from zlib import crc32

from harnez.advice.recall import bears_on_recall
from harnez.calls.call import Call
from harnez.ingest.derive.checkpoints import replace_checkpoints
from harnez.ingest.derive.counts import count_calls
from harnez.ingest.derive.folders import Placements
from harnez.ingest.derive.long_texts import encoder
from harnez.ingest.derive.ratings import Rating
from harnez.ingest.derive.tail import Tail
from harnez.store.sql import Connection, Row, shipped_sql
from harnez.store.tables import insert_rows, is_one_of

_RATING_FIELDS = ("id", "session_id", "agent", "tool", "score", "summary", "target")
# A call's `row_hash` has that of its verdict in the lower half, which is all that a later call
# can change in a settled row.
_HALF = 32
_LOWER_HALF = (1 << _HALF) - 1

_encode = encoder.encode


class _Stored(NamedTuple):
    row_id: int
    row_hash: int
    is_failure: bool
    project_with_fix: str | None


@dataclass
class _Changes:
    calls: list[Call] = field(default_factory=list)
    stale_rows: list[int] = field(default_factory=list)
    stale_failures: list[str] = field(default_factory=list)
    amended: dict[str, Row] = field(default_factory=dict)
    """The new verdicts of settled failures."""
    recall_projects: set[str | None] = field(default_factory=set)


def save(
    db: Connection, tails: list[Tail], known: set[str], places: Placements, batch: int
) -> list[str]:
    """`known` are the sessions that may have rows. Returns the projects whose recall changes."""
    old = [tail for tail in tails if not known.isdisjoint(tail.sessions)]
    stored, changes = _stored_calls(db, old), _Changes()
    recounted, added = [], []
    for tail in tails:
        own = {id_: row for name in tail.sessions for id_, row in stored[name].items()}
        calls, stale = len(changes.calls), len(changes.stale_rows)
        _compare(tail, own, changes)
        # Counts add up. Those of single calls are merged when the next checkpoint is made.
        if tail.cut and not (tail.next_cut or tail.ratings or changes.stale_rows[stale:]):
            added += changes.calls[calls:]
        else:
            recounted.append(tail)
    _save_ratings(db, [tail for tail in tails if tail.ratings], places, batch)
    _save_calls(db, changes, min((tail.since for tail in old), default=batch), batch)
    _save_counts(db, added, recounted, known, places, batch)
    outdated = [t for t in old if t.next_checkpoint or not t.cut]
    new = {tail.sessions[0]: tail.next_checkpoint for tail in tails if tail.next_checkpoint}
    replace_checkpoints(db, [name for tail in outdated for name in tail.sessions], new)
    return sorted(filter(None, changes.recall_projects))


def _rows_of(tails: list[Tail], after_cut: str) -> str:
    """Return a condition. Rows are in order of batches, so `revision` lets a scan skip most."""
    whole = [name for tail in tails if not tail.cut for name in tail.sessions]
    parts = [is_one_of("session_id", whole)] if whole else []
    parts += [
        f"({is_one_of('session_id', tail.sessions)} AND {after_cut.format(cut=tail.cut)})"
        for tail in tails
        if tail.cut
    ]
    return f"revision >= {min(tail.first_batch for tail in tails)} AND ({' OR '.join(parts)})"


def _stored_calls(db: Connection, tails: list[Tail]) -> dict[str, dict[str, _Stored]]:
    stored: dict[str, dict[str, _Stored]] = defaultdict(dict)
    if tails:
        rows = db.execute(
            "SELECT session_id, id, rowid, row_hash, signature IS NOT NULL, "
            "CASE WHEN fix IS NOT NULL THEN project_id END "
            f"FROM internal.calls WHERE {_rows_of(tails, 'decided_at >= {cut}')}"
        ).fetchall()
        for session_id, call_id, *rest in rows:
            stored[session_id][call_id] = _Stored(*rest)
    return stored


def _compare(tail: Tail, stored: dict[str, _Stored], changes: _Changes) -> None:
    verdicts = tail.verdicts
    for call in tail.calls:
        call.decided_at = call.started_at
        call.row_hash = crc32(_encode(call)) << _HALF
        if call.signature:
            columns = verdicts.pop(call.id).columns()
            call.row_hash |= crc32(_encode(columns))
            for name, value in columns.items():
                setattr(call, name, value)
        if (was := stored.get(call.id)) and was.row_hash == call.row_hash:
            del stored[call.id]
        else:
            changes.calls.append(call)
            if bears_on_recall(call):
                changes.recall_projects.add(call.project_id)
    for call_id, verdict in verdicts.items():
        was = stored.pop(call_id, None)
        if was or verdict.decided_at >= tail.cut:
            columns = verdict.columns()
            row_hash = crc32(_encode(columns))
            if not was or was.row_hash & _LOWER_HALF != row_hash:
                changes.amended[call_id] = {**columns, "row_hash": row_hash}
                if verdict.fix or verdict.is_flaky or (was and was.project_with_fix):
                    changes.recall_projects.update(tail.projects)
    changes.stale_rows += [row.row_id for row in stored.values()]
    changes.stale_failures += [call_id for call_id, row in stored.items() if row.is_failure]
    changes.recall_projects.update(row.project_with_fix for row in stored.values())


def _with_row_ids(row_ids: Collection[int]) -> str:
    listed = f"SELECT unnest('{list(row_ids)}'::BIGINT[])"
    return f"rowid BETWEEN {min(row_ids)} AND {max(row_ids)} AND rowid IN ({listed})"


def _save_calls(db: Connection, changes: _Changes, since: int, batch: int) -> None:
    if changes.stale_rows:
        db.execute(f"DELETE FROM internal.calls WHERE {_with_row_ids(changes.stale_rows)}")
    insert_rows(db, "calls", changes.calls, encoder=encoder, revision=batch)
    for call_id, columns in changes.amended.items():
        values = {name: f"${name}" for name in columns}
        values["row_hash"] = f"row_hash - (row_hash & {_LOWER_HALF}) + $row_hash"
        assignments = ", ".join(f"{name} = {value}" for name, value in values.items())
        db.execute(
            f"UPDATE internal.calls SET {assignments}, revision = {batch} "
            f"WHERE revision >= {since} AND {is_one_of('id', [call_id])}",
            columns,
        )
    if stale := [*changes.amended, *changes.stale_failures]:
        condition = f"revision >= {since} AND {is_one_of('id', stale)}"
        db.execute(f"DELETE FROM internal.failures WHERE {condition}")
    if new := [*changes.amended, *(call.id for call in changes.calls if call.signature)]:
        db.execute(shipped_sql("derive/save_failures"), [batch, _encode(new).decode()])


def _rating_row(rating: Rating, places: Placements) -> Row:
    event = rating.event
    place = places.get((event.cwd, event.project_id))
    return {
        **{name: getattr(event, name) for name in _RATING_FIELDS},
        "rated_at": event.ts,
        "project": place.project if place else event.project,
        "project_id": place.project_id if place else event.project_id,
        "ticket": rating.ticket,
        "call_id": rating.call_id,
    }


def _save_ratings(db: Connection, tails: list[Tail], places: Placements, batch: int) -> None:
    if not tails:
        return
    condition = _rows_of(tails, "epoch_us(rated_at) >= {cut}")
    found = db.execute(f"SELECT id, row_hash, rowid FROM internal.ratings WHERE {condition}")
    stored = {(rating_id, row_hash): row_id for rating_id, row_hash, row_id in found.fetchall()}
    new = []
    for rating in (rating for tail in tails for rating in tail.ratings if not rating.is_replaced):
        row = _rating_row(rating, places)
        row["row_hash"] = crc32(_encode(row))
        if stored.pop((row["id"], row["row_hash"]), None) is None:
            new.append(row)
    if stored:
        db.execute(f"DELETE FROM internal.ratings WHERE {_with_row_ids(stored.values())}")
    insert_rows(db, "ratings", new, revision=batch)


def _save_counts(
    db: Connection,
    added: list[Call],
    recounted: list[Tail],
    known: set[str],
    places: Placements,
    batch: int,
) -> None:
    if old := [tail for tail in recounted if not known.isdisjoint(tail.sessions)]:
        db.execute(f"DELETE FROM internal.daily_counts WHERE {_rows_of(old, 'NOT is_settled')}")
    rows = count_calls(added, [], 0)
    for tail in recounted:
        unattached = [_rating_row(r, places) for r in tail.ratings if r.call_id is None]
        rows += count_calls(tail.calls, unattached, tail.next_cut)
    insert_rows(db, "daily_counts", rows, revision=batch)
