"""Tell the gate, hooks/gates/shared.sh, for how long it may end a session's hooks without Python.

The gate counts skipped calls in the session's `.pass` file, as `skipped allowed`. It has no clock,
so the `.wake` file is dated to the time at which Python wants to run again.
"""

from __future__ import annotations

import os
import time

from harnez.core import paths
from harnez.core.files import read_text, remove, write_atomically


def allow_skipping(session_id: str, calls: int, seconds: float) -> None:
    wake = paths.session_file(session_id, "wake")
    paths.make_private_dir(os.path.dirname(wake))
    write_atomically(wake, "", sync=False)
    wake_at = time.time() + seconds
    os.utime(wake, (wake_at, wake_at))
    write_atomically(paths.session_file(session_id, "pass"), f"0 {calls}\n", sync=False)


def take_skipped_count(session_id: str) -> int:
    """Return how many calls the gate has skipped since it was last asked."""
    path = paths.session_file(session_id, "pass")
    try:
        skipped = int(read_text(path).split()[0])
    except (OSError, ValueError, IndexError):
        return 0
    remove(path)
    return skipped
