"""Open the file that holds a host's hooks, of whichever kind it is."""

import json
import os
import re

from harnez.core.errors import HarnezError, Instruction
from harnez.core.files import read_text, remove, write_atomically
from harnez.hosts.base import Host
from harnez.install.settings import PluginSettings, SettingsFile
from harnez.install.template import SHIM_HEADER, shim_for

_VALUES = re.compile(r"^const INSTALL = (\{.*\});$", re.MULTILINE)


class ShimFile:
    """Has the methods for hooks that `SettingsFile` has."""

    def __init__(self, path: str) -> None:
        self.path = path
        self.before = self.text = read_text(path) if os.path.exists(path) else ""
        self.was_empty: list[str] = []
        self._is_ours = SHIM_HEADER in self.before

    @property
    def has_changed(self) -> bool:
        return self.text != self.before

    def save(self) -> None:
        if self.text:
            write_atomically(self.path, self.text)
        else:
            remove(self.path)

    def add_hooks(self, host_id: str, route: str) -> None:
        if os.path.exists(self.path) and not self._is_ours:
            problem = "harnez did not write this file. Rename it; it has not been touched."
            raise HarnezError(Instruction(self.path, "file", problem))
        self.text = shim_for(host_id, route)

    def remove_hooks(self, host_id: str) -> None:
        if self._is_ours:
            self.text = ""

    def hook_commands(self, host_id: str) -> list[str]:
        if not self._is_ours:
            return []
        found = _VALUES.search(self.text)
        try:
            values = json.loads(found[1] if found else "")
            return [str(values["hook"]), str(values["gatedHook"])]
        except (ValueError, KeyError):
            return [f"harnez hook {host_id}"]  # It has been edited, as by a formatter.

    def has_other_keys(self, ignored: set[str]) -> bool:
        return bool(self.text)


HooksFile = SettingsFile | ShimFile


def open_hooks_file(host: Host, project_root: str | None) -> HooksFile:
    path = host.settings_path(project_root)
    if host.install.plugin:
        return PluginSettings(path, host.install.plugin)
    return ShimFile(path) if host.has_shim else SettingsFile(path)


def why_unreadable(host: Host, file: HooksFile) -> Instruction | None:
    return file.unreadable_by(host) if isinstance(file, SettingsFile) else None
