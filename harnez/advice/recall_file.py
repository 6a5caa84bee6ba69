"""Read the file in which ingestion leaves what hooks need of a project. It can be made again.

It is JSON, with these keys beside `version`:

- `fixes`: `{key: [text, kind, value]}`
- `flaky`: `{signature: [times, last day]}`
- `former`: `{signature: [the ids that it had before upgrades]}`
- `advice`: `[{advice, signatures, task, timeout_s, recurrence, phrase, is_tip, until}]`. `until`
  is in seconds since 1970.
- `watched`: the words of which a passing call must have one to refute a line

One more such file holds what is known of the machine.
"""

import json
from typing import Any

from harnez.core import paths, store_files
from harnez.core.errors import HarnezError
from harnez.core.files import read_bytes
from harnez.core.hashing import short_hash

FORMAT = 2
"""Files of format 1 hold fixes that are not on the allow-list."""
MACHINE = "this machine"
"""Stands for a project's key."""
SHAPE_ERRORS = (ValueError, LookupError, TypeError, AttributeError)
"""What using a part of a damaged file may raise."""


def path(project_key: str) -> str:
    is_plain = project_key.isascii() and project_key.isalnum()
    name = project_key if is_plain else short_hash(project_key)
    return paths.in_store(store_files.RECALL, f"{name}.json")


def key(signature: str, only_for: str | None = None) -> str:
    """Return the key of a fix. `only_for` is the failed command, where the signature is generic."""
    return f"{signature} {short_hash(only_for.strip())}" if only_for else signature


def read(project_key: str) -> dict[str, Any]:
    """Return a file's content, which is empty if it is missing, damaged or of another format."""
    try:
        content: dict[str, Any] = json.loads(read_bytes(path(project_key)))
        return content if content.get("version") == FORMAT else {}
    except (OSError, HarnezError, RecursionError, *SHAPE_ERRORS):
        return {}


def former_ids(project_key: str, signature: str) -> list[str]:
    """Return the ids that a signature's failures had before upgrades."""
    try:
        return [str(each) for each in read(project_key)["former"][signature]]
    except SHAPE_ERRORS:
        return []
