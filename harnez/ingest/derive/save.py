"""Write the rows that derivation has changed, and no others."""

from collections.abc import Iterable
from zlib import crc32

from msgspec import Struct

from harnez.advice.recall import mark_recall_stale, projects_affected
from harnez.calls.call import Call
from harnez.calls.long_texts import encoder
from harnez.store.sql import Connection, Row, shipped_sql
from harnez.store.tables import insert_rows, is_one_of


class _Stored(Struct, gc=False):
    row_id: int
    carried_tokens: int | None


def save(
    db: Connection, calls: list[Call], ratings: list[Row], earlier: dict[str, int], batch: int
) -> None:
    """Make these the rows of their sessions.

    `earlier` has the first batch of each session that may have rows already.
    """
    since = min(earlier.values(), default=batch)
    of_sessions = f"revision >= {since} AND {is_one_of('session_id', earlier)}"
    if ratings:  # Before the calls, since a failure's row has its rating's summary.
        _save_ratings(db, ratings, of_sessions, batch)
    _save_calls(db, calls, of_sessions, batch)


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
    projects = projects_affected(new)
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
