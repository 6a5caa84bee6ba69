"""Warn when the same failure repeats."""

from __future__ import annotations

from typing import TYPE_CHECKING

from harnez.agent.tips.failure import Failure
from harnez.agent.tips.last_success import has_passed_since
from harnez.agent.tips.state import SessionState

if TYPE_CHECKING:
    from harnez.agent.tips.state import Streak

_WARN_AT = (3, 6, 12, 24, 48, 96)
_MAX_REMEMBERED = 20
_MAX_CALLS_APART = 20
# No hook sees another tool succeed, so its failures are a streak only in quick succession.
_MAX_TOOL_GAP_MICROSECONDS = 60_000_000


def repeat_tip(times: int) -> str | None:
    if times not in _WARN_AT:
        return None
    return (
        f"that is the same failure {times} times running. Find its cause, or try another way, "
        "before you repeat it."
    )


def count_repeats(failure: Failure, signature: str, state: SessionState) -> int:
    """Count the failures of one program since it last passed or failed in another way."""
    call = failure.call
    name = f"{call.subagent_id or ''} {call.name}"
    last = state.streaks.pop(name, None)
    if last is None or not _continues(last, failure, signature, state):
        length = 1
    elif last["ref"] == call.id:  # A host may report one failure to two hooks.
        length = last["length"]
    else:
        length = last["length"] + 1
    state.streaks[name] = {
        "signature": signature,
        "length": length,
        "digest": call.digest,
        "ref": call.id,
        "at": failure.at,
        "calls": state.calls,
    }
    state.streaks = dict([*state.streaks.items()][-_MAX_REMEMBERED:])
    return length


def _continues(last: Streak, failure: Failure, signature: str, state: SessionState) -> bool:
    if last["signature"] != signature or state.calls - last["calls"] > _MAX_CALLS_APART:
        return False
    if last["digest"] and failure.call.program:
        return not has_passed_since(failure, last["digest"], last["at"])
    return failure.at - last["at"] <= _MAX_TOOL_GAP_MICROSECONDS
