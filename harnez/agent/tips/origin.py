"""Say when a failing check is flaky, or was failing before the session's first edit."""

import re
import time
from typing import TypedDict

from harnez.advice import recall_file
from harnez.agent.seen_calls import call_in_transcript
from harnez.agent.state import MAX_REMEMBERED, SessionState
from harnez.agent.tips.failure import Failure, has_passed_since
from harnez.calls.digest import digest
from harnez.core.text import printable
from harnez.failures.origins import origin
from harnez.failures.signatures import is_vague

_MAX_CHARS = 20_000


class FirstFailure(TypedDict):
    at: int
    digest: str | None
    lines: list[str]


def note_first_failure(failure: Failure, state: SessionState) -> None:
    if failure.call.check_result and len(state.first_failures) < MAX_REMEMBERED:
        first = FirstFailure(
            at=failure.at, digest=failure.call.digest, lines=_hashed_lines(failure)
        )
        state.first_failures.setdefault(failure.signature, first)


def origin_tip(failure: Failure, state: SessionState) -> str | None:
    """Return the tip on a failed check's origin, once in a session for each signature."""
    first = state.first_failures.get(failure.signature)
    if not (first and failure.call.check_result):
        return None
    tip = _flaky(failure)
    if not tip and first["at"] != failure.at and set(_hashed_lines(failure)) <= set(first["lines"]):
        tip = _preexisting(failure, first, state)
    if tip:
        state.first_failures[failure.signature] = None
    return tip


def _hashed_lines(failure: Failure) -> list[str]:
    """Hash the lines that tell of a failure: a signature names only the first fault of several."""
    telling = re.findall(r"(?im)^.*(?:fail|error).*$", failure.raw_output[-_MAX_CHARS:])
    plain = (re.sub(r"\d+(?! fail| error|\d)", "", line) for line in telling[:MAX_REMEMBERED])
    return [digest(line)[:8] for line in plain]


def _flaky(failure: Failure) -> str | None:
    try:
        times, day = recall_file.read(failure.context.project_key)["flaky"][failure.signature]
        how_often = "once" if times == 1 else f"{times:d} times"
    except recall_file.SHAPE_ERRORS:
        return None
    return printable(
        f"this check may be flaky: {how_often} in this project, last on {day:.10}, it failed this "
        "way and then passed with nothing changed."
    )


def _preexisting(failure: Failure, first: FirstFailure, state: SessionState) -> str | None:
    """Return a tip if the check failed like this before the first edit, and never passed since."""
    if is_vague(failure.call.signature_text or ""):
        return None
    state.first_edit_at = state.first_edit_at or _first_edit_at(failure)
    if not state.first_edit_at:
        return None  # Nothing is edited yet, so nobody wonders.
    if origin(failure.at, first["at"], None, [state.first_edit_at]) != "preexisting":
        return None
    digests = {first["digest"], failure.call.digest}
    if any(has_passed_since(failure, each, first["at"]) for each in digests):
        return None
    return (
        f"this check failed the same way at {_clock(first['at'])}, before this session's first "
        f"edit at {_clock(state.first_edit_at)}. There is no need to stash your work to find out."
    )


def _first_edit_at(failure: Failure) -> int | None:
    host, main = failure.host, failure.hook.transcript
    firsts = []
    for path in host.history.with_subagents(main) if main else ():
        seen = host.history.first_calls(path, failure.hook.session_id)
        calls = (call_in_transcript(host, each) for each in seen)
        firsts.append(next((call.started_at for call in calls if call and call.is_edit), None))
    return min(filter(None, firsts), default=None)


def _clock(microseconds: int) -> str:
    return time.strftime("%H:%M:%S", time.localtime(microseconds / 1e6))
