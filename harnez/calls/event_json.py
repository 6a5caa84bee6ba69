"""Make events of JSON and other outside data, with only the values that their columns take."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Annotated, Any, NotRequired, TypedDict, cast, get_type_hints

import msgspec
from msgspec import Meta

from harnez.calls.event import LATEST_TIME, Event

_RANGES = {
    "Time": Annotated[int, Meta(ge=0, lt=LATEST_TIME)],
    "Integer": Annotated[int, Meta(ge=-(1 << 31), lt=1 << 31)],
    "BigInteger": Annotated[int, Meta(gt=-(1 << 63), le=(1 << 63) - 1)],
}
FIELDS = get_type_hints(Event, localns=_RANGES, include_extras=True)
"""The type of each field of an event."""

_optional = {name: NotRequired[kind] for name, kind in FIELDS.items() if hasattr(Event, name)}
_LINE = FIELDS | _optional | {"v": NotRequired[int]}
_Fields = cast(type[dict[str, Any]], TypedDict("_Fields", _LINE))  # type: ignore[operator]
_decode = msgspec.json.Decoder(_Fields).decode


def decode_event(line: bytes) -> Event:
    """Read a journal line, with its format in `v`. Raises ValueError if a value does not fit."""
    return Event(_decode(line))


def as_event(fields: Mapping[str, object]) -> Event:
    """Make an event, leaving out values that do not fit. Raises ValueError if one is needed."""
    try:
        return Event(msgspec.convert(fields, _Fields))
    except msgspec.ValidationError:
        values: dict[str, object] = {}
    for name, kind in FIELDS.items():
        value = fields.get(name)
        if kind == str | None and not isinstance(value, str | None):
            value = msgspec.json.encode(value).decode()
        with suppress(msgspec.ValidationError):
            values[name] = msgspec.convert(value, kind, strict=name not in _optional)
    return Event(msgspec.convert(values, _Fields))
