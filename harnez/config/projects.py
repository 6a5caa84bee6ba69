"""The settings under `[projects]`."""

import os
from typing import Annotated

from pydantic import AfterValidator

from harnez.config.fields import Section


def _is_folder(pattern: str) -> str:
    if not (os.path.isabs(os.path.expanduser(pattern)) or pattern.startswith("*")):
        raise ValueError('this is no whole path. Start it with / or ~, like "~/work/api-*"')
    return pattern


def _is_named(project: str) -> str:
    if not project.strip():
        raise ValueError("this names no project. Give its name or its folder")
    return project.strip()


class Projects(Section):
    folders: dict[
        Annotated[str, AfterValidator(_is_folder)], Annotated[str, AfterValidator(_is_named)]
    ] = {}
    """The project, by name or folder, that folders belong to, as in `"~/work/api-*" = "api"`."""
