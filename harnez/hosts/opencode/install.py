"""How OpenCode is set up, and what in that keeps harnez from working."""

import os

from harnez.hosts.base import Json
from harnez.hosts.install import Installer
from harnez.hosts.instructions import files_named, texts_of
from harnez.hosts.opencode import HOST


class OpenCodeInstaller(Installer):
    shell_caveat = "A server needs HTO=0, unless the agent starts it with version 2's `background`."
    package = "opencode-ai"
    min_version = "1.19.5"
    newest_tested_major = 2
    automatic_keys = ("$schema",)
    mcp_key = "mcp"

    def loaded_instructions(self, folder: str, root: str) -> list[str]:
        """Return the text of the files of the first name that it finds."""
        is_version_2 = os.environ.get("harnez_opencode") == "2"  # noqa: SIM112
        names = ["AGENTS.md"] if is_version_2 else ["AGENTS.md", "CLAUDE.md"]
        found = (files_named([name], folder, root) for name in names)
        return texts_of(
            [os.path.join(self.host.home(), "AGENTS.md"), *next(filter(None, found), ())]
        )

    def own_programs(self) -> list[str]:
        return [os.path.expanduser(f"~/.{self.host.id}/bin/{self.host.id}")]

    def mcp_settings(self, project_root: str | None) -> tuple[str, Json]:
        path = os.path.join(project_root or self.host.home(), f"{self.host.id}.json")
        return f"{path}c" if os.path.exists(f"{path}c") else path, {"type": "local"}

    def mcp_command(self, words: list[str]) -> Json:
        return {"command": words}


INSTALL = OpenCodeInstaller(HOST)
