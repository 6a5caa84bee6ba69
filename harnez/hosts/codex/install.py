"""How Codex CLI is set up, and what in that keeps harnez from working."""

import json
import os
import re
import shlex
from collections.abc import Iterator

from harnez.core.errors import Instruction
from harnez.hosts.base import Json
from harnez.hosts.codex import HOST
from harnez.hosts.install import NO_BACKGROUND_FLAG, Installer, switched_off
from harnez.hosts.instructions import files_named, folders_down_to, texts_of
from harnez.hosts.reading import as_list, as_object
from harnez.hosts.settings import read_settings, setting

_MAX_INSTRUCTIONS_BYTES = 32 << 10


class CodexInstaller(Installer):
    shell_caveat = NO_BACKGROUND_FLAG
    package = "@openai/codex"
    min_version = "0.142.0"
    min_version_for_shell = "0.163.0"
    newest_tested_major = 0
    after_install = "Codex skips hooks until you trust them: start `codex` and open /hooks."
    instructions_file = "AGENTS.md"
    mcp_key = "mcp_servers"
    rewrite_sign = "updatedInput"

    def loaded_instructions(self, folder: str, root: str) -> list[str]:
        """Return one file's text for each folder, cut where Codex's limit cuts it."""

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

    def _problems(self, settings_path: str, project_root: str | None) -> Iterator[Instruction]:
        path = os.path.join(HOST.home(), "config.toml")
        config = read_settings(path)
        yield from switched_off([path], "features.hooks", off=False)
        if project_root and setting(config, "projects", project_root, "trust_level") != "trusted":
            yield self._untrusted(path, "projects", project_root)
        skipped = []
        for event, position in _our_hooks(setting(read_settings(settings_path), "hooks")):
            name = re.sub(r"(?<=.)(?=[A-Z])", "_", event).lower()
            state = setting(config, "hooks", "state", f"{settings_path}:{name}:{position}")
            if not setting(state, "trusted_hash") or setting(state, "enabled") is False:
                skipped.append(event)
        if skipped:
            problem = (
                f"Codex skips harnez's {', '.join(skipped)}: not trusted, or switched off. "
                "Start `codex`, open /hooks and trust each."
            )
            yield Instruction(settings_path, "hooks", problem)


INSTALL = CodexInstaller(HOST)


def _our_hooks(events: object) -> Iterator[tuple[str, str]]:
    for event, groups in as_object(events).items():
        for at, group in enumerate(as_list(groups)):
            for n, hook in enumerate(as_list(setting(group, "hooks"))):
                if "harnez hook codex" in str(setting(hook, "command")):
                    yield event, f"{at}:{n}"
