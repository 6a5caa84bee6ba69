"""Read a host's own settings: its permission rules, and what keeps its hooks from running."""

import json
import os
import re
import sys
import tomllib
from collections.abc import Iterator
from typing import Any

from harnez.core.errors import HarnezError, Instruction
from harnez.core.files import read_text
from harnez.hosts.reading import as_object, is_below

_STRING_OR_COMMENT = re.compile(r'("(?:[^"\\]|\\.)*+")|//[^\n]*|/\*.*?\*/', re.S)
UNKNOWN = "*"
"""Stands for rules that cannot be read, and so could match any call."""


def read_settings(path: str) -> Any:
    """Read TOML, or JSON with comments. A missing file is empty; a broken one is refused."""
    try:
        text = read_text(path, errors="replace")
        if path.endswith(".toml"):
            return tomllib.loads(text)
        return json.loads(_STRING_OR_COMMENT.sub(lambda m: m[1] or " ", text).strip() or "{}")
    except (FileNotFoundError, NotADirectoryError):
        return {}
    except (OSError, ValueError, RecursionError) as error:
        problem = f"it cannot be read ({error}). Fix that, since the agent needs it too."
        raise HarnezError(Instruction(path, "syntax", problem)) from None


def setting(settings: Any, *keys: str) -> Any:
    """Return the value under `keys`, or None."""
    for key in keys:
        settings = settings.get(key) if isinstance(settings, dict) else None
    return settings


def is_trusted(folder: str, rules: object) -> bool:
    """Tell whether a folder is trusted. The rule for the nearest folder above it decides."""
    matches = {}
    for path, level in as_object(rules).items():
        top = os.path.dirname(path) if level == "TRUST_PARENT" else path
        if is_below(_comparable(folder), _comparable(top)):
            matches[path] = level
    return bool(matches) and matches[max(matches, key=len)] != "DO_NOT_TRUST"


def _comparable(path: str) -> str:
    """Resolve a path. On macOS, hosts store and compare folders in lower case."""
    resolved = os.path.realpath(path)
    return resolved.lower() if sys.platform == "darwin" else resolved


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
