"""How Qwen Code is set up, and what in that keeps harnez from working."""

import os
from collections.abc import Iterator

from harnez.core.errors import HarnezError, Instruction
from harnez.core.project import find_project
from harnez.hosts.base import Json
from harnez.hosts.install import Installer
from harnez.hosts.instructions import context_files, context_names
from harnez.hosts.qwen import HOST
from harnez.hosts.settings import is_trusted, read_settings, setting


class QwenInstaller(Installer):
    package = "@qwen-code/qwen-code"
    min_version = "0.24.4"
    shell_caveat = (
        "Its own limit of 2 minutes still holds, whatever HTO= says. To leave that to harnez,\n"
        "set tools.shell.defaultTimeoutMs to 0 in its settings."
    )
    reads_comments = reads_bom = True
    instructions_file = "QWEN.md"
    automatic_keys = ("$version",)

    def instructions_names(self, root: str) -> list[str]:
        settings = [HOST.settings_path(None), HOST.settings_path(root)]
        return context_names([self.instructions_file, "AGENTS.md"], settings)

    def loaded_instructions(self, folder: str, root: str) -> list[str]:
        return context_files(self.instructions_names(root), HOST.home(), folder, root)

    def mcp_settings(self, project_root: str | None) -> tuple[str, Json]:
        return HOST.settings_path(project_root), {}

    def rate_rules(self, program: str) -> dict[tuple[str, ...], list[str]]:
        return {("permissions", "allow"): [f"Bash({program} rate *)"]}

    def diagnose(self, settings_path: str, project_root: str | None) -> list[Instruction]:
        return list(problems(HOST.home(), project_root))


INSTALL = QwenInstaller(HOST)


def problems(home: str, project_root: str | None) -> Iterator[Instruction]:
    """`project_root` is None for the user's hooks, which a project can switch off too."""
    users, trust = os.path.join(home, "settings.json"), os.path.join(home, "trustedFolders.json")
    projects = os.path.join(project_root or find_project().root, ".qwen", "settings.json")
    try:
        layers, rules = (
            {path: read_settings(path) for path in (users, projects)},
            read_settings(trust),
        )
    except HarnezError as error:
        yield from error.instructions
        return
    deciding = users if setting(layers[projects], "disableAllHooks") is None else projects
    if setting(layers[deciding], "disableAllHooks") is True:
        problem = "hooks are switched off, so there are no tips. Remove this setting."
        yield Instruction(deciding, "disableAllHooks", problem)
    asks = setting(layers[users], "security", "folderTrust", "enabled") is True
    if project_root and asks and not is_trusted(project_root, rules):
        problem = "Qwen Code skips a project's hooks until you trust it. Run `qwen` there."
        yield Instruction(trust, project_root, problem)
