"""GitHub Copilot CLI."""

from __future__ import annotations

import os

from harnez.calls.sessions import announced_session
from harnez.core import paths
from harnez.hosts.base import Host, folder_from

_TRANSCRIPT = "events.jsonl"


class Copilot(Host):
    id = "copilot"
    title = "Copilot CLI"
    program = "copilot"
    routes = ("observe", "rewrite")
    edit_tools = ("apply_patch", "create", "edit", "str_replace_editor")

    def shell_session(self) -> str | None:
        """A subagent's shell has an id that no hook sees, and so has no state for tips."""
        own = super().shell_session()
        if os.path.exists(paths.session_file(own or "", "tips")):
            return own
        return announced_session(self.program) or own

    def transcript_path(self, session_id: str) -> str:
        return os.path.join(self.home(), "session-state", session_id, _TRANSCRIPT)

    def home(self) -> str:
        return folder_from("COPILOT_HOME", "~/.copilot")

    def settings_path(self, project_root: str | None) -> str:
        folder = os.path.join(project_root, ".github") if project_root else self.home()
        return os.path.join(folder, "hooks", "harnez.json")


HOST = Copilot()
