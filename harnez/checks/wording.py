"""Phrases that the checks share."""

from collections.abc import Iterable

from harnez.instruction import closest

_MOST_OPTIONS = 30
_LONGEST_COMPARED = 100


def one_of(options: Iterable[object], found: object = "") -> str:
    """Write `one of: a, b, c`, starting with the option that is most like `found`."""
    ranked = closest(str(found)[:_LONGEST_COMPARED], dict.fromkeys(map(str, options)))
    hidden = len(ranked) - _MOST_OPTIONS
    more = f" (and {hidden:,} more)" if hidden > 0 else ""
    return f"one of: {', '.join(ranked[:_MOST_OPTIONS])}{more}"
