"""Read stored events, and make new ones look as they will once they are stored.

In derivation no field of an event is None: it has a value of its column's type, or is absent.
"""

from collections.abc import Iterable
from contextlib import suppress
from functools import cache
from typing import Annotated, Any, TypedDict, cast

import msgspec

from harnez.journal.event import Event
from harnez.store.sql import Connection, Row
from harnez.store.tables import types_of

_PYTHON_TYPES = {
    "VARCHAR": str,
    "BOOLEAN": bool,
    "DOUBLE": float,
    "INTEGER": Annotated[int, msgspec.Meta(ge=-(1 << 31), lt=1 << 31)],
    "BIGINT": Annotated[int, msgspec.Meta(gt=-(1 << 63), le=(1 << 63) - 1)],
}
_ROWS_AT_ONCE = 256


def stored_events(db: Connection, condition: str) -> list[Event]:
    """Each also has its `batch`."""
    result = db.execute(f"FROM internal.events WHERE {condition}")
    names = [name for name, *_ in result.description]
    events: list[Any] = []
    while rows := result.fetchmany(_ROWS_AT_ONCE):
        events += [
            {name: value for name, value in zip(names, row, strict=True) if value is not None}
            for row in rows
        ]
    return events


def as_stored(db: Connection, events: Iterable[Event]) -> list[Event]:
    """A value that does not fit its column is left out."""
    columns = tuple(item for item in types_of(db, "events").items() if item[0] != "batch")
    rows = [{name: value for name, value in e.items() if value is not None} for e in events]
    try:
        return cast(list[Event], msgspec.convert(rows, _list_type(columns)))
    except msgspec.ValidationError:
        return [cast(Event, _fitted(row, dict(columns))) for row in rows]


@cache
def _list_type(columns: tuple[tuple[str, str], ...]) -> Any:
    fields = {name: _PYTHON_TYPES[kind] for name, kind in columns}
    return list[TypedDict("Stored", fields, total=False)]  # type: ignore[misc,operator]


def _fitted(row: Row, columns: dict[str, str]) -> Row:
    fitted: Row = {}
    for name in row.keys() & columns.keys():
        value = row[name]
        if columns[name] == "VARCHAR":
            fitted[name] = value if isinstance(value, str) else msgspec.json.encode(value).decode()
        else:
            with suppress(msgspec.ValidationError):
                fitted[name] = msgspec.convert(value, _PYTHON_TYPES[columns[name]], strict=False)
    return fitted


def span_of(event: Event | Row) -> tuple[int, int]:
    """Return the earliest and the latest time that an event speaks of."""
    at = event["ts"]
    times = (at, event.get("started_at") or at, event.get("ended_at") or at)
    return min(times), max(times)
