"""Gemini CLI."""

from __future__ import annotations

import os

from harnez.hosts.base import Host, folder_from


class Gemini(Host):
    id = "gemini"
    title = "Gemini CLI"
    program = "gemini"
    routes = ("observe", "shell")
    edit_tools = ("replace", "write_file")
    shell_knows_session = False

    def state_folders(self) -> list[str]:
        """Under its sandbox for macOS, it keeps chats and trusted folders in the second."""
        return [self.home(), os.path.join(os.path.dirname(self.home()), ".cache", ".gemini")]

    def home(self) -> str:
        return os.path.join(folder_from("GEMINI_CLI_HOME", "~"), ".gemini")

    def settings_path(self, project_root: str | None) -> str:
        folder = os.path.join(project_root, ".gemini") if project_root else self.home()
        return os.path.join(folder, "settings.json")


HOST = Gemini()
