"""Look into a host's own settings, to say why its hooks would not run."""

import json
import os
import re
import sys
import tomllib
from typing import Any

from harnez.core.errors import HarnezError, Instruction
from harnez.core.files import read_text
from harnez.hosts.folders import is_below
from harnez.hosts.reading import as_object

_STRING_OR_COMMENT = re.compile(r'("(?:[^"\\]|\\.)*+")|//[^\n]*|/\*.*?\*/', re.S)


def read_settings(path: str) -> Any:
    """Read TOML, or JSON with comments. A missing file is empty; a broken one is refused."""
    try:
        text = read_text(path)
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
    """The rule for the nearest folder decides."""
    matches = {}
    for path, level in as_object(rules).items():
        top = os.path.dirname(path) if level == "TRUST_PARENT" else path
        if is_below(_comparable(folder), _comparable(top)):
            matches[path] = level
    return bool(matches) and matches[max(matches, key=len)] != "DO_NOT_TRUST"


def _comparable(path: str) -> str:
    """On macOS, folders are stored in lower case and compared so."""
    resolved = os.path.realpath(path)
    return resolved.lower() if sys.platform == "darwin" else resolved
