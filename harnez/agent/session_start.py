"""Say something once at a session's start, though the user's and the project's hook both run."""

from __future__ import annotations

import fcntl
import os
import time

from harnez.core import paths
from harnez.core.hashing import short_hash

TYPE_CHECKING = False
if TYPE_CHECKING:
    from harnez.hosts.hooks import HookEvent

# Both get the same payload. So may a later start, such as a second compaction.
_SAME_START_SECONDS = 5


def is_first_hook(hook: HookEvent, text: str) -> bool:
    """Tell whether no other hook has said `text` for this start. Without a store, none has."""
    path = paths.session_file(hook.session_id, f"said-{short_hash(str(hook.payload), text)}")
    try:
        paths.make_private_dir(os.path.dirname(path))
        with open(path, "ab") as file:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            found = os.fstat(file.fileno())
            if found.st_size and abs(time.time() - found.st_mtime) < _SAME_START_SECONDS:
                return False
            file.write(b".")
    except BlockingIOError:
        return False
    except OSError:
        pass
    return True
