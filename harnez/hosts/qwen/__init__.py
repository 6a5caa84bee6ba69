"""Qwen Code."""

from __future__ import annotations

import os

from harnez.hosts.base import Host, folder_from


class Qwen(Host):
    id = "qwen"
    title = "Qwen Code"
    program = "qwen"
    routes = ("observe", "shell")
    edit_tools = ("edit", "notebook_edit", "write_file")

    def home(self) -> str:
        return folder_from("QWEN_HOME", "~/.qwen")

    def settings_path(self, project_root: str | None) -> str:
        folder = os.path.join(project_root, ".qwen") if project_root else self.home()
        return os.path.join(folder, "settings.json")


HOST = Qwen()
