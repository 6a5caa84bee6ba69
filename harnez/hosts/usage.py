"""Read the token counts of a model request."""

from harnez.calls.event import Observation
from harnez.hosts.base import Json

MAX_TOKENS = 1 << 28
MAX_USD = 10_000
_STANDARD_TIERS = ("", "standard", "default", "auto")


def count(usage: Json, *names: str) -> int:
    """Add up some fields. One that is missing or no count must not cost the call its row."""
    total = 0
    for name in names:
        value = usage.get(name)
        if type(value) is int and 0 < value < MAX_TOKENS:
            total += value
    return total


def token_counts(
    *,
    all_input: int,
    cache_read: int,
    cache_write: int,
    output: int,
    cache_write_1h: int = 0,
    cost_usd: object = None,
) -> Observation:
    """Return a request's tokens, and its cost where the host gives one.

    `all_input` includes what was cached. Without it, the rest would pass for the whole.
    """
    if not all_input:
        return {}
    counts: Observation = {
        "input_tokens": max(all_input - cache_read - cache_write, 0),
        "cache_read_tokens": cache_read,
        "cache_write_tokens": cache_write,
        "output_tokens": output,
    }
    if cache_write_1h:
        counts["cache_write_1h_tokens"] = min(cache_write_1h, cache_write)
    # A host gives 0 for a model whose price it does not know, too.
    if isinstance(cost_usd, int | float) and 0 < cost_usd < MAX_USD:
        counts["host_cost_usd"] = float(cost_usd)
    return counts


def service_tier(*names: object) -> str | None:
    """Return the first of some names of a speed or tier that is not the standard one."""
    return next((n for n in names if isinstance(n, str) and n not in _STANDARD_TIERS), None)
