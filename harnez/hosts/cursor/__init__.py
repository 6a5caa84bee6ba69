"""Cursor: its editor, its CLI and its SDK, which run the same hooks."""

from __future__ import annotations

import os

from harnez.hosts.base import Host


class Cursor(Host):
    id = "cursor"
    title = "Cursor"
    program = "cursor"
    routes = ("observe",)
    edit_tools = ("Delete", "Write")
    shell_knows_session = False

    def shell_session(self) -> str | None:
        """Return the conversation's id, from a variable where this version of Cursor sets one."""
        return os.environ.get("CURSOR_CONVERSATION_ID") or super().shell_session()

    def home(self) -> str:
        return os.path.expanduser("~/.cursor")

    def settings_path(self, project_root: str | None) -> str:
        folder = os.path.join(project_root, ".cursor") if project_root else self.home()
        return os.path.join(folder, "hooks.json")


HOST = Cursor()
