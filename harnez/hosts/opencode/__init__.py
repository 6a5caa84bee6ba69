"""OpenCode."""

from __future__ import annotations

import os

from harnez.hosts.base import Host, folder_from

TYPE_CHECKING = False
if TYPE_CHECKING:
    pass


class OpenCode(Host):
    id = "opencode"
    title = "OpenCode"
    program = "opencode"
    edit_tools = ("apply_patch", "edit", "patch", "write")
    routes = ("observe", "shell")
    has_shim = True

    def database(self) -> str:
        folder = os.path.join(folder_from("XDG_DATA_HOME", "~/.local/share"), "opencode")
        return os.path.join(folder, os.environ.get("OPENCODE_DB") or "opencode.db")

    def home(self) -> str:
        return os.path.join(folder_from("XDG_CONFIG_HOME", "~/.config"), "opencode")

    def settings_path(self, project_root: str | None) -> str:
        folder = os.path.join(project_root, ".opencode") if project_root else self.home()
        return os.path.join(folder, "plugins", "harnez.js")


HOST = OpenCode()
