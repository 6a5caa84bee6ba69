"""Take the content out of a database, whatever tables it has."""

from collections.abc import Mapping
from typing import Any

from harnez.store.sql import Connection, column_types, is_one_of, literal, scalar, stream

_BATCH_EVENTS = 30_720  # A quarter of a row group, so that one bad block spoils no other's batch.


def tables_of(db: Connection) -> dict[str, list[str]]:
    """Return each table's name, fit for a query, with its columns."""
    rows = db.execute(
        "SELECT schema_name, table_name, list(column_name) FROM duckdb_columns() "
        "SEMI JOIN duckdb_tables() USING (database_name, schema_name, table_name) "
        "WHERE database_name = current_database() GROUP BY ALL ORDER BY ALL"
    ).fetchall()
    return {f"{_quoted(schema)}.{_quoted(table)}": columns for schema, table, columns in rows}


def _quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def copy_database(db: Connection, path: str, conditions: Mapping[str, str] = {}) -> None:
    """Write a new file of the rows that meet their table's condition; by default, of all rows.

    A deleted row stays among the bytes of its file, but never reaches a copy.
    """
    source = scalar(db, "SELECT current_database()")
    db.execute(f"ATTACH {literal(path)} AS copy (READ_WRITE, TYPE duckdb)")
    db.execute(f"COPY FROM DATABASE {_quoted(source)} TO copy (SCHEMA)")
    for table in tables_of(db):
        db.execute(f"INSERT INTO copy.{table} FROM {table} WHERE {conditions.get(table, 'true')}")
    db.execute("CHECKPOINT copy; DETACH copy")


def batches_by_position(db: Connection) -> list[str]:
    """Split the events into batches as they lie in the file, and return the condition for each."""
    end = scalar(db, "SELECT coalesce(max(rowid) + 1, 0) FROM internal.events")
    starts = range(0, end, _BATCH_EVENTS)
    return [f"rowid >= {start} AND rowid < {start + _BATCH_EVENTS}" for start in starts]


def batches_by_session(db: Connection) -> list[str]:
    """Split the events into batches of whole sessions, so that each is derived once."""
    batches = db.execute(f"""
        SELECT list(session_id) FROM (
            SELECT session_id, sum(count(*)) OVER (ORDER BY min(rowid)) // {_BATCH_EVENTS} AS batch
            FROM internal.events GROUP BY session_id
        )
        GROUP BY batch ORDER BY batch
    """).fetchall()
    return [is_one_of("session_id", names) for (names,) in batches]


def events_in(db: Connection, condition: str) -> list[dict[str, Any]]:
    """Return the events that meet `condition`, each without its empty fields."""
    names = list(column_types(db, "internal.events"))
    return [
        {name: value for name, value in zip(names, row, strict=True) if value is not None}
        for row in stream(db, f"FROM internal.events WHERE {condition}")
    ]


def missing_from(db: Connection, condition: str) -> str:
    """Narrow a condition on another database's events to those that `db` does not have."""
    key = "session_id || ' ' || id"
    present = db.execute(f"SELECT {key} FROM internal.events WHERE {condition}").fetchall()
    return f"{condition} AND NOT {is_one_of(key, (each for (each,) in present))}"
