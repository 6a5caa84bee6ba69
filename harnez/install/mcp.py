"""Register `harnez mcp` in a host's list of MCP servers, and take it out again."""

import os
import re
from typing import Any

from harnez.core import launcher
from harnez.core.errors import HarnezError, Instruction
from harnez.core.files import remove, write_atomically
from harnez.hosts.base import Host
from harnez.hosts.reading import as_list
from harnez.install.settings import SettingsFile
from harnez.textfiles.toml_file import TomlFile

NAME = "harnez"
_WHOLE_FILE = "."
# It is the same on every machine, and needs neither the user's PATH nor a new install after a move.
_SCRIPT = (
    f"[ -x {launcher.PROGRAM_IN_SHELL} ] && exec {launcher.PROGRAM_IN_SHELL} mcp; exec harnez mcp"
)


class McpRegistration:
    """Made before anything is written, so that a file that cannot take it stops the install."""

    def __init__(self, host: Host, project_root: str | None, path: str | None) -> None:
        """`path` is the file of an earlier entry. It stays there, so its tools keep their names."""
        if not (settings := host.install.mcp_settings(project_root)):
            problem = f"harnez cannot register with {host.title}. Add `harnez mcp` there by hand."
            raise HarnezError(Instruction("harnez install", "--mcp", problem))
        self.path, self._extras = path or settings[0], settings[1]
        self._host = host
        self._is_private = not project_root
        self._command_fields = host.install.mcp_command(["/bin/sh", "-c", _SCRIPT])
        servers = _open_servers(host, self.path)
        self.is_present = _is_ours(servers.entry)
        self.was_empty = [_WHOLE_FILE] * os.path.lexists(self.path) + [
            servers.key
        ] * servers.is_empty
        """What was there already, and must stay even if taking harnez out leaves it empty."""
        servers.put(self._entry(servers.entry))  # A dry run: it is not saved.

    def _entry(self, present: Any) -> dict[str, Any]:
        if present is not None and not _is_ours(present):
            problem = f'another server is named "{NAME}". Rename it; nothing has changed.'
            raise HarnezError(Instruction(self.path, NAME, problem))
        return {**self._extras, **(present or {}), **self._command_fields}

    def apply(self) -> None:
        # Read anew: the hooks may be in the same file, and a running host writes to it too.
        servers = _open_servers(self._host, self.path)
        if (entry := self._entry(servers.entry)) != servers.entry:
            servers.put(entry)
            if self._is_private and not os.path.lexists(self.path):
                write_atomically(self.path, "", mode=0o600)  # The host keeps secrets in it.
            servers.save()


def unregister(host: Host, path: str, was_empty: list[str]) -> None:
    """Remove our entry, and what was made to hold it."""
    servers = _open_servers(host, path)
    if not _is_ours(servers.entry):
        return
    is_file_empty = servers.remove(keep_table=servers.key in was_empty)
    if is_file_empty and _WHOLE_FILE not in was_empty and not os.path.islink(path):
        remove(path)
    else:
        servers.save()


def _is_ours(entry: Any) -> bool:
    if not isinstance(entry, dict):
        return False
    words = [
        *(as_list(entry.get("command")) or [entry.get("command")]),
        *as_list(entry.get("args")),
    ]
    return bool(re.search(r"(?:^|[ /])harnez mcp$", " ".join(map(str, words))))


def _open_servers(host: Host, path: str) -> "_JsonServers | _TomlServers":
    return _TomlServers(path) if path.endswith(".toml") else _JsonServers(host, path)


def _error(path: str, field: str, reason: str) -> HarnezError:
    problem = f"{reason}. Fix that and run this again; the file has not been touched."
    return HarnezError(Instruction(path, field, problem))


class _JsonServers:
    def __init__(self, host: Host, path: str) -> None:
        self.key = host.install.mcp_key
        self._automatic_keys = set(host.install.automatic_keys)
        self._file = SettingsFile(path)
        table = self._file.json.value.get(self.key, {NAME: None})
        if not isinstance(table, dict):
            raise _error(path, self.key, "it must be an object")
        self.is_empty = not table
        self.entry = table.get(NAME)

    def put(self, entry: dict[str, Any]) -> None:
        self._file.add_key([self.key], NAME, entry)

    def remove(self, keep_table: bool) -> bool:
        self._file.was_empty = [self.key] * keep_table
        self._file.remove_key([self.key], NAME)
        return not self._file.has_other_keys(self._automatic_keys)

    def save(self) -> None:
        self._file.save()


class _TomlServers:
    key = "mcp_servers"

    def __init__(self, path: str) -> None:
        self._path = path
        self._file = TomlFile(path)
        table = self._file.value.get(self.key, {NAME: None})
        if not isinstance(table, dict):
            raise _error(path, self.key, "it must be a table")
        self.is_empty = not table
        self.entry = table.get(NAME)

    def put(self, entry: dict[str, Any]) -> None:
        self._file.update([self.key, NAME], entry)

    def remove(self, keep_table: bool) -> bool:
        self._file.remove([self.key, NAME])
        if self._file.value.get(self.key) == {} and not keep_table:
            self._file.remove([self.key])
        return not self._file.data.strip()

    def save(self) -> None:
        write_atomically(self._path, self._file.data)
