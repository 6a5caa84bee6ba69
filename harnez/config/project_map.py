"""The user's `[projects.folders]`, and whether a store's rows follow it."""

import os

from harnez.config.cached import Settings
from harnez.core.hashing import short_hash
from harnez.core.project import Project

MAP_KEY = "project map"
"""In `internal.meta`: the `map_stamp` that `internal.folders` was made with."""


def users_map() -> dict[str, str]:
    projects: dict[str, str] = Settings(Project(os.sep, [], None))["projects.folders"]
    return projects


def map_stamp() -> str:
    words = [word for pair in sorted(users_map().items()) for word in pair]
    return short_hash(*words) if words else ""
