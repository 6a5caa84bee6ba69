"""Take the content out of a database, whatever tables it has."""

from collections.abc import Mapping

import msgspec

from harnez.calls.event import Event
from harnez.store.sql import Connection, literal, scalar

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


def events_in(db: Connection, rows: range) -> list[Event]:
    found = db.execute(
        "SELECT to_json(events) FROM internal.events "
        f"WHERE rowid >= {rows.start} AND rowid < {rows.stop}"
    ).fetchall()
    return [msgspec.json.decode(text) for (text,) in found]
