"""Write rows straight into the tables of the schema `internal`."""

from collections.abc import Collection, Iterable, Mapping, Sequence

import msgspec

from harnez.store.sql import Connection, Row, column_types, json_lines, literal

# DuckDB takes many times the size of a text to read it.
_MAX_TEXT_BYTES = 3 << 20
_ROWS_ENCODED_AT_ONCE = 64
_MAX_ROWS_BOUND = 3
_MAX_VALUES_LISTED = 20

_ENCODER = msgspec.json.Encoder()

_types: dict[str, dict[str, str]] = {}


def types_of(db: Connection, table: str) -> dict[str, str]:
    """Only a database of this harnez's format is written, so the answer holds for all."""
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
    """Fields that are no column are ignored. A TIMESTAMP is given in microseconds since 1970."""
    if 0 < len(rows) <= _MAX_ROWS_BOUND:
        plain = msgspec.to_builtins(rows, enc_hook=encoder.enc_hook)
        _insert_few(db, table, [row | constants for row in plain])
        return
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


def _insert_few(db: Connection, table: str, rows: list[Row]) -> None:
    """This takes half the planning."""
    given = {name for row in rows for name, value in row.items() if value is not None}
    types = {name: kind for name, kind in types_of(db, table).items() if name in given}
    slots = ", ".join("make_timestamp(?)" if k == "TIMESTAMP" else "?" for k in types.values())
    names = ", ".join(f'"{name}"' for name in types)
    db.execute(
        f"INSERT INTO internal.{table} ({names}) VALUES {', '.join([f'({slots})'] * len(rows))}",
        [row.get(name) for row in rows for name in types],
    )


def _names_in(rows: Sequence[Mapping[str, object]] | Sequence[msgspec.Struct]) -> Collection[str]:
    if isinstance(rows[0], msgspec.Struct):
        return rows[0].__struct_fields__
    return set().union(*rows)


def is_one_of(column: str, texts: Iterable[str]) -> str:
    """Return a condition with the values written out, which lets a scan skip most of a table."""
    texts = list(texts)
    if len(texts) > _MAX_VALUES_LISTED:  # The planner takes long over each value of a list.
        listed = literal(msgspec.json.encode(texts).decode())
        return f"""{column} IN (SELECT unnest(from_json({listed}, '["VARCHAR"]')))"""
    return f"{column} IN ({', '.join(map(literal, texts))})" if texts else "false"
