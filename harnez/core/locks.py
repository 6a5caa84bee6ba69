"""Lock a file. The kernel drops a lock when its holder dies, so a kill leaves nothing stale."""

import fcntl
import time

_POLL_SECONDS = 0.005


def try_lock(fd: int, *, shared: bool = False, timeout: float = 0.0) -> bool:
    """Lock an open file or folder until it is closed. Return False if `timeout` passes first."""
    deadline = time.monotonic() + timeout
    while True:
        try:
            fcntl.flock(fd, (fcntl.LOCK_SH if shared else fcntl.LOCK_EX) | fcntl.LOCK_NB)
        except BlockingIOError:
            if time.monotonic() >= deadline:
                return False
            time.sleep(_POLL_SECONDS)
        else:
            return True
