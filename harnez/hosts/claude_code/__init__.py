"""Claude Code."""

from __future__ import annotations

import os

from harnez.hosts.base import Host, folder_from


class ClaudeCode(Host):
    id = "claude-code"
    title = "Claude Code"
    program = "claude"
    routes = ("shell", "observe", "rewrite")
    edit_tools = ("Edit", "MultiEdit", "NotebookEdit", "Write")
    errexit_works = False

    def sandbox_folders(self, temporary: list[str]) -> list[str]:
        chosen = os.environ.get("CLAUDE_CODE_TMPDIR", "").rstrip("/")
        tops = [*temporary, chosen] if chosen else temporary
        return [top + below for top in tops for below in ("", f"/claude-{os.getuid()}", "/claude")]

    def settings_files(self, project_root: str) -> list[str]:
        local = os.path.join(project_root, ".claude", "settings.local.json")
        return [self.settings_path(None), self.settings_path(project_root), local]

    def home(self) -> str:
        return folder_from("CLAUDE_CONFIG_DIR", "~/.claude")

    def settings_path(self, project_root: str | None) -> str:
        folder = os.path.join(project_root, ".claude") if project_root else self.home()
        return os.path.join(folder, "settings.json")


HOST = ClaudeCode()
