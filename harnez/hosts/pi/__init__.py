"""Pi."""

from __future__ import annotations

import os

from harnez.hosts.base import Host, folder_from


class Pi(Host):
    id = "pi"
    title = "Pi"
    program = "pi"
    edit_tools = ("edit", "write")
    routes = ("observe", "shell")
    has_shim = True
    shim_file = "pi.js"

    def home(self) -> str:
        return folder_from("PI_CODING_AGENT_DIR", "~/.pi/agent")

    def folder(self, project_root: str | None) -> str:
        return os.path.join(project_root, ".pi") if project_root else self.home()

    def settings_path(self, project_root: str | None) -> str:
        return os.path.join(self.folder(project_root), "extensions", "harnez.js")


HOST = Pi()
