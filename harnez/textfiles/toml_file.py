"""Edit one table of someone's TOML file, keeping its comments, encoding and line ends."""

import copy
import os
import tomllib
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import tomlkit
from tomlkit.exceptions import TOMLKitError

from harnez.core.errors import HarnezError, Instruction
from harnez.core.files import decode_text, encoding_of, read_bytes
from harnez.core.text import folded_key


class TomlFile:
    """Edits stay in memory, in `data`. One that would change anything else is refused."""

    def __init__(self, path: str) -> None:
        self._path = path
        self.data = read_bytes(path) if os.path.exists(path) else b""
        self._encoding = encoding_of(self.data)
        self._text = decode_text(self.data, path)
        self._newline = next((end for end in ("\r\n", "\r") if end.encode() in self.data), "\n")
        try:
            self.value: dict[str, Any] = tomllib.loads(self._text)
        except (ValueError, RecursionError) as error:
            raise self._error("syntax", f"it is not valid TOML ({error}). Fix that") from None

    def find_table(self, *names: str) -> tuple[list[str], dict[str, Any]]:
        """Return the keys of a config's table as this file spells them, and what it holds."""
        keys, table = [], self.value
        for name in names:
            keys.append(spelling(table, name))
            if not isinstance(table := table.get(keys[-1], {}), dict):
                where = ".".join(keys)
                raise self._error(where, f"this must be a table. Put its keys under [{where}]")
        return keys, table

    def update(self, keys: Sequence[str], values: Mapping[str, Any]) -> None:
        """Set keys of the table at `keys`, which is made if it is missing."""

        def change(table: Any, new_table: Callable[[], Any]) -> None:
            for name in keys[:-1]:
                table = table.setdefault(name, {})
            if keys[-1] not in table:
                made = new_table()
                made.update(values)
                table[keys[-1]] = made
            else:
                present = table[keys[-1]]
                present.update({k: v for k, v in values.items() if present.get(k) != v})

        self._edit(keys, change)

    def remove(self, keys: Sequence[str]) -> None:
        def change(table: Any, _: object) -> None:
            for name in keys[:-1]:
                table = table[name]
            del table[keys[-1]]

        self._edit(keys, change)

    def _edit(self, keys: Sequence[str], change: Callable[[Any, Callable[[], Any]], None]) -> None:
        wanted = copy.deepcopy(self.value)
        change(wanted, dict)
        if wanted == self.value:
            return
        # Beside dotted keys, a [table] would take over the lines after it; an inline one cannot.
        for new_table in (dict, tomlkit.inline_table):
            try:
                document = tomlkit.parse(self._text)
                change(document, new_table)
                text = tomlkit.dumps(document).rstrip("\n") + "\n"
                value = tomllib.loads(text)
            except (TOMLKitError, ValueError):
                continue
            if _without_empty(value) == _without_empty(wanted):
                self._text, self.value = text, value
                self.data = text.replace("\n", self._newline).encode(self._encoding)
                return
        name = ".".join(keys)
        raise self._error(name, f"it cannot be edited safely. Write it as a table, [{name}],")

    def _error(self, field: str, problem: str) -> HarnezError:
        text = f"{problem} and run this again; the file has not been touched."
        return HarnezError(Instruction(self._path, field, text))


def spelling(table: dict[str, Any], name: str) -> str:
    """Return a config's key as the file spells it: `GitHub-Auth` is read as `github_auth`."""
    return next((key for key in table if folded_key(key) == name), name)


def _without_empty(table: dict[str, Any]) -> dict[str, Any]:
    """Return the table without its empty tables.

    A table with no header of its own goes with its last key.
    """
    return {name: value for name, value in table.items() if value != {}}
