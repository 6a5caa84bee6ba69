"""How GitHub Copilot CLI is set up, and what in that keeps harnez from working."""

import os
from collections.abc import Iterator

from harnez.core.errors import HarnezError, Instruction
from harnez.core.files import is_inside
from harnez.core.project import find_project
from harnez.hosts.base import Json
from harnez.hosts.copilot import HOST
from harnez.hosts.install import Installer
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
    # Its rules cannot tell `harnez rate` from `harnez exec`, and a hook's approval overrules them.
    after_install = (
        "Copilot cannot allow `harnez rate` alone, so --allow-rate adds nothing. For ratings with\n"
        "no prompt, install with --mcp and run: copilot --allow-tool 'harnez(harnez_rate)'"
    )
    instructions_file = ".github/copilot-instructions.md"
    rewrite_sign = "modifiedArgs"
    before_event = "preToolUse"

    def loaded_instructions(self, folder: str, root: str) -> list[str]:
        return loaded(HOST.home(), folder, root)

    def mcp_settings(self, project_root: str | None) -> tuple[str, Json]:
        users = os.path.join(HOST.home(), "mcp-config.json")
        path = os.path.join(project_root, ".github", "mcp.json") if project_root else users
        return path, {"type": "local", "tools": ["*"]}

    def diagnose(self, settings_path: str, project_root: str | None) -> list[Instruction]:
        return list(problems(HOST.home(), settings_path, project_root))


INSTALL = CopilotInstaller(HOST)


def loaded(home: str, folder: str, root: str) -> list[str]:
    """It loads other hosts' files too, and files that are the same only once."""
    texts = texts_of(files_named(_WITH_IMPORTS, folder, root), root)
    texts += texts_of(files_named(["GEMINI.md"], folder, root))
    texts += texts_of([os.path.join(home, "copilot-instructions.md")])
    return [*dict.fromkeys(texts), *texts_of(markdown_below(os.path.join(root, ".claude/rules")))]


def problems(home: str, hooks_path: str, project_root: str | None) -> Iterator[Instruction]:
    """`project_root` is None for the user's hooks, which a project can switch off too."""
    try:
        yield from _problems(home, hooks_path, project_root)
    except HarnezError as error:
        yield from error.instructions


def _problems(home: str, hooks_path: str, project_root: str | None) -> Iterator[Instruction]:
    config_path, root = os.path.join(home, "config.json"), project_root or find_project().root
    layers = [config_path, os.path.join(home, "settings.json")]
    # Those of an untrusted project count too, since Copilot asks for trust as it starts there.
    layers += [os.path.join(root, name) for name in PROJECT_SETTINGS]
    deciding = [path for path in layers if _disables_hooks(path) is not None][-1:]
    for path in [*deciding, hooks_path]:
        if _disables_hooks(path) is True:
            problem = "hooks are switched off, so there are no tips. Remove this setting."
            yield Instruction(path, "disableAllHooks", problem)
    trusted = as_list(setting(read_settings(config_path), "trustedFolders"))
    if project_root and not any(is_inside(project_root, str(folder)) for folder in trusted):
        problem = (
            f"Copilot skips a project's hooks until you trust it. Run `copilot` in {project_root}."
        )
        yield Instruction(config_path, "trustedFolders", problem)


def _disables_hooks(path: str) -> object:
    return setting(read_settings(path), "disableAllHooks")
