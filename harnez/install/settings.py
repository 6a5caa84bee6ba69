"""A host's JSON settings file, edited in memory and saved in one step."""

import json
import os
from collections.abc import Iterable
from typing import Any

from harnez.core.errors import HarnezError, Instruction
from harnez.core.files import decode_text, encoding_of, read_bytes, write_atomically
from harnez.textfiles.json_text import JsonText, Path

_EMPTY = "{}\n"


class SettingsFile(JsonText):
    def __init__(self, path: str) -> None:
        self.path = path
        self.was_empty: list[str] = []
        """Lists and objects that the user had, empty, and that removing our part must leave."""
        data = read_bytes(path) if os.path.exists(path) else b""
        self._encoding = encoding_of(data)
        decode_text(data, path)  # Refuse another encoding.
        self.before = data.decode(self._encoding)
        try:
            text = self.before if self.before.strip() else _EMPTY
            super().__init__(text, trailing_commas=path.endswith(".jsonc"))
        except (json.JSONDecodeError, RecursionError) as error:
            raise self._error("syntax", f"it is not valid JSON ({error}). Fix that") from None
        self._saved_text = self.text
        self._get_checked([], dict)

    def _error(self, field: str, problem: str) -> HarnezError:
        text = f"{problem} and run this again; the file has not been touched."
        return HarnezError(Instruction(self.path, field, text))

    def _get_checked(self, path: Path, kind: type) -> Any:
        value = self.get(path)
        exists = not path or path[-1] in (self.get(path[:-1]) or ())
        if exists and not isinstance(value, kind):
            name = "a list" if kind is list else "an object"
            raise self._error(".".join(map(str, path)) or "top", f"it must be {name}. Fix that")
        return value

    @property
    def has_changed(self) -> bool:
        return self.text != self._saved_text

    def save(self) -> None:
        write_atomically(self.path, self.text.encode(self._encoding))

    def _ensure(self, path: Path, kind: type) -> None:
        if path[:-1]:
            self._ensure(path[:-1], dict)
        value = self._get_checked(path, kind)
        if value is None:
            self.add(path[:-1], kind(), str(path[-1]))
        elif not value:
            self.was_empty.append(".".join(map(str, path)))

    def _remove_if_empty(self, path: Path) -> None:
        while path and not self.get(path) and ".".join(map(str, path)) not in self.was_empty:
            self.remove(path)
            path = path[:-1]

    def add_item(self, path: Path, item: Any) -> bool:
        """Add to the list at `path`, unless the item is there. Return whether it was added."""
        self._ensure(path, list)
        is_new = item not in self.get(path)
        if is_new:
            self.add(path, item)
        return is_new

    def remove_item(self, path: Path, item: Any) -> None:
        items = self.get(path) if isinstance(self.get(path[:-1]), dict) else None
        if isinstance(items, list) and item in items:
            self.remove([*path, items.index(item)])
            self._remove_if_empty(path)

    def add_key(self, path: Path, key: str, value: Any, *, first: bool = False) -> None:
        """Set `key` in the object at `path`."""
        if path:
            self._ensure(path, dict)
        if key in self.get(path):
            if self.get([*path, key]) == value:
                return
            self.remove([*path, key])
        self.add(path, value, key, first=first)

    def remove_key(self, path: Path, key: str) -> None:
        holder = self.get(path)
        if isinstance(holder, dict) and key in holder:
            self.remove([*path, key])
            self._remove_if_empty(path)

    def has_other_keys(self, ignored: Iterable[str]) -> bool:
        return bool(self.value.keys() - ignored)
