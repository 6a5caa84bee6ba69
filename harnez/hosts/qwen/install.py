"""How Qwen Code is set up, and what in that keeps harnez from working."""

import os
from collections.abc import Iterator

from harnez.core.errors import Instruction
from harnez.core.project import find_project
from harnez.hosts.install import Installer, switched_off
from harnez.hosts.instructions import context_files, context_names
from harnez.hosts.qwen import HOST
from harnez.hosts.settings import is_trusted, read_settings, setting


class QwenInstaller(Installer):
    package = "@qwen-code/qwen-code"
    min_version = "0.24.4"
    newest_tested_major = 0
    shell_caveat = (
        "Its own limit of 2 minutes still holds, whatever HTO= says. To leave that to harnez,\n"
        "set tools.shell.defaultTimeoutMs to 0 in its settings."
    )
    reads_comments = reads_bom = True
    instructions_file = "QWEN.md"
    rate_rule = "Bash({program} rate *)"
    automatic_keys = ("$version",)

    def instructions_names(self, root: str) -> list[str]:
        settings = [HOST.settings_path(None), HOST.settings_path(root)]
        return context_names([self.instructions_file, "AGENTS.md"], settings)

    def loaded_instructions(self, folder: str, root: str) -> list[str]:
        return context_files(self.instructions_names(root), HOST.home(), folder, root)

    def _problems(self, settings_path: str, project_root: str | None) -> Iterator[Instruction]:
        users, trust = HOST.settings_path(None), os.path.join(HOST.home(), "trustedFolders.json")
        projects = HOST.settings_path(project_root or find_project().root)
        yield from switched_off([users, projects], "disableAllHooks")
        asks = setting(read_settings(users), "security", "folderTrust", "enabled") is True
        if project_root and asks and not is_trusted(project_root, read_settings(trust)):
            yield self._untrusted(trust, project_root, project_root)


INSTALL = QwenInstaller(HOST)
