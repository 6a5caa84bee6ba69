"""Raise the limits of tasks, under `[exec.limits]` in a project's config."""

import os
from collections.abc import Mapping

from harnez.core.durations import format_duration
from harnez.core.errors import HarnezError, Instruction
from harnez.core.files import write_atomically
from harnez.textfiles.toml_file import TomlFile


def write_limits(root: str, limits: Mapping[str, float]) -> str:
    """Return the file's path. All else in the file stays as it is."""
    path = os.path.join(root, ".harnez", "config.toml")
    config = TomlFile(path)
    keys: list[str] = []
    table = config.value
    for wanted in ("exec", "limits"):
        keys.append(next((name for name in table if name.lower() == wanted), wanted))
        table = table.get(keys[-1], {})
        if not isinstance(table, dict):
            problem = "this must be a table, such as [exec.limits]. Nothing has changed."
            raise HarnezError(Instruction(path, ".".join(keys), problem))
    config.update(keys, {task: format_duration(seconds) for task, seconds in limits.items()})
    write_atomically(path, config.data)
    return path
