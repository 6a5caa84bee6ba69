"""Building blocks for the sections of the config."""

import os
from typing import Annotated, Any

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    ValidationInfo,
    WithJsonSchema,
)

from harnez.core.durations import parse_duration
from harnez.core.files import is_inside
from harnez.core.text import quoted


class Section(BaseModel):
    """A table of the config. A validator's `ValueError` text is shown as the instruction."""

    model_config = ConfigDict(extra="forbid", frozen=True, use_attribute_docstrings=True)


def _seconds(value: Any) -> float:
    seconds = parse_duration(str(value))
    if seconds is None:
        raise ValueError(f'{quoted(value)} is not a duration. Use a form like "90s" or "10m"')
    return seconds


def _stays_in_project(path: str, info: ValidationInfo) -> str:
    root = (info.context or {}).get("project_root")
    if root and not is_inside(os.path.join(root, os.path.expanduser(path)), root):
        raise ValueError(
            f"{quoted(path)} leads out of the project. Use a path inside it, or set this in your "
            "user config, since a cloned repository may only name its own files"
        )
    return path


def _lower(value: Any) -> Any:
    return value.strip().lower() if isinstance(value, str) else value


Duration = Annotated[
    float, BeforeValidator(_seconds), WithJsonSchema({"type": ["string", "number"]})
]
"""Seconds, written as a number or as text such as `10m`."""

ProjectPath = Annotated[str, AfterValidator(_stays_in_project)]
"""A path from the project's root. Only the user's own config may lead outside."""

ANY_CASE = BeforeValidator(_lower)
"""For `Annotated[Literal[...], ANY_CASE]`."""
