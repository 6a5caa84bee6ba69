"""Cursor: its editor, its CLI and its SDK, which run the same hooks."""

import os

from harnez.hosts.base import Host


class Cursor(Host):
    id = "cursor"
    title = "Cursor"
    program = "cursor"
    default_home = "~/.cursor"
    project_folder = ".cursor"
    settings_file = "hooks.json"
    routes = ("observe",)
    edit_tools = ("Delete", "Write")
    shell_knows_session = False

    def shell_session(self) -> str | None:
        """Return the conversation's id, from a variable where this version of Cursor sets one."""
        return os.environ.get("CURSOR_CONVERSATION_ID") or super().shell_session()


HOST = Cursor()
