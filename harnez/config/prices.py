"""The user's `[prices.models]`, and whether a store's rows follow them."""

import os

from harnez.config.cached import Settings
from harnez.core.hashing import short_hash
from harnez.core.project import Project

PRICES_KEY = "user's prices"
"""In `internal.meta`: the `prices_stamp` that the calls were priced with."""


def users_prices() -> dict[str, dict[str, float | None]]:
    prices: dict[str, dict[str, float | None]] = Settings(Project(os.sep, [], None))[
        "prices.models"
    ]
    return prices


def prices_stamp() -> str:
    prices = users_prices()
    return short_hash(repr(prices)) if prices else ""
