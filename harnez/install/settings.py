"""A host's settings file, edited in memory and saved in one step."""

import json
import os
from collections.abc import Iterator
from typing import Any

from harnez.core.errors import HarnezError, Instruction
from harnez.core.files import decode_text, encoding_of, read_bytes, write_atomically
from harnez.hosts.base import Host
from harnez.hosts.install import Plugin
from harnez.hosts.settings import setting
from harnez.install.template import Json, is_ours, template_for
from harnez.textfiles.json_text import JsonText, Path

_EMPTY = "{}\n"


class SettingsFile:
    def __init__(self, path: str) -> None:
        self.path = path
        self.was_empty: list[str] = []
        """Lists and objects that the user had, empty, and that removing our part must leave."""
        data = read_bytes(path) if os.path.exists(path) else b""
        self._encoding = encoding_of(data)
        decode_text(data, path)  # Refuse another encoding.
        self.before = data.decode(self._encoding)
        try:
            self.json = JsonText(
                self.before if self.before.strip() else _EMPTY,
                trailing_commas=path.endswith(".jsonc"),
            )
        except (json.JSONDecodeError, RecursionError) as error:
            raise self._error("syntax", f"it is not valid JSON ({error}). Fix that") from None
        self._saved_text = self.json.text
        self._get_checked([], dict)

    def _error(self, field: str, problem: str) -> HarnezError:
        text = f"{problem} and run this again; the file has not been touched."
        return HarnezError(Instruction(self.path, field, text))

    def _get_checked(self, path: Path, kind: type) -> Any:
        value = self.json.get(path)
        exists = not path or path[-1] in (self.json.get(path[:-1]) or ())
        if exists and not isinstance(value, kind):
            name = "a list" if kind is list else "an object"
            raise self._error(".".join(map(str, path)) or "top", f"it must be {name}. Fix that")
        return value

    def unreadable_by(self, host: Host) -> Instruction | None:
        """Say why the host would not read this file, or return None.

        harnez reads more than some clients do.
        """
        if self.json.has_comments and not host.install.reads_comments:
            cause, fix = "comments", "Take them out"
        elif self._encoding != "utf-8" and not host.install.reads_bom:
            cause, fix = "a byte order mark", "Save it as UTF-8 without one"
        else:
            return None
        problem = f"{host.title} does not read a file with {cause}, so no hook runs. {fix}."
        return Instruction(self.path, "syntax", problem)

    @property
    def text(self) -> str:
        return self.json.text

    @property
    def has_changed(self) -> bool:
        return self.json.text != self._saved_text

    def save(self) -> None:
        write_atomically(self.path, self.json.text.encode(self._encoding))

    def _ensure(self, path: Path, kind: type) -> None:
        if path[:-1]:
            self._ensure(path[:-1], dict)
        value = self._get_checked(path, kind)
        if value is None:
            self.json.add(path[:-1], kind(), str(path[-1]))
        elif not value:
            self.was_empty.append(".".join(map(str, path)))

    def _remove_if_empty(self, path: Path) -> None:
        while path and not self.json.get(path) and ".".join(map(str, path)) not in self.was_empty:
            self.json.remove(path)
            path = path[:-1]

    def add_item(self, path: Path, item: Any) -> bool:
        """Add to the list at `path`, unless the item is there. Returns whether it was added."""
        self._ensure(path, list)
        is_new = item not in self.json.get(path)
        if is_new:
            self.json.add(path, item)
        return is_new

    def remove_item(self, path: Path, item: Any) -> None:
        items = self.json.get(path) if isinstance(self.json.get(path[:-1]), dict) else None
        if isinstance(items, list) and item in items:
            self.json.remove([*path, items.index(item)])
            self._remove_if_empty(path)

    def add_key(self, path: Path, key: str, value: Any) -> None:
        """Set `key` in the object at `path`."""
        if path:
            self._ensure(path, dict)
        if key in self.json.get(path):
            if self.json.get([*path, key]) == value:
                return
            self.json.remove([*path, key])
        self.json.add(path, value, key)

    def remove_key(self, path: Path, key: str) -> None:
        holder = self.json.get(path)
        if isinstance(holder, dict) and key in holder:
            self.json.remove([*path, key])
            self._remove_if_empty(path)

    def has_other_keys(self, ignored: set[str]) -> bool:
        return bool(self.json.value.keys() - ignored)

    def add_hooks(self, host_id: str, route: str) -> None:
        template = template_for(host_id, route)
        hooks = template.pop("hooks")
        for key, value in template.items():
            self.add_key([], key, value)
        self._set_hooks(host_id, hooks)

    def remove_hooks(self, host_id: str) -> None:
        self._set_hooks(host_id, {})

    def hook_commands(self, host_id: str) -> list[str]:
        """Return every string in our hooks, and so their commands."""
        return [text for at in self._hook_paths(host_id) for text in _strings(self.json.get(at))]

    def _hook_paths(self, host_id: str) -> list[list[str | int]]:
        """Return the path of each of our hooks, whether it is in a group or stands alone."""
        found: list[list[str | int]] = []
        for event, entries in (self._get_checked(["hooks"], dict) or {}).items():
            for at, entry in enumerate(entries if isinstance(entries, list) else ()):
                group = entry.get("hooks") if isinstance(entry, dict) else None
                group = group if isinstance(group, list) else []
                ours = [n for n, hook in enumerate(group) if is_ours(hook, host_id)]
                if is_ours(entry, host_id) or (ours and len(ours) == len(group)):
                    found.append(["hooks", event, at])
                else:
                    found += [["hooks", event, at, "hooks", n] for n in ours]
        return found

    def _set_hooks(self, host_id: str, wanted: dict[str, list[Json]]) -> None:
        """Make `wanted` our only hooks. One that is right already stays where it is."""
        missing = [(event, entry) for event, entries in wanted.items() for entry in entries]
        for path in reversed(self._hook_paths(host_id)):
            if (present := (str(path[1]), self.json.get(path))) in missing:
                missing.remove(present)
            else:
                self.json.remove(path)
                self._remove_if_empty(path[:2])
        for event, entry in missing:
            self.add_item(["hooks", event], entry)


class PluginSettings(SettingsFile):
    """The settings of a host that gets its hooks from a plugin. They only switch that on."""

    def __init__(self, path: str, plugin: Plugin) -> None:
        super().__init__(path)
        self._plugin = plugin

    def add_hooks(self, host_id: str, route: str) -> None:
        super().remove_hooks(host_id)
        path, name = [self._plugin.settings_key], self._plugin.id
        self._ensure(path, dict)
        if self.json.get([*path, name]) is not True:
            if name in self.json.get(path):
                self.json.remove([*path, name])
            # Of two plugins with one name the client loads the first, and ours may have the server.
            self.json.add(path, True, name, first=True)

    def remove_hooks(self, host_id: str) -> None:
        super().remove_hooks(host_id)
        self.remove_key([self._plugin.settings_key], self._plugin.id)

    def is_on(self, plugin_id: str) -> bool:
        return bool(setting(self.json.value, self._plugin.settings_key, plugin_id))


def _strings(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _strings(item)
