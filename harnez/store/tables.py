"""Write rows straight into the tables of the schema `internal`."""

from collections.abc import Collection, Iterable, Mapping, Sequence

import msgspec

from harnez.store.sql import Connection, column_types, json_lines, literal

# DuckDB takes many times the size of a text to read it.
_MAX_TEXT_BYTES = 3 << 20
_ROWS_ENCODED_AT_ONCE = 64

_ENCODER = msgspec.json.Encoder()

_types: dict[str, dict[str, str]] = {}


def types_of(db: Connection, table: str) -> dict[str, str]:
    """Return a table's column types, which are the same in every database that is written."""
    if table not in _types:
        _types[table] = column_types(db, f"internal.{table}")
    return _types[table]


def insert_rows(
    db: Connection,
    table: str,
    rows: Sequence[Mapping[str, object]] | Sequence[msgspec.Struct],
    *,
    encoder: msgspec.json.Encoder = _ENCODER,
    **constants: int,
) -> None:
    """Add `rows` to a table, each with the same `constants`.

    A field that is not a column is ignored. A TIMESTAMP is given in microseconds since 1970.
    """
    if not rows:
        return
    given = _names_in(rows)
    types = {name: kind for name, kind in types_of(db, table).items() if name in given}
    shape = {name: "BIGINT" if kind == "TIMESTAMP" else kind for name, kind in types.items()}
    values = [f'make_timestamp("{n}")' if k == "TIMESTAMP" else f'"{n}"' for n, k in types.items()]
    names = ", ".join(f'"{name}"' for name in (*types, *constants))
    query = (
        f"INSERT INTO internal.{table} ({names}) "
        f"SELECT {', '.join([*values, *map(str, constants.values())])} FROM ({json_lines(shape)})"
    )
    text = bytearray()
    for first in range(0, len(rows), _ROWS_ENCODED_AT_ONCE):
        end = first + _ROWS_ENCODED_AT_ONCE
        text += encoder.encode_lines(rows[first:end])
        if len(text) > _MAX_TEXT_BYTES or end >= len(rows):
            db.execute(query, [text])
            text.clear()


def _names_in(rows: Sequence[Mapping[str, object]] | Sequence[msgspec.Struct]) -> Collection[str]:
    if isinstance(rows[0], msgspec.Struct):
        return rows[0].__struct_fields__
    return set().union(*rows)


def is_one_of(column: str, texts: Iterable[str]) -> str:
    """Return the SQL condition that `column` is one of `texts`."""
    # DuckDB plans a subquery faster than a list of values, and a scan skips more with it.
    listed = literal(msgspec.json.encode(list(texts)).decode())
    return f"""{column} IN (SELECT unnest(from_json({listed}, '["VARCHAR"]')))"""
