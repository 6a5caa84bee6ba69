"""Let this machine's exports to one destination take turns."""

import fcntl
import os
from collections.abc import Iterator
from contextlib import contextmanager

from harnez.core import paths
from harnez.core.errors import Instruction, warn


@contextmanager
def folder_lock(folder: str) -> Iterator[None]:
    """Create a folder of the store, and wait until no other export is using it."""
    fd = os.open(paths.make_private_dir(folder), os.O_RDONLY)
    try:
        try:
            fcntl.flock(fd, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            problem = "another export, perhaps the daemon's, is at work. This one waits for it."
            warn(Instruction("harnez export", "lock", problem))
            fcntl.flock(fd, fcntl.LOCK_EX)
        yield
    finally:
        os.close(fd)
