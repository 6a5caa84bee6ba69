"""How Gemini CLI is set up, and what in that keeps harnez from working."""

import json
import os
from collections.abc import Iterator

from harnez.core.errors import HarnezError, Instruction
from harnez.hosts.base import Json
from harnez.hosts.gemini import HOST
from harnez.hosts.install import Installer
from harnez.hosts.instructions import context_files, context_names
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
    reads_comments = True
    instructions_file = "GEMINI.md"
    rewrite_sign = r"hookSpecificOutput[\s\S]{0,200}tool_input"
    before_event = "BeforeTool"

    def instructions_names(self, root: str) -> list[str]:
        settings = [HOST.settings_path(None), HOST.settings_path(root)]
        return context_names(self.instructions_file, settings)

    def loaded_instructions(self, folder: str, root: str) -> list[str]:
        return context_files(self.instructions_names(root), HOST.home(), folder, root)

    def mcp_settings(self, project_root: str | None) -> tuple[str, Json]:
        return HOST.settings_path(project_root), {}

    def rate_rule_files(self, program: str) -> dict[str, str]:
        policy = _RATE_POLICY.format(prefix=json.dumps(f"{program} rate", ensure_ascii=False))
        return {os.path.join(HOST.home(), "policies", "harnez.toml"): policy}

    def diagnose(self, settings_path: str, project_root: str | None) -> list[Instruction]:
        return list(problems(HOST.state_folders(), settings_path, project_root))


INSTALL = GeminiInstaller(HOST)


def problems(
    homes: list[str], settings_path: str, project_root: str | None
) -> Iterator[Instruction]:
    """The first of `homes` has the user's settings."""
    users = os.path.join(homes[0], "settings.json")
    trust_paths = [os.path.join(home, "trustedFolders.json") for home in homes]
    try:
        layers = {path: read_settings(path) for path in (users, settings_path)}
        trust_rules = [read_settings(path) for path in trust_paths]
    except HarnezError as error:
        yield from error.instructions
        return
    switches = {path: setting(found, "hooksConfig", "enabled") for path, found in layers.items()}
    deciding = users if switches[settings_path] is None else settings_path
    if switches[deciding] is False:
        problem = "hooks are switched off, so there are no tips. Remove this setting."
        yield Instruction(deciding, "hooksConfig.enabled", problem)
    for path, found in layers.items():
        disabled = setting(found, "hooksConfig", "disabled")
        if isinstance(disabled, list) and "harnez" in disabled:
            problem = "harnez's hooks are switched off. In Gemini CLI, run /hooks enable harnez."
            yield Instruction(path, "hooksConfig.disabled", problem)
    asks = setting(layers[users], "security", "folderTrust", "enabled") is not False
    if project_root and asks and not any(is_trusted(project_root, rules) for rules in trust_rules):
        problem = (
            "Gemini CLI runs no hooks in an untrusted folder. Run `gemini` there and trust it."
        )
        yield Instruction(trust_paths[0], project_root, problem)
