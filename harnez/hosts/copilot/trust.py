"""Find out whether Copilot CLI would run harnez's hooks."""

import os
from collections.abc import Iterator

from harnez.core.errors import HarnezError, Instruction
from harnez.core.files import is_inside
from harnez.core.project import find_project
from harnez.hosts.reading import as_list
from harnez.hosts.settings import read_settings, setting

# A later one overrules an earlier one, and each of them the user's.
PROJECT_SETTINGS = (
    ".claude/settings.json",
    ".claude/settings.local.json",
    ".github/copilot/settings.json",
    ".github/copilot/settings.local.json",
)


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
