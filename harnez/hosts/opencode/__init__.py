"""OpenCode, versions 1 and 2. Its folders, files and variables are named after its id."""

import os

from harnez.hosts.base import Host, Json, folder_from


class OpenCode(Host):
    id = "opencode"
    title = "OpenCode"
    program = "opencode"
    project_folder = ".opencode"
    settings_file = "plugins/harnez.js"
    edit_tools = ("apply_patch", "edit", "patch", "write")
    routes = ("observe", "shell")
    shim_file = "opencode.js"

    def variable(self, name: str) -> str:
        return f"{self.id.upper()}_{name}"

    def shell_session(self) -> str | None:
        """Return the session's id. Version 2 gives a subagent its own, and the plugin the root."""
        own = super().shell_session()
        return os.environ.get(self.variable(f"ROOT_OF_{own}"), own)

    def session_of_request(self, meta: Json) -> str | None:
        from harnez.hosts.opencode.database import root_session

        own = meta.get("ai.opencode/sessionID")
        return root_session(self.database(), own) if isinstance(own, str) else None

    def database(self) -> str:
        folder = os.path.join(folder_from("XDG_DATA_HOME", "~/.local/share"), self.id)
        return os.path.join(folder, os.environ.get(self.variable("DB")) or f"{self.id}.db")

    def home(self) -> str:
        return os.path.join(folder_from("XDG_CONFIG_HOME", "~/.config"), self.id)


HOST = OpenCode()
