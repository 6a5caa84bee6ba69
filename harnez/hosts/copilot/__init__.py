"""GitHub Copilot CLI."""

import os

from harnez.calls.sessions import announced_session
from harnez.core import paths
from harnez.hosts.base import Host


class Copilot(Host):
    id = "copilot"
    title = "Copilot CLI"
    program = "copilot"
    default_home = "~/.copilot"
    home_variable = "COPILOT_HOME"
    project_folder = ".github"
    settings_file = "hooks/harnez.json"
    routes = ("observe", "rewrite")
    edit_tools = ("apply_patch", "create", "edit", "str_replace_editor")

    def shell_session(self) -> str | None:
        """Return the session's id. In a subagent's shell the variable has one that no hook saw."""
        own = super().shell_session()
        if os.path.exists(paths.session_file(own or "", "tips")):
            return own
        return announced_session(self.program) or own

    def transcript_path(self, session_id: str) -> str:
        return os.path.join(self.home(), "session-state", session_id, "events.jsonl")


HOST = Copilot()
