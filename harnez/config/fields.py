"""Declare the config's tables, and check what a file holds against them.

A field's type may be annotated with msgspec's `Meta`, and with functions that take its value and
return it. The text of a function's `ValueError` is shown as the instruction.
"""

import os
import re
from contextlib import suppress
from types import UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin

import msgspec

from harnez.config.document import Table
from harnez.core.durations import parse_duration
from harnez.core.files import is_inside
from harnez.core.text import closest, folded_key, lower_text, quoted

Location = tuple[str, ...]

_SWITCHES = {
    **dict.fromkeys(("true", "t", "yes", "y", "on", "1.0"), True),
    **dict.fromkeys(("false", "f", "no", "n", "off", "0.0"), False),
}
_TYPE_NAMES = {
    bool: "true or false",
    int: "a whole number",
    float: "a number",
    str: "text",
    list: "a list",
    dict: "a table",
}
_DURATION = msgspec.Meta(title="Duration")
_IN_PROJECT = object()


class Section(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    pass


Duration = Annotated[float, _DURATION]
"""Seconds, written as a number or as text such as `10m`."""

ProjectPath = Annotated[str, _IN_PROJECT]
"""A path from the project's root. Only the user's own config may lead outside."""


class Validator:
    """Checks one file. `root` is the project's, and None for the user's own config."""

    def __init__(self, root: str | None) -> None:
        self._root = root
        self.mistakes: list[tuple[Location, str]] = []

    def valid_part(self, value: Any, kind: Any, at: Location = ()) -> Any:
        """Return `value` as `kind` without its bad entries, or None if it is bad as a whole."""
        if get_origin(kind) in (Union, UnionType):
            kind = get_args(kind)[0]  # The other is None, which TOML cannot write.
        base, *annotations = get_args(kind) if get_origin(kind) is Annotated else [kind]
        try:
            if _DURATION in annotations:
                value = _seconds(value)
            value = self._typed(value, base, kind, at)
            if _IN_PROJECT in annotations:
                self._require_in_project(value)
            for check in filter(callable, annotations):
                value = check(value)
        except ValueError as error:
            self.mistakes.append((at, str(error)))
            return None
        return value

    def _typed(self, value: Any, base: Any, kind: Any, at: Location) -> Any:
        origin, arguments = get_origin(base), get_args(base)
        if origin is list:
            if isinstance(value, dict) and arguments[0] in Section.__subclasses__():
                value = [value]  # `[table]` will do for one `[[table]]`.
            items = enumerate(_converted(value, list, list))
            checked = [self.valid_part(item, arguments[0], (*at, str(n))) for n, item in items]
            return [item for item in checked if item is not None]
        if origin is dict:
            entries = {}
            for key, item in _converted(value, dict, dict).items():
                if self.valid_part(key, arguments[0], (*at, key)) is not None:
                    entries[key] = self.valid_part(item, arguments[1], (*at, key))
            return {key: item for key, item in entries.items() if item is not None}
        if origin is Literal:
            if lower_text(value) not in arguments:
                choices = ", ".join(map(str, arguments))
                raise ValueError(f"{quoted(value)} does not fit. Use one of: {choices}")
            return lower_text(value)
        if base in Section.__subclasses__():
            return self._table(value, base, at)
        return _converted(value, base, kind) if base in _TYPE_NAMES else value

    def _table(self, value: Any, section: type[Section], at: Location) -> Table | None:
        if not isinstance(value, dict):
            raise ValueError(f"this must be a table. Put its keys under [{'.'.join(at)}]")
        given = {folded_key(key): item for key, item in value.items()}
        fields = {field.encode_name: field for field in msgspec.structs.fields(section)}
        table, earlier_mistakes = {}, len(self.mistakes)
        for key, field in fields.items():
            if key in given:
                table[key] = self.valid_part(given.pop(key), field.type, (*at, key))
            elif field.required:
                self.mistakes.append(((*at, key), "this key is missing. Add it"))
        for key in given:
            known = ", ".join(closest(key, fields))
            self.mistakes.append(((*at, key), f"there is no such setting. Use one of: {known}"))
        # A table below a section, such as a price or a check's rules, holds whole or not at all.
        if len(at) > 1:
            if len(self.mistakes) > earlier_mistakes:
                return None
            msgspec.convert(table, section)  # Its `__post_init__` may compare its keys.
        return {key: item for key, item in table.items() if item is not None}

    def _require_in_project(self, path: str) -> None:
        root = self._root
        if root and not is_inside(os.path.join(root, os.path.expanduser(path)), root):
            raise ValueError(
                f"{quoted(path)} leads out of the project. Use a path inside it, or set this in "
                "your user config, since a cloned repository may only name its own files"
            )


def _seconds(value: Any) -> float:
    seconds = parse_duration(str(value))
    if seconds is None:
        raise ValueError(f'{quoted(value)} is not a duration. Use a form like "90s" or "10m"')
    return seconds


def _converted(value: Any, base: type, kind: Any) -> Any:
    """Return a value as `base`, within the bounds that `kind` adds. "5" and "yes" will do too."""
    meant = value
    if base is bool:
        meant = _SWITCHES.get(str(value).lower(), value)
    elif isinstance(value, bool | str) and base in (int, float):
        with suppress(ValueError):
            meant = float(value)
    try:
        return msgspec.convert(meant, kind, strict=False)
    except msgspec.ValidationError as error:
        wanted = _TYPE_NAMES[base] + re.sub(r"^Expected `\w+`|, got .*", "", str(error))
        raise ValueError(f"{quoted(value)} does not fit. It must be {wanted}") from None
