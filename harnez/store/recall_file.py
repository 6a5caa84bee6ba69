"""The file in which ingestion leaves one project's fixes for hooks. It can always be made again.

It is JSON: `{"version": 1, "fixes": {key: [command, resolution, times]}}`.
"""

from __future__ import annotations

from harnez.core import paths, store_files
from harnez.core.hashing import short_hash

FORMAT = 1


def path(project_id: str) -> str:
    name = project_id if project_id.isascii() and project_id.isalnum() else short_hash(project_id)
    return paths.in_store(store_files.RECALL, f"{name}.json")


def key(signature: str, only_for: str | None = None) -> str:
    """`only_for` is the command that failed, where the signature alone says too little."""
    return f"{signature} {short_hash(only_for.strip())}" if only_for else signature
