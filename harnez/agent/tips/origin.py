"""Say when a failing check is flaky, or was failing before the session's first edit."""

from __future__ import annotations

import time

from harnez.core.text import printable
from harnez.store import recall_file

TYPE_CHECKING = False
if TYPE_CHECKING:
    from harnez.agent.tips.failure import Failure
    from harnez.agent.tips.state import SessionState

_MAX_REMEMBERED = 50
_SAID = 0


def origin_tip(failure: Failure, signatures: list[str], state: SessionState) -> str | None:
    """Each signature gets this once in a session."""
    if not failure.is_check:
        return None
    signature, at = signatures[0], failure.event["ts"]
    first = state.first_failures.setdefault(signature, at)
    state.first_failures = dict([*state.first_failures.items()][:_MAX_REMEMBERED])
    if first == _SAID:
        return None
    tip = _flaky(failure, signature) or (
        _preexisting(failure, first, state) if first < at else None
    )
    if tip:
        state.first_failures[signature] = _SAID
    return tip


def _flaky(failure: Failure, signature: str) -> str | None:
    try:
        times, day = recall_file.read(failure.context.project_key)["flaky"][signature]
        how_often = "once" if times == 1 else f"{times:d} times"
    except recall_file.SHAPE_ERRORS:
        return None
    return printable(
        f"this check may be flaky: {how_often} in this project, last on {day:.10}, it failed this "
        "way and then passed with nothing changed."
    )


def _preexisting(failure: Failure, first_failed: int, state: SessionState) -> str | None:
    from harnez.signatures import is_vague, sign

    if is_vague(sign(failure.to_sign()).text):
        return None
    state.first_edit_at = state.first_edit_at or _first_edit_at(failure)
    if not state.first_edit_at or state.first_edit_at < first_failed:
        return None
    return (
        f"this check failed the same way at {_clock(first_failed)}, before this session's first "
        f"edit at {_clock(state.first_edit_at)}. There is no need to stash your work to find out."
    )


def _first_edit_at(failure: Failure) -> int | None:
    from harnez.agent.edits import is_edit
    from harnez.hosts.transcript_calls import first_calls, with_subagents

    host, main = failure.host, failure.hook.transcript
    firsts = []
    for path in with_subagents(host, main) if main else ():
        edits = (
            call for call in first_calls(host, path, failure.hook.session_id) if is_edit(host, call)
        )
        firsts.append(next(edits, {}).get("started_at"))
    return min(filter(None, firsts), default=None)


def _clock(microseconds: int) -> str:
    return time.strftime("%H:%M:%S", time.localtime(microseconds / 1e6))
