"""What to tell the agent when a call has failed."""

from __future__ import annotations

from typing import TYPE_CHECKING

from harnez.agent.tips.failure import Failure
from harnez.agent.tips.last_success import has_passed_since
from harnez.agent.tips.origin import note_first_failure, origin_tip
from harnez.agent.tips.quoting import quoting_tip
from harnez.agent.tips.rating import rating_tips
from harnez.agent.tips.recall import recall_tip
from harnez.agent.tips.rules import rule_tip
from harnez.agent.tips.state import SessionState
from harnez.core.text import printable
from harnez.runner.limits import TIMEOUT_SIGN

if TYPE_CHECKING:
    from harnez.agent.tips.state import Streak


_WARN_AT = (3, 6, 12, 24, 48, 96)
_MAX_REMEMBERED = 20
_MAX_CALLS_APART = 20
# No hook sees another tool succeed, so its failures are a streak only in quick succession.
_MAX_TOOL_GAP_MICROSECONDS = 60_000_000


def failure_tips(failure: Failure, state: SessionState) -> list[str]:
    """Return the most useful tip for a failure. Behind another, a request to rate it waits."""
    state.end_quiet()
    if not failure.context.settings["tips.enabled"]:
        return []
    tip = "; ".join(filter(None, (_silent_step(failure), _best_advice(failure, state))))
    requests = []
    if failure.context.tracked and not failure.is_hidden:
        # The message of a limit has already told the agent what to run next.
        is_told = bool(tip) or TIMEOUT_SIGN in (failure.seen.get("error") or "")
        requests = rating_tips(failure, state, later=is_told)
    return [tip] if tip else requests


def _silent_step(failure: Failure) -> str | None:
    """Tell of a failure that neither the call's exit status nor its output shows."""
    if not failure.is_silent:
        return None
    step = printable(failure.call.suspect or "a step failed")
    return f"that call failed: {step}, which the pipe hides"


def _best_advice(failure: Failure, state: SessionState) -> str | None:
    """A first failure gets what is known to cure it, and a later one what is news by then."""
    from harnez.failures.signatures import Signature

    call = failure.call
    signature = Signature(call.signature or "", call.signature_text or "", call.failure_class or "")
    times = _count_repeats(failure, signature.id, state)
    note_first_failure(failure, signature.id, state)
    # One signature stands for every word that zsh refuses, so a repeat needs its cure too.
    if cure := quoting_tip(failure):
        return " ".join(filter(None, (rule_tip(failure.context, signature), cure)))
    if times == 1:
        return (
            rule_tip(failure.context, signature)
            or recall_tip(failure, signature.id)
            or origin_tip(failure, signature.id, state)
        )
    return (
        _repeat_tip(times)
        or origin_tip(failure, signature.id, state)
        or rule_tip(failure.context, signature)
    )


def _repeat_tip(times: int) -> str | None:
    if times not in _WARN_AT:
        return None
    return (
        f"that is the same failure {times} times running. Find its cause, or try another way, "
        "before you repeat it."
    )


def _count_repeats(failure: Failure, signature: str, state: SessionState) -> int:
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
