"""Take calls and ratings beyond one machine."""

import math
import os
from collections.abc import Iterator
from contextlib import contextmanager

from harnez.core import paths
from harnez.core.errors import Instruction, warn
from harnez.core.files import try_lock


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
