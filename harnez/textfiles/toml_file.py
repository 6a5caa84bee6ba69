"""Edit one table of someone's TOML file, keeping its comments, encoding and line ends."""

import copy
import os
import tomllib
from collections.abc import Mapping, Sequence
from typing import Any

import tomlkit
from tomlkit.exceptions import TOMLKitError

from harnez.core.durations import format_duration
from harnez.core.errors import HarnezError, Instruction
from harnez.core.files import decode_text, encoding_of, read_bytes, write_atomically
from harnez.core.project import CONFIG_FILE
from harnez.core.text import folded_key


class TomlFile:
    """A TOML file, edited in memory in `data`. An edit that would change more is refused."""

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
        self._edit(keys, values)

    def remove(self, keys: Sequence[str]) -> None:
        self._edit(keys, None)

    def _edit(self, keys: Sequence[str], values: Mapping[str, Any] | None) -> None:
        wanted = copy.deepcopy(self.value)
        _change(wanted, keys, values, {})
        if wanted == self.value:
            return
        # Beside dotted keys, a [table] would take over the lines after it; an inline one cannot.
        for new_table in (dict, tomlkit.inline_table):
            try:
                document = tomlkit.parse(self._text)
                _change(document, keys, values, new_table())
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


def _change(table: Any, keys: Sequence[str], values: Mapping[str, Any] | None, new: Any) -> None:
    """Put `values` in the table at `keys`, using `new` if that is missing. None deletes it."""
    *parents, name = keys
    for parent in parents:
        table = table.setdefault(parent, {})
    if values is None:
        del table[name]
    elif name in table:
        present = table[name]
        present.update({key: value for key, value in values.items() if present.get(key) != value})
    else:
        new.update(values)
        table[name] = new


def spelling(table: dict[str, Any], name: str) -> str:
    """Return a config's key as the file spells it: `GitHub-Auth` is read as `github_auth`."""
    return next((key for key in table if folded_key(key) == name), name)


def _without_empty(table: dict[str, Any]) -> dict[str, Any]:
    """Return the table without its empty tables.

    A table with no header of its own goes with its last key.
    """
    return {name: value for name, value in table.items() if value != {}}


def write_limits(root: str, limits: Mapping[str, float]) -> str:
    """Set tasks' limits under `[exec.limits]` in a project's config, and return its path."""
    path = os.path.join(root, CONFIG_FILE)
    config = TomlFile(path)
    keys, _ = config.find_table("exec", "limits")
    config.update(keys, {task: format_duration(seconds) for task, seconds in limits.items()})
    write_atomically(path, config.data)
    return path
