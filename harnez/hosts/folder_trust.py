"""Read a `trustedFolders.json`, which gives a level of trust for each of some folders."""

import os
import sys

from harnez.hosts.folders import is_below
from harnez.hosts.reading import as_object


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
