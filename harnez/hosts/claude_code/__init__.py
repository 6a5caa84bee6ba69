"""Claude Code."""

import os

from harnez.hosts.base import Host

SHELL_TOOLS = ("Bash", "Monitor")


class ClaudeCode(Host):
    id = "claude-code"
    title = "Claude Code"
    program = "claude"
    default_home = "~/.claude"
    home_variable = "CLAUDE_CONFIG_DIR"
    project_folder = ".claude"
    routes = ("shell", "observe", "rewrite")
    edit_tools = ("Edit", "MultiEdit", "NotebookEdit", "Write")
    errexit_works = False

    def sandbox_folders(self, temporary: list[str]) -> list[str]:
        chosen = os.environ.get("CLAUDE_CODE_TMPDIR", "").rstrip("/")
        tops = [*temporary, chosen] if chosen else temporary
        return [top + below for top in tops for below in ("", f"/claude-{os.getuid()}", "/claude")]

    def settings_files(self, project_root: str) -> list[str]:
        local = os.path.join(self.folder(project_root), "settings.local.json")
        return [self.settings_path(None), self.settings_path(project_root), local]


HOST = ClaudeCode()
