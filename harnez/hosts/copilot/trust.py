"""Find out whether Copilot CLI would run harnez's hooks."""

import os
from collections.abc import Iterator

from harnez.core.errors import HarnezError, Instruction
from harnez.core.files import is_inside
from harnez.hosts.settings import read_settings, setting


def problems(home: str, hooks_path: str, project_root: str | None) -> Iterator[Instruction]:
    config_path = os.path.join(home, "config.json")
    paths = [config_path, os.path.join(home, "settings.json"), hooks_path]
    if project_root:
        folder = os.path.join(project_root, ".github", "copilot")
        paths += [os.path.join(folder, name) for name in ("settings.json", "settings.local.json")]
    try:
        files = {path: read_settings(path) for path in paths}
    except HarnezError as error:
        yield from error.instructions
        return
    for path, found in files.items():
        if setting(found, "disableAllHooks") is True:
            problem = "hooks are switched off, so there are no tips. Remove this setting."
            yield Instruction(path, "disableAllHooks", problem)
    folders = setting(files[config_path], "trustedFolders")
    folders = folders if isinstance(folders, list) else []
    if project_root and not any(is_inside(project_root, str(folder)) for folder in folders):
        problem = (
            f"Copilot skips a project's hooks until you trust it. Run `copilot` in {project_root}."
        )
        yield Instruction(config_path, "trustedFolders", problem)
