"""Take the content out of a database, whatever tables it has."""

from collections.abc import Mapping
from typing import Any

from harnez.store.sql import Connection, literal, scalar
from harnez.store.tables import is_one_of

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


def event_ranges(db: Connection) -> list[range]:
    """Split the events into batches for `events_in`."""
    end = scalar(db, "SELECT coalesce(max(rowid) + 1, 0) FROM internal.events")
    return [range(start, start + _BATCH_EVENTS) for start in range(0, end, _BATCH_EVENTS)]


def events_in(db: Connection, rows: range, condition: str = "true") -> list[dict[str, Any]]:
    """Return the events of a batch that meet `condition`, each without its empty fields."""
    result = db.execute(f"FROM internal.events WHERE {_in_batch(rows)} AND {condition}")
    names = [column[0] for column in result.description]
    return [
        {name: value for name, value in zip(names, row, strict=True) if value is not None}
        for row in result.fetchall()
    ]


def events_missing_in(db: Connection, source: Connection, rows: range) -> str:
    """Return the condition for those events of a batch of `source` that `db` does not have."""
    key = "session_id || ' ' || id"
    keys = source.execute(f"SELECT {key} FROM internal.events WHERE {_in_batch(rows)}").fetchall()
    wanted = is_one_of(key, (each for (each,) in keys))
    present = db.execute(f"SELECT {key} FROM internal.events WHERE {wanted}").fetchall()
    return f"NOT {is_one_of(key, (each for (each,) in present))}"


def _in_batch(rows: range) -> str:
    return f"rowid >= {rows.start} AND rowid < {rows.stop}"
