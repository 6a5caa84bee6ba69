"""Read the token counts of a model request."""

from harnez.calls.event import Observation
from harnez.hosts.base import Json

MAX_TOKENS = 1 << 28


def count(usage: Json, *names: str) -> int:
    """Add up some fields. One that is missing or no count must not cost the call its row."""
    total = 0
    for name in names:
        value = usage.get(name)
        if type(value) is int and 0 < value < MAX_TOKENS:
            total += value
    return total


def token_counts(*, all_input: int, cache_read: int, cache_write: int, output: int) -> Observation:
    """`all_input` includes what was cached. Without it, the rest would pass for the whole."""
    if not all_input:
        return {}
    return {
        "input_tokens": max(all_input - cache_read - cache_write, 0),
        "cache_read_tokens": cache_read,
        "cache_write_tokens": cache_write,
        "output_tokens": output,
    }
