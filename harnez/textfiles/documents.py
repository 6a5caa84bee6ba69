"""Name and create files in a folder of feedback entries, tickets, cases or rules."""

import math
import os
import re
import unicodedata
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path

from harnez.core.files import remove, try_lock, write_atomically
from harnez.core.hashing import random_id


def slugify(text: str, fallback: str, limit: int = 60) -> str:
    """Make a file name of lower-case ASCII words."""
    plain = unicodedata.normalize("NFKD", text).encode("ascii", "ignore").decode().lower()
    slug = "-".join(re.findall(r"[a-z0-9]+", plain))
    return (slug if len(slug) <= limit else slug[: limit + 1].rsplit("-", 1)[0][:limit]) or fallback


def create_document(folder: Path, slug: str, text: str) -> Path:
    """Write `<slug>.md`, or `<slug>-2.md` and so on. Never overwrites, under a race either."""
    temporary = folder / f".{random_id()}.draft"
    write_atomically(temporary, text)
    try:
        path, numbers = folder / f"{slug}.md", count(2)
        while True:
            with suppress(FileExistsError):
                os.link(temporary, path)
                return path
            path = folder / f"{slug}-{next(numbers)}.md"
    finally:
        remove(temporary)


@contextmanager
def locked(folder: str | Path) -> Iterator[None]:
    """Keep other processes that change the folder's files waiting until the block ends."""
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        with suppress(OSError):  # Some network file systems cannot lock a folder.
            try_lock(descriptor, timeout=math.inf)
        yield
    finally:
        os.close(descriptor)
