"""What to tell the agent when a call has failed."""

from typing import TypedDict

from harnez.agent.state import SessionState, remember
from harnez.agent.tips.corrections import quoting_tip, recall_tip
from harnez.agent.tips.failure import MAX_CALLS_APART, Failure, has_passed_since
from harnez.agent.tips.origin import note_first_failure, origin_tip
from harnez.agent.tips.rating import rating_tips
from harnez.agent.tips.rules import rule_tip
from harnez.core.text import printable
from harnez.failures.signatures import Signature
from harnez.runner.limits import TIMEOUT_SIGN

_WARN_AT = (3, 6, 12, 24, 48, 96)
# No hook sees another tool succeed, so its failures are a streak only in quick succession.
_MAX_TOOL_GAP_MICROSECONDS = 60_000_000


class Streak(TypedDict):
    """Failures in a row with one signature. The other fields are of the last one."""

    signature: str
    length: int
    digest: str | None
    ref: str | None
    at: int
    calls: int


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
    """Return what is known to cure a first failure, and for a later one what is news by then."""
    call, context = failure.call, failure.context
    signature = Signature(failure.signature, call.signature_text or "", call.failure_class or "")
    times = _count_repeats(failure, state)
    note_first_failure(failure, state)
    # One signature stands for every word that zsh refuses, so a repeat needs its cure too.
    if cure := quoting_tip(failure):
        return " ".join(filter(None, (rule_tip(context, signature), cure)))
    if times == 1:
        return rule_tip(context, signature) or recall_tip(failure) or origin_tip(failure, state)
    return _repeat_tip(times) or origin_tip(failure, state) or rule_tip(context, signature)


def _repeat_tip(times: int) -> str | None:
    if times not in _WARN_AT:
        return None
    return (
        f"that is the same failure {times} times running. Find its cause, or try another way, "
        "before you repeat it."
    )


def _count_repeats(failure: Failure, state: SessionState) -> int:
    """Count the failures of one program since it last passed or failed in another way."""
    call = failure.call
    name = f"{call.subagent_id or ''} {call.name}"
    last, length = state.streaks.get(name), 1
    if last and last["signature"] == failure.signature and _continues(last, failure, state):
        # A host may report one failure to two hooks.
        length = last["length"] if last["ref"] == call.id else last["length"] + 1
    streak: Streak = {
        "signature": failure.signature,
        "length": length,
        "digest": call.digest,
        "ref": call.id,
        "at": failure.at,
        "calls": state.calls,
    }
    remember(state.streaks, name, streak)
    return length


def _continues(last: Streak, failure: Failure, state: SessionState) -> bool:
    if state.calls - last["calls"] > MAX_CALLS_APART:
        return False
    if last["digest"] and failure.call.program:
        return not has_passed_since(failure, last["digest"], last["at"])
    return failure.at - last["at"] <= _MAX_TOOL_GAP_MICROSECONDS
