"""Nudge the agent after a long stretch in which nothing failed."""

from __future__ import annotations

import time

from harnez.hosts.launch import typed_name

TYPE_CHECKING = False
if TYPE_CHECKING:
    from harnez.capture.events import Place
    from harnez.tips.state import SessionState

# A longer gap between two calls is a pause, and counts only as this much activity.
_LONGEST_GAP_SECONDS = 600.0
LOOK_AGAIN_SECONDS = 300.0
MOST_CALLS = 1_000_000


def count_calls(state: SessionState, count: int) -> None:
    moment = time.time()
    if count and state.last_seen:
        state.quiet_seconds += min(max(moment - state.last_seen, 0), _LONGEST_GAP_SECONDS)
    state.last_seen = moment
    state.calls += count
    state.quiet_calls += count


def time_left(state: SessionState, place: Place) -> tuple[int, float]:
    """Return how many more calls, and how many seconds, may pass before a nudge could be due."""
    settings, patience = place.settings, 2 ** min(state.ignored_nudges, 6)
    if not (place.tracked and settings["tips.enabled"]):
        return MOST_CALLS, LOOK_AGAIN_SECONDS
    calls = settings["tips.quiet_calls"] * patience or MOST_CALLS + state.quiet_calls
    seconds = settings["tips.quiet_minutes"] * 60 * patience or float("inf")
    return calls - state.quiet_calls, min(seconds - state.quiet_seconds, LOOK_AGAIN_SECONDS)


def nudge(state: SessionState, place: Place) -> str | None:
    if min(time_left(state, place)) > 0:
        return None
    calls = state.quiet_calls
    state.ignored_nudges += 1
    state.end_quiet()
    return f"nothing has failed in {calls} shell calls. If all is well: {typed_name()} rate --ok"
