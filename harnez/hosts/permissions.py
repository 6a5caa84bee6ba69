"""Read rules of the form `Tool(pattern)` from a client's settings and its command line."""

import re
from collections.abc import Iterator
from typing import Any

from harnez.hosts.settings import setting

UNKNOWN = "*"
"""Stands for rules that cannot be read, and so could match any call."""


def rules_in_settings(settings: Any) -> list[str]:
    """Return the deny and ask rules."""
    lists = [setting(settings, "permissions", key) or [] for key in ("deny", "ask")]
    return [str(rule) for each in lists for rule in (each if isinstance(each, list) else [UNKNOWN])]


def rules_in_text(text: str) -> list[str]:
    """Split a list such as `Edit, Bash(git push *)`."""
    return re.findall(r"[^\s,()]+(?:\([^)]*\))?", text)


def option_values(arguments: list[str], *options: str) -> Iterator[str]:
    """Yield each word that follows one of `options`, up to the next option."""
    is_ours = False
    for argument in arguments:
        if argument.startswith("-"):
            name, _, value = argument.partition("=")
            is_ours = name in options
            yield from [value] if is_ours and value else []
        elif is_ours:
            yield argument
