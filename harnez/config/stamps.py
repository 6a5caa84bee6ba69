"""The user's settings that stored rows depend on, and stamps that tell when they have changed."""

import os
from typing import Any

from harnez.config.cached import Settings
from harnez.core.hashing import short_hash
from harnez.core.project import Project

PRICES_KEY = "user's prices"
"""In `internal.meta`: the `prices_stamp` that the calls were priced with."""
MAP_KEY = "project map"
"""In `internal.meta`: the `map_stamp` that `internal.folders` was made with."""


def users_prices() -> dict[str, dict[str, float | None]]:
    return _users_table("prices.models")


def users_map() -> dict[str, str]:
    return _users_table("projects.folders")


def prices_stamp() -> str:
    prices = users_prices()
    return short_hash(repr(prices)) if prices else ""


def map_stamp() -> str:
    words = [word for pair in sorted(users_map().items()) for word in pair]
    return short_hash(*words) if words else ""


def _users_table(key: str) -> dict[str, Any]:
    return dict(Settings(Project(os.sep, [], None))[key])
