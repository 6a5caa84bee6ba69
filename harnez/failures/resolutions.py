"""Find out, within one session, whether each failure was resolved and what did it.

A failure is resolved when a call that does the same job passes. A command is named as the fix only
when nothing else that the session did in between could have been.
"""

import re
from collections import deque
from dataclasses import dataclass

from harnez.calls.call import Call
from harnez.calls.long_texts import whole
from harnez.calls.observation import SHELL_TOOL
from harnez.failures.differences import command_fix, difference
from harnez.failures.invocations import (
    CODE_FAILURES,
    OPEN_TO_ANY_PROGRAM,
    Invocation,
    can_substitute,
    failed_invocation,
    invocations_of,
    is_same_job,
    may_be_same_job,
)
from harnez.shell.effects import EDIT
from harnez.shell.safe_fixes import Fix

# After longer than this, a person may well have stepped in unseen.
_EVIDENCE_MICROSECONDS = 30 * 60 * 1_000_000
_MAX_CHANGES = 20
# Older failures are resolved only by the very same command, which needs no parsing.
_LATEST_COMPARED = 10
_CALLS_COMPARED = 100
_BOOKKEEPING = re.compile(r"git (add|commit|push|fetch|tag|branch|remote)\b")
_QUOTED_NAME = re.compile(r"""['"`]([\w@./-]{3,})['"`]""")

_Identity = tuple[int, str | None]


@dataclass(slots=True, eq=False)
class _Unresolved:
    """The failures of one command with one signature, and where the last of them stands."""

    failures: list[Call]
    position: int
    changes_before: int


def bearing_on(failures: list[Call], calls: list[Call]) -> list[Call]:
    """Return the calls that change something, or that could do the job of one of `failures`."""
    if any(failure.failure_class in OPEN_TO_ANY_PROGRAM for failure in failures):
        return calls
    names = {"cd", *(failure.name for failure in failures)}
    return [call for call in calls if call.effect is not None or call.name in names]


def add_resolutions(calls: list[Call]) -> None:
    """Give each failure that a later call resolves its recovery time, resolution and fix.

    `calls` are those that ran in one session and project, in order of time.
    """
    waiting: dict[_Identity, dict[str, _Unresolved]] = {}
    recent: deque[tuple[_Identity, str]] = deque(maxlen=_LATEST_COMPARED)
    changes: list[Call] = []
    for position, call in enumerate(calls):
        if waiting and call.is_pass:
            retried = set(waiting.get(_identity(call), {}).values())
            for identity, signature in recent:
                other = waiting[identity].get(signature)
                is_near = other and other.position >= position - _CALLS_COMPARED
                if other and is_near and _retries(other.failures[-1], call):
                    retried.add(other)
            for failure in _resolve(retried, changes, call) if retried else ():
                del waiting[_identity(failure)][failure.signature or ""]
        if _changes_something(call):
            changes.append(call)
        if call.signature:
            identity = _identity(call)
            alike = waiting.setdefault(identity, {})
            failures = alike[call.signature].failures if call.signature in alike else []
            failures.append(call)
            alike[call.signature] = _Unresolved(failures, position, len(changes))
            recent.append((identity, call.signature))


def _resolve(retried: set[_Unresolved], changes: list[Call], passed: Call) -> list[Call]:
    """Resolve the failures that had ended before `passed` did. Return the last of each kind."""
    resolved, credited = [], set()
    for each in sorted(retried, key=lambda each: -each.position):
        last = each.failures[-1]
        if _end(passed) <= _end(last):
            continue
        between = changes[each.changes_before : each.changes_before + _MAX_CHANGES + 1]
        resolution, fix = _explain(last, between, passed)
        for failure in each.failures:
            failure.recovery_ms = (_end(passed) - failure.started_at) // 1000
            failure.resolution = resolution
        # One success is one piece of evidence, however many ways had failed before it.
        if fix and last.signature not in credited:
            credited.add(last.signature)
            last.fix, last.fix_kind, last.fix_value = fix.text, fix.kind, fix.value
        resolved.append(last)
    return resolved


def _changes_something(call: Call) -> bool:
    # A command that edits and then fails its tests has edited all the same.
    if call.effect == EDIT and call.command:
        return True
    took_effect = call.outcome in ("ok", "unknown") and not call.signature
    return took_effect and bool(call.effect or call.name == "cd")


def _key(call: Call) -> int:
    """Return what calls of the very same command, or of one other tool, have in common."""
    return hash(_text(call) or call.digest or call.id if call.tool == SHELL_TOOL else call.tool)


def _identity(call: Call) -> _Identity:
    return _key(call), call.cwd if call.command else None


def _text(call: Call) -> str:
    return whole(call.command) or ""


def _end(call: Call) -> int:
    return call.ended_at or call.started_at


def _failed_run(call: Call) -> Invocation | None:
    if not call.command:
        return None
    return failed_invocation(_text(call), call.name, call.cwd, call.failure_class or "")


def _retries(failed: Call, call: Call) -> bool:
    """Tell whether `call` does the job of `failed`. Most are ruled out without being parsed."""
    if not (failed.name == call.name or _may_stand_in(failed, call)):
        return False
    old = _failed_run(failed)
    if old is None or not may_be_same_job(old, _text(call), failed.failure_class or ""):
        return False
    return _same_job_in(call, failed) is not None


def _may_stand_in(failed: Call, call: Call) -> bool:
    """Tell whether another program may do the job, as `python3` does for a missing `python`."""
    if _follows_another(failed, call):
        return True
    if failed.failure_class not in OPEN_TO_ANY_PROGRAM:
        return False
    is_missing = failed.failure_class == "missing_program"
    is_wrapped = f"{failed.name} {call.name}" in _text(failed)
    return is_wrapped or (is_missing and can_substitute(failed.name, call.name))


def _follows_another(failed: Call, call: Call) -> bool:
    """Tell whether `call` runs the failed program after its own, as in `make gen && go test`."""
    command = _text(call)
    return "&&" in command and call.name != failed.name and f"&& {failed.name} " in f"{command} "


def _same_job_in(call: Call, failed: Call) -> Invocation | None:
    old = _failed_run(failed)
    program = failed.name if _follows_another(failed, call) else call.name
    runs = invocations_of(_text(call), program, call.cwd) if call.command else ()
    alike = (run for run in runs if old and is_same_job(old, run, failed.failure_class or ""))
    return next(alike, None)


def _explain(failed: Call, between: list[Call], passed: Call) -> tuple[str, Fix | None]:
    """Return how the failure was resolved, and what did it if that is plain and safe to say."""
    is_late = passed.started_at - _end(failed) > _EVIDENCE_MICROSECONDS
    if (
        is_late
        or len(between) > _MAX_CHANGES
        or not failed.command
        or passed.started_at < _end(failed)
    ):
        return "unclear", None
    if failed.name != "git":
        between = [call for call in between if not _BOOKKEEPING.match(_text(call))]
    others = list({_key(call): call for call in between if call.effect != EDIT}.values())
    if any(call.effect == EDIT for call in between) or (
        passed.effect == EDIT and failed.effect != EDIT
    ):
        return "unclear" if others else "edit", None
    old = _failed_run(failed)
    new = old if _identity(passed) == _identity(failed) else _same_job_in(passed, failed)
    if old and new and old.folder != new.folder:
        others = [call for call in others if call.name != "cd"]
    if others:
        others = others if len(others) == 1 else _naming_the_fault(failed, others)
        if len(others) != 1 or (old and new and old.start != new.start):
            return "unclear", None
        fix = command_fix(_text(others[0]), failed.failure_class or "")
        return "command" if fix else "unclear", fix
    if old is None or new is None or old == new:
        return "retry", None
    if old.script != new.script:
        return "edit", None
    # Quieter output makes no test pass; a variable, a wrapper or a step in front of it can.
    if old.start == new.start and failed.failure_class in CODE_FAILURES:
        return "unclear", None
    return "variant", difference(old, new, failed.failure_class or "", failed.signature_text or "")


def _naming_the_fault(failed: Call, calls: list[Call]) -> list[Call]:
    """Return the commands that name what was missing, as an install of it does."""
    if failed.failure_class == "missing_program":
        names = [failed.name]
    elif failed.failure_class == "missing_module":
        names = _QUOTED_NAME.findall(failed.signature_text or "")
    else:
        return []
    return [c for c in calls if any(name.lower() in _text(c).lower() for name in names)]
