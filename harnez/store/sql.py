"""The shipped SQL, and rows into and out of DuckDB."""

from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Any

import duckdb
import msgspec

from harnez.core import paths

Connection = duckdb.DuckDBPyConnection
Row = dict[str, Any]
Table = tuple[list[str], list[Row]]
"""The names of the columns, and the rows."""
Parameters = Sequence[object] | Mapping[str, object]

FOLDER = Path(paths.shipped("sql"))


@cache
def shipped_sql(name: str) -> str:
    """Return `sql/<name>.sql`."""
    return (FOLDER / f"{name}.sql").read_text(encoding="utf-8")


def storable(value: object) -> object:
    """Make a value's text fit for DuckDB.

    It takes only UTF-8, and an argument of a command may be any bytes.
    """
    if isinstance(value, Mapping):
        return {name: storable(item) for name, item in value.items()}
    if isinstance(value, list | tuple):
        return [storable(item) for item in value]
    return value.encode(errors="replace").decode() if isinstance(value, str) else value


def select(db: Connection, query: str, parameters: Parameters = ()) -> list[Row]:
    return select_table(db, query, parameters)[1]


def select_table(db: Connection, query: str, parameters: Parameters = ()) -> Table:
    result = db.execute(query, storable(parameters))
    names: list[str] = []
    for name, *_ in result.description or ():
        while name in names:
            name += "_"
        names.append(name)
    return names, [dict(zip(names, row, strict=True)) for row in result.fetchall()]


def scalar(db: Connection, query: str, parameters: Parameters = ()) -> Any:
    row = db.execute(query, storable(parameters)).fetchone()
    return row[0] if row else None


def literal(text: str) -> str:
    return "'" + text.replace("'", "''").replace("\0", "' || chr(0) || '") + "'"


def limit_clause(limit: int) -> str:
    """Return a LIMIT clause, or nothing for a limit of 0."""
    return f"LIMIT {int(limit)}" if limit else ""


def column_types(db: Connection, table: str) -> dict[str, str]:
    description = db.execute(f"FROM {table} LIMIT 0").description
    return {name: str(kind) for name, kind, *_ in description}


def put_rows(
    db: Connection, table: str, types: Mapping[str, str], rows: Sequence[Mapping[str, object]]
) -> None:
    """Make a temporary table of `rows`. A value that does not fit its type becomes NULL."""
    lines = msgspec.json.Encoder().encode_lines(rows)
    db.execute(f"CREATE OR REPLACE TEMP TABLE {table} AS {json_lines(types)}", [lines])


def json_lines(types: Mapping[str, str]) -> str:
    """Return a query of the rows in its one parameter, which is bytes.

    One text of JSON lines goes in hundreds of times faster than rows bound one by one.
    """
    return (
        f"SELECT unnest(from_json(line, '{msgspec.json.encode(types).decode()}')) "
        "FROM (SELECT unnest(string_split(decode(?), chr(10))) AS line) WHERE line <> ''"
    )
