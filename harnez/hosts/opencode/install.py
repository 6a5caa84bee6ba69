"""How OpenCode is set up, and what in that keeps harnez from working."""

import os

from harnez.hosts.base import Json
from harnez.hosts.install import NO_BACKGROUND_FLAG, Installer
from harnez.hosts.instructions import files_named, texts_of
from harnez.hosts.opencode import HOST


class OpenCodeInstaller(Installer):
    shell_caveat = NO_BACKGROUND_FLAG
    package = "opencode-ai"
    min_version = "1.19.5"
    automatic_keys = ("$schema",)
    mcp_key = "mcp"

    def loaded_instructions(self, folder: str, root: str) -> list[str]:
        """It takes the files of the first name that it finds."""

        found = (files_named([name], folder, root) for name in ("AGENTS.md", "CLAUDE.md"))
        return texts_of([os.path.join(HOST.home(), "AGENTS.md"), *next(filter(None, found), ())])

    def own_programs(self) -> list[str]:
        return [os.path.expanduser("~/.opencode/bin/opencode")]

    def mcp_settings(self, project_root: str | None) -> tuple[str, Json]:
        path = os.path.join(project_root or HOST.home(), "opencode.json")
        return f"{path}c" if os.path.exists(f"{path}c") else path, {"type": "local"}

    def mcp_command(self, words: list[str]) -> Json:
        return {"command": words}


INSTALL = OpenCodeInstaller(HOST)
