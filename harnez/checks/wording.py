"""Phrases that the checks share."""

from collections.abc import Iterable

from harnez.core.text import closest

_MAX_OPTIONS = 30
_MAX_COMPARED_CHARS = 100


def one_of(options: Iterable[object], found: object = "") -> str:
    """Write `one of: a, b, c`, starting with the option that is most like `found`."""
    ranked = closest(str(found)[:_MAX_COMPARED_CHARS], dict.fromkeys(map(str, options)))
    hidden = len(ranked) - _MAX_OPTIONS
    more = f" (and {hidden:,} more)" if hidden > 0 else ""
    return f"one of: {', '.join(ranked[:_MAX_OPTIONS])}{more}"
