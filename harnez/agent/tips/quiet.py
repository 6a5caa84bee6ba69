"""Nudge the agent after a long stretch in which nothing failed.

Quiet calls pass the gate, hooks/gates/shared.sh, without Python. It counts them in the session's
`.pass` file, as `skipped allowed`. It has no clock, so the `.wake` file is dated to the time at
which Python wants to run again.
"""

import os
import time

from harnez.agent.state import SessionState
from harnez.calls.context import ProjectContext
from harnez.core import paths
from harnez.core.files import read_text, remove, write_atomically
from harnez.core.launcher import typed_name

# A longer gap between two calls is a pause, and counts only as this much activity.
_MAX_GAP_SECONDS = 600.0
MAX_SKIP_SECONDS = 300.0
MAX_CALLS = 1_000_000


def count_calls(state: SessionState, count: int) -> None:
    moment = time.time()
    if count and state.last_seen:
        state.quiet_seconds += min(max(moment - state.last_seen, 0), _MAX_GAP_SECONDS)
    state.last_seen = moment
    state.calls += count
    state.quiet_calls += count


def time_left(state: SessionState, context: ProjectContext) -> tuple[int, float]:
    """Return how many more calls, and how many seconds, may pass before a nudge could be due."""
    settings, backoff = context.settings, 2 ** min(state.ignored_nudges, 6)
    if not (context.tracked and settings["tips.enabled"]):
        return MAX_CALLS, MAX_SKIP_SECONDS
    calls = settings["tips.quiet_calls"] * backoff or MAX_CALLS + state.quiet_calls
    seconds = settings["tips.quiet_minutes"] * 60 * backoff or float("inf")
    return calls - state.quiet_calls, min(seconds - state.quiet_seconds, MAX_SKIP_SECONDS)


def nudge(state: SessionState, context: ProjectContext) -> str | None:
    if min(time_left(state, context)) > 0:
        return None
    calls = state.quiet_calls
    state.ignored_nudges += 1
    state.end_quiet()
    return (
        f"nothing has failed in {calls} shell calls. If all is well, run: {typed_name()} rate --ok"
    )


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
