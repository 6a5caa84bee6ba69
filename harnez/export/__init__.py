"""Take calls and ratings beyond one machine."""

import math
import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import TypeVar

from harnez.core import paths
from harnez.core.errors import Instruction, warn
from harnez.core.files import try_lock

_T = TypeVar("_T")


@contextmanager
def folder_lock(folder: str) -> Iterator[None]:
    """Create a folder of the store, and wait until no other export is using it."""
    fd = os.open(paths.make_private_dir(folder), os.O_RDONLY)
    try:
        if not try_lock(fd):
            problem = "another export, perhaps the daemon's, is at work. This one waits for it."
            warn(Instruction("harnez export", "lock", problem))
            try_lock(fd, timeout=math.inf)
        yield
    finally:
        os.close(fd)


def batches(
    items: Iterable[_T], max_count: int, size_of: Callable[[_T], int], max_size: int
) -> Iterator[list[_T]]:
    """Group items in their order. A batch ends with the item that brings it to either limit."""
    batch, size = [], 0
    for item in items:
        batch.append(item)
        size += size_of(item)
        if len(batch) == max_count or size >= max_size:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch
