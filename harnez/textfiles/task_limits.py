"""Raise the limits of tasks, under `[exec.limits]` in a project's config."""

import os
from collections.abc import Mapping

from harnez.core.durations import format_duration
from harnez.core.files import write_atomically
from harnez.core.project import CONFIG_FILE
from harnez.textfiles.toml_file import TomlFile


def write_limits(root: str, limits: Mapping[str, float]) -> str:
    """Write the limits, and return the file's path. All else in the file stays as it is."""
    path = os.path.join(root, CONFIG_FILE)
    config = TomlFile(path)
    keys, _ = config.find_table("exec", "limits")
    config.update(keys, {task: format_duration(seconds) for task, seconds in limits.items()})
    write_atomically(path, config.data)
    return path
