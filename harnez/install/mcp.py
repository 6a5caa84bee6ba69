"""Register `harnez mcp` in a host's list of MCP servers, and take it out again."""

import os
import re
from collections.abc import Iterable
from typing import Any

from harnez.core import launcher
from harnez.core.errors import HarnezError, Instruction
from harnez.core.files import remove, write_atomically
from harnez.hosts.base import Host, Json
from harnez.hosts.reading import as_list
from harnez.install.settings import SettingsFile
from harnez.journal.installs import Install
from harnez.textfiles.toml_file import TomlFile

NAME = "harnez"
_WHOLE_FILE = "."
# It is the same on every machine, and needs neither the user's PATH nor a new install after a move.
_SCRIPT = (
    f"[ -x {launcher.PROGRAM_IN_SHELL} ] && exec {launcher.PROGRAM_IN_SHELL} mcp; exec harnez mcp"
)


def plan_registration(host: Host, install: Install, *, is_asked: bool) -> str | None:
    """Return the file to register in, if the server is asked for or has an entry to update.

    Nothing is written. A file that cannot take the entry is refused now, before the install starts.
    """
    if not (is_asked or install.mcp_path):
        return None
    # An earlier entry stays in its file, so that its tools keep their names.
    path = install.mcp_path or host.install.mcp_settings(install.project_root)[0]
    file, servers = _open_servers(host, path)
    if not (is_asked or _is_ours(servers.get(NAME))):
        return None
    if not install.mcp_path:
        install.mcp_path = path
        install.mcp_found_empty = [_WHOLE_FILE] if os.path.lexists(path) else []
        if file.value.get(host.install.mcp_key) == {}:
            install.mcp_found_empty.append(host.install.mcp_key)
    _with_entry(host, path, install.project_root)
    return path


def register(host: Host, path: str, project_root: str | None) -> None:
    # It is read again: the hooks may be in the same file, and a running host writes to it too.
    file = _with_entry(host, path, project_root)
    if file.has_changed:
        if not project_root and not os.path.lexists(path):
            write_atomically(path, "", mode=0o600)  # The host keeps secrets in it.
        file.save()


def unregister(host: Host, path: str, was_empty: list[str]) -> None:
    """Remove our entry, and what was made to hold it."""
    file, servers = _open_servers(host, path)
    if not _is_ours(servers.get(NAME)):
        return
    file.was_empty = was_empty
    file.remove_key([host.install.mcp_key], NAME)
    is_in_use = file.has_other_keys(host.install.automatic_keys)
    if is_in_use or _WHOLE_FILE in was_empty or os.path.islink(path):
        file.save()
    else:
        remove(path)


class _TomlSettings(TomlFile):
    """A TOML file with the methods of `SettingsFile`."""

    def __init__(self, path: str) -> None:
        super().__init__(path)
        self.path, self._before = path, self.data
        self.was_empty: list[str] = []

    @property
    def has_changed(self) -> bool:
        return self.data != self._before

    def save(self) -> None:
        write_atomically(self.path, self.data)

    def add_key(self, path: list[str], key: str, value: Json) -> None:
        self.update([*path, key], value)

    def remove_key(self, path: list[str], key: str) -> None:
        (table,) = path
        self.remove([table, key])
        if self.value.get(table) == {} and table not in self.was_empty:
            self.remove([table])

    def has_other_keys(self, ignored: Iterable[str]) -> bool:
        return bool(self.data.strip())


def _open_servers(host: Host, path: str) -> tuple[SettingsFile | _TomlSettings, Json]:
    """Return the file, and the servers in it by name."""
    is_toml = path.endswith(".toml")
    file = _TomlSettings(path) if is_toml else SettingsFile(path)
    servers = file.value.get(host.install.mcp_key, {})
    if not isinstance(servers, dict):
        kind = "a table" if is_toml else "an object"
        problem = f"it must be {kind}. Fix that and run this again; the file has not been touched."
        raise HarnezError(Instruction(path, host.install.mcp_key, problem))
    return file, servers


def _with_entry(host: Host, path: str, project_root: str | None) -> SettingsFile | _TomlSettings:
    """Return the file with our entry in it, not yet saved. What the user added to it stays."""
    file, servers = _open_servers(host, path)
    present = servers.get(NAME)
    if present is not None and not _is_ours(present):
        problem = f'another server is named "{NAME}". Rename it; nothing has changed.'
        raise HarnezError(Instruction(path, NAME, problem))
    _, defaults = host.install.mcp_settings(project_root)
    command = host.install.mcp_command(["/bin/sh", "-c", _SCRIPT])
    file.add_key([host.install.mcp_key], NAME, {**defaults, **(present or {}), **command})
    return file


def _is_ours(entry: Any) -> bool:
    if not isinstance(entry, dict):
        return False
    words = [
        *(as_list(entry.get("command")) or [entry.get("command")]),
        *as_list(entry.get("args")),
    ]
    return bool(re.search(r"(?:^|[ /])harnez mcp$", " ".join(map(str, words))))
