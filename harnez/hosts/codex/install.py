"""How Codex CLI is set up, and what in that keeps harnez from working."""

import json
import os
import re
import shlex
from collections.abc import Iterator

from harnez.core.errors import HarnezError, Instruction
from harnez.hosts.base import Json
from harnez.hosts.codex import HOST
from harnez.hosts.install import NO_BACKGROUND_FLAG, Installer
from harnez.hosts.instructions import files_named, folders_down_to, texts_of
from harnez.hosts.reading import as_list, as_object
from harnez.hosts.settings import read_settings, setting

_MAX_INSTRUCTIONS_BYTES = 32 << 10


class CodexInstaller(Installer):
    shell_caveat = NO_BACKGROUND_FLAG
    package = "@openai/codex"
    min_version = "0.142.0"
    min_version_for_shell = "0.163.0"
    after_install = "Codex skips hooks until you trust them: start `codex` and open /hooks."
    instructions_file = "AGENTS.md"
    rewrite_sign = "updatedInput"

    def loaded_instructions(self, folder: str, root: str) -> list[str]:
        """It takes one file from each folder, and cuts what is past its limit."""

        def chosen(top: str) -> list[str]:
            return texts_of(files_named(("AGENTS.override.md", "AGENTS.md"), top, top))[:1]

        texts = [text for top in folders_down_to(folder, root) for text in chosen(top)]
        within_limit = "\n".join(texts).encode()[:_MAX_INSTRUCTIONS_BYTES]
        return [*chosen(os.path.realpath(HOST.home())), within_limit.decode(errors="ignore")]

    def mcp_settings(self, project_root: str | None) -> tuple[str, Json]:
        # A server gets only the variables that are named here.
        ours = ["HARNEZ_HOME", "HARNEZ_DISABLE", "HARNEZ_SESSION"]
        path = os.path.join(os.path.dirname(HOST.settings_path(project_root)), "config.toml")
        return path, {"env_vars": [*ours, "XDG_CONFIG_HOME", "XDG_DATA_HOME"]}

    def rate_rule_files(self, program: str) -> dict[str, str]:
        words = shlex.split(program)
        # An allowed command leaves the sandbox, and `python -m` would load the project's code.
        if len(words) > 1:
            return {}
        rule = f'prefix_rule(pattern={json.dumps([*words, "rate"])}, decision="allow")\n'
        return {os.path.join(HOST.home(), "rules", "harnez.rules"): rule}

    def diagnose(self, settings_path: str, project_root: str | None) -> list[Instruction]:
        return list(problems(os.path.join(HOST.home(), "config.toml"), settings_path, project_root))


INSTALL = CodexInstaller(HOST)


def problems(config_path: str, hooks_path: str, project_root: str | None) -> Iterator[Instruction]:
    try:
        config, hooks = read_settings(config_path), read_settings(hooks_path)
    except HarnezError as error:
        yield from error.instructions
        return
    if setting(config, "features", "hooks") is False:
        problem = "hooks are switched off, so there are no tips. Remove this line."
        yield Instruction(config_path, "features.hooks", problem)
    if project_root and setting(config, "projects", project_root, "trust_level") != "trusted":
        problem = (
            f"Codex skips a project's hooks until you trust it. Run `codex` in {project_root}."
        )
        yield Instruction(config_path, "projects", problem)
    skipped = []
    for event, position in _our_hooks(setting(hooks, "hooks")):
        name = re.sub(r"(?<=.)(?=[A-Z])", "_", event).lower()
        state = setting(config, "hooks", "state", f"{hooks_path}:{name}:{position}")
        if not setting(state, "trusted_hash") or setting(state, "enabled") is False:
            skipped.append(event)
    if skipped:
        problem = (
            f"Codex skips harnez's {', '.join(skipped)}: not trusted, or switched off. "
            "Start `codex`, open /hooks and trust each."
        )
        yield Instruction(hooks_path, "hooks", problem)


def _our_hooks(events: object) -> Iterator[tuple[str, str]]:
    for event, groups in as_object(events).items():
        for at, group in enumerate(as_list(groups)):
            for n, hook in enumerate(as_list(setting(group, "hooks"))):
                if "harnez hook codex" in str(setting(hook, "command")):
                    yield event, f"{at}:{n}"
