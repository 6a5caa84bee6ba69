"""The shipped SQL, and rows into and out of DuckDB."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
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


# DuckDB takes many times the size of a text to read it.
_MAX_TEXT_BYTES = 3 << 20
_ROWS_AT_ONCE = 64

_ENCODER = msgspec.json.Encoder()

_types: dict[str, dict[str, str]] = {}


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


def stream(db: Connection, query: str) -> Iterator[tuple[Any, ...]]:
    """Yield a query's rows without holding them all. Run no other query meanwhile."""
    result = db.execute(query)
    while rows := result.fetchmany(_ROWS_AT_ONCE):
        yield from rows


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
    lines = _ENCODER.encode_lines(rows)
    db.execute(f"CREATE OR REPLACE TEMP TABLE {table} AS {_json_lines(types)}", [lines])


def _json_lines(types: Mapping[str, str]) -> str:
    """Return a query of the rows in its one parameter, which is bytes.

    One text of JSON lines goes in hundreds of times faster than rows bound one by one.
    """
    return (
        f"SELECT unnest(from_json(line, '{msgspec.json.encode(types).decode()}')) "
        "FROM (SELECT unnest(string_split(decode(?), chr(10))) AS line) WHERE line <> ''"
    )


def types_of(db: Connection, table: str) -> dict[str, str]:
    """Return a table's column types, which are the same in every database that is written."""
    if table not in _types:
        _types[table] = column_types(db, f"internal.{table}")
    return _types[table]


def insert_rows(
    db: Connection,
    table: str,
    rows: Sequence[Any],
    *,
    encoder: msgspec.json.Encoder = _ENCODER,
    **constants: int,
) -> None:
    """Add dicts or structs to a table of the schema `internal`, each with the same `constants`.

    A field that is not a column is ignored. A TIMESTAMP is given in microseconds since 1970.
    """
    if not rows:
        return
    is_struct = isinstance(rows[0], msgspec.Struct)
    given = rows[0].__struct_fields__ if is_struct else set().union(*rows)
    types = {name: kind for name, kind in types_of(db, table).items() if name in given}
    shape = {name: "BIGINT" if kind == "TIMESTAMP" else kind for name, kind in types.items()}
    values = [f'make_timestamp("{n}")' if k == "TIMESTAMP" else f'"{n}"' for n, k in types.items()]
    names = ", ".join(f'"{name}"' for name in (*types, *constants))
    query = (
        f"INSERT INTO internal.{table} ({names}) "
        f"SELECT {', '.join([*values, *map(str, constants.values())])} FROM ({_json_lines(shape)})"
    )
    text = bytearray()
    for first in range(0, len(rows), _ROWS_AT_ONCE):
        end = first + _ROWS_AT_ONCE
        text += encoder.encode_lines(rows[first:end])
        if len(text) > _MAX_TEXT_BYTES or end >= len(rows):
            db.execute(query, [text])
            text.clear()


def is_one_of(column: str, texts: Iterable[str]) -> str:
    """Return the SQL condition that `column` is one of `texts`."""
    # DuckDB plans a subquery faster than a list of values, and a scan skips more with it.
    listed = literal(msgspec.json.encode(list(texts)).decode())
    return f"""{column} IN (SELECT unnest(from_json({listed}, '["VARCHAR"]')))"""
