"""Find out whether Pi would load a project's extension."""

import os
from collections.abc import Iterator

from harnez.core.errors import HarnezError, Instruction
from harnez.hosts.folders import is_below
from harnez.hosts.reading import as_object
from harnez.hosts.settings import read_settings, setting


def problems(home: str, project_root: str) -> Iterator[Instruction]:
    path, root = os.path.join(home, "trust.json"), os.path.realpath(project_root)
    try:
        decisions = as_object(read_settings(path))
        default = setting(read_settings(os.path.join(home, "settings.json")), "defaultProjectTrust")
    except HarnezError as error:
        yield from error.instructions
        return
    around = [top for top in decisions if is_below(root, top) and decisions[top] is not None]
    if not (decisions[max(around, key=len)] if around else default == "always"):
        problem = "Pi skips a project's extensions until you trust it. Run `pi` there."
        yield Instruction(path, project_root, problem)
