"""The user's settings that stored rows depend on, and stamps that tell when they have changed."""

import os

from harnez.config.cached import Settings
from harnez.core.hashing import short_hash
from harnez.core.project import Project

PRICES_KEY = "user's prices"
"""In `internal.meta`: the `prices_stamp` that the calls were priced with."""
MAP_KEY = "project map"
"""In `internal.meta`: the `map_stamp` that `internal.folders` was made with."""

_NO_PROJECT = Project(os.sep, [], None)


def users_prices() -> dict[str, dict[str, float | None]]:
    return dict(Settings(_NO_PROJECT)["prices.models"])


def users_map() -> dict[str, str]:
    return dict(Settings(_NO_PROJECT)["projects.folders"])


def prices_stamp() -> str:
    prices = users_prices()
    return short_hash(repr(prices)) if prices else ""


def map_stamp() -> str:
    words = [word for pair in sorted(users_map().items()) for word in pair]
    return short_hash(*words) if words else ""
