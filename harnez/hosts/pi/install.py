"""How Pi is set up, and what in that keeps harnez from working."""

import os
from collections.abc import Iterator

from harnez.core.errors import Instruction
from harnez.hosts.base import Json
from harnez.hosts.install import NO_BACKGROUND_FLAG, Installer
from harnez.hosts.instructions import files_named, folders_down_to, texts_of
from harnez.hosts.pi import HOST
from harnez.hosts.reading import as_object, is_below
from harnez.hosts.settings import read_settings, setting

_INSTRUCTIONS = ("AGENTS.override.md", "AGENTS.md", "AGENTS.MD", "CLAUDE.md", "CLAUDE.MD")


class PiInstaller(Installer):
    shell_caveat = NO_BACKGROUND_FLAG
    package = "@earendil-works/pi-coding-agent"
    min_version = "1.10.0"
    newest_tested_major = 1

    def loaded_instructions(self, folder: str, root: str) -> list[str]:
        """Return one file's text for each folder, also for those above the project."""
        tops = [os.path.realpath(HOST.home()), *folders_down_to(folder, os.sep)]
        return texts_of(path for top in tops for path in files_named(_INSTRUCTIONS, top, top)[:1])

    def mcp_settings(self, project_root: str | None) -> tuple[str, Json]:
        return os.path.join(HOST.folder(project_root), "mcp.json"), {}

    def _problems(self, settings_path: str, project_root: str | None) -> Iterator[Instruction]:
        if not project_root:
            return
        path, root = os.path.join(HOST.home(), "trust.json"), os.path.realpath(project_root)
        decisions = as_object(read_settings(path))
        settings = read_settings(os.path.join(HOST.home(), "settings.json"))
        default = setting(settings, "defaultProjectTrust")
        around = [top for top in decisions if is_below(root, top) and decisions[top] is not None]
        if not (decisions[max(around, key=len)] if around else default == "always"):
            yield self._untrusted(path, project_root, project_root)


INSTALL = PiInstaller(HOST)
