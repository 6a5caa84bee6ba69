"""Write rows straight into the tables of the schema `internal`."""

from collections.abc import Collection, Iterable, Mapping, Sequence

import msgspec

from harnez.store.sql import Connection, column_types, json_lines

# A text of more rows only takes more memory.
_MAX_ROWS_AT_ONCE = 4096
_MAX_VALUES_LISTED = 20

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
    **constants: int,
) -> None:
    """Fields that are no column are ignored. A TIMESTAMP is given in microseconds since 1970."""
    for first in range(0, len(rows), _MAX_ROWS_AT_ONCE):
        part = rows[first : first + _MAX_ROWS_AT_ONCE]
        given = _names_in(part)
        types = {name: kind for name, kind in types_of(db, table).items() if name in given}
        shape = {name: "BIGINT" if kind == "TIMESTAMP" else kind for name, kind in types.items()}
        values = [
            f'make_timestamp("{name}")' if kind == "TIMESTAMP" else f'"{name}"'
            for name, kind in types.items()
        ]
        names = ", ".join(f'"{name}"' for name in (*types, *constants))
        db.execute(
            f"INSERT INTO internal.{table} ({names}) "
            f"SELECT {', '.join([*values, *map(str, constants.values())])} "
            f"FROM ({json_lines(shape)})",
            [msgspec.json.Encoder().encode_lines(part).decode()],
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


def literal(text: str) -> str:
    return "'" + text.replace("'", "''").replace("\0", "' || chr(0) || '") + "'"
