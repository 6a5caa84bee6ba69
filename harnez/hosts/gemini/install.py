"""How Gemini CLI is set up, and what in that keeps harnez from working."""

import json
import os
from collections.abc import Iterator

from harnez.core.errors import Instruction
from harnez.hosts.gemini import HOST
from harnez.hosts.install import Installer, switched_off
from harnez.hosts.instructions import context_files, context_names
from harnez.hosts.reading import as_list
from harnez.hosts.settings import is_trusted, read_settings, setting

_RATE_POLICY = """\
[[rule]]
toolName = "run_shell_command"
commandPrefix = {prefix}
decision = "allow"
priority = 1
"""


class GeminiInstaller(Installer):
    package = "@google/gemini-cli"
    min_version = "0.44.0"
    newest_tested_major = 0
    reads_comments = True
    instructions_file = "GEMINI.md"
    rewrite_sign = r"hookSpecificOutput[\s\S]{0,200}tool_input"
    before_event = "BeforeTool"

    def instructions_names(self, root: str) -> list[str]:
        settings = [HOST.settings_path(None), HOST.settings_path(root)]
        return context_names(self.instructions_file, settings)

    def loaded_instructions(self, folder: str, root: str) -> list[str]:
        return context_files(self.instructions_names(root), HOST.home(), folder, root)

    def rate_rule_files(self, program: str) -> dict[str, str]:
        policy = _RATE_POLICY.format(prefix=json.dumps(f"{program} rate", ensure_ascii=False))
        return {os.path.join(HOST.home(), "policies", "harnez.toml"): policy}

    def _problems(self, settings_path: str, project_root: str | None) -> Iterator[Instruction]:
        users = HOST.settings_path(None)
        yield from switched_off([users, settings_path], "hooksConfig.enabled", off=False)
        for path in dict.fromkeys([users, settings_path]):
            if "harnez" in as_list(setting(read_settings(path), "hooksConfig", "disabled")):
                fix = "In Gemini CLI, run /hooks enable harnez."
                problem = f"harnez's hooks are switched off. {fix}"
                yield Instruction(path, "hooksConfig.disabled", problem)
        lists = [os.path.join(home, "trustedFolders.json") for home in HOST.state_folders()]
        rules = [read_settings(path) for path in lists]
        asks = setting(read_settings(users), "security", "folderTrust", "enabled") is not False
        if project_root and asks and not any(is_trusted(project_root, each) for each in rules):
            yield self._untrusted(lists[0], project_root, project_root)


INSTALL = GeminiInstaller(HOST)
