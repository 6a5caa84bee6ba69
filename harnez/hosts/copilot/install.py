"""How GitHub Copilot CLI is set up, and what in that keeps harnez from working."""

import os
from collections.abc import Iterator

from harnez.core.errors import Instruction
from harnez.core.files import is_inside
from harnez.core.project import find_project
from harnez.hosts.base import Json
from harnez.hosts.copilot import HOST
from harnez.hosts.install import Installer, switched_off
from harnez.hosts.instructions import files_named, markdown_below, texts_of
from harnez.hosts.reading import as_list
from harnez.hosts.settings import read_settings, setting

_WITH_IMPORTS = (".github/copilot-instructions.md", "AGENTS.md", "CLAUDE.md")

# A later one overrules an earlier one, and each of them the user's.
PROJECT_SETTINGS = (
    ".claude/settings.json",
    ".claude/settings.local.json",
    ".github/copilot/settings.json",
    ".github/copilot/settings.local.json",
)


class CopilotInstaller(Installer):
    package = "@github/copilot"
    min_version = "1.0.70"
    newest_tested_major = 1
    # Its rules cannot tell `harnez rate` from `harnez exec`, and a hook's approval overrules them.
    after_install = (
        "Copilot cannot allow `harnez rate` alone, so --allow-rate adds nothing. For ratings with\n"
        "no prompt, install with --mcp and run: copilot --allow-tool 'harnez(harnez_rate)'"
    )
    instructions_file = ".github/copilot-instructions.md"
    automatic_keys = ("version",)
    rewrite_sign = "modifiedArgs"
    before_event = "preToolUse"

    def loaded_instructions(self, folder: str, root: str) -> list[str]:
        """Return the texts that it loads: other hosts' files too, and equal files only once."""
        texts = texts_of(files_named(_WITH_IMPORTS, folder, root), root)
        texts += texts_of(files_named(["GEMINI.md"], folder, root))
        texts += texts_of([os.path.join(HOST.home(), "copilot-instructions.md")])
        rules = markdown_below(os.path.join(root, ".claude/rules"))
        return [*dict.fromkeys(texts), *texts_of(rules)]

    def mcp_settings(self, project_root: str | None) -> tuple[str, Json]:
        users = os.path.join(HOST.home(), "mcp-config.json")
        path = os.path.join(project_root, ".github", "mcp.json") if project_root else users
        return path, {"type": "local", "tools": ["*"]}

    def _problems(self, settings_path: str, project_root: str | None) -> Iterator[Instruction]:
        config = os.path.join(HOST.home(), "config.json")
        layers = [config, os.path.join(HOST.home(), "settings.json")]
        # Those of an untrusted project count too, since Copilot asks for trust as it starts there.
        root = project_root or find_project().root
        layers += [os.path.join(root, name) for name in PROJECT_SETTINGS]
        yield from switched_off(layers, "disableAllHooks")
        yield from switched_off([settings_path], "disableAllHooks")
        trusted = as_list(setting(read_settings(config), "trustedFolders"))
        if project_root and not any(is_inside(project_root, str(folder)) for folder in trusted):
            yield self._untrusted(config, "trustedFolders", project_root)


INSTALL = CopilotInstaller(HOST)
