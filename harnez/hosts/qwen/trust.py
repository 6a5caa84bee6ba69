"""Find out whether Qwen Code would run harnez's hooks."""

import os
from collections.abc import Iterator

from harnez.core.errors import HarnezError, Instruction
from harnez.core.project import find_project
from harnez.hosts.folder_trust import is_trusted
from harnez.hosts.settings import read_settings, setting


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
