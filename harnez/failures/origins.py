"""Tell whether a session broke a check that failed, or found it broken or flaky."""

from bisect import bisect_right

from harnez.calls.call import Call
from harnez.failures.signatures import is_denial
from harnez.shell.effects import EDIT


def origin(
    ran_at: int, first_failed_at: int, first_passed_at: int | None, edits: list[int]
) -> str | None:
    """Return `preexisting`, `new` or None for a failed check, from the times of a session's edits.

    The check first failed with the same signature at `first_failed_at`. `edits` are in order.
    """
    if not edits or first_failed_at < edits[0]:
        return "preexisting"
    last_edit_at = edits[bisect_right(edits, ran_at) - 1]
    return "new" if first_passed_at is not None and first_passed_at < last_edit_at else None


def add_origins(calls: list[Call]) -> None:
    """Give each failed check its origin, after its resolution.

    `calls` are those that ran in one session and project, in order of time.
    """
    edits = [call.started_at for call in calls if call.is_edit and call.project_id]
    checks = [call for call in calls if call.check_result]
    latest_first = sorted(checks, key=_ran_at, reverse=True)
    first_failures = {call.signature: _ran_at(call) for call in latest_first}
    first_passes: dict[str | None, int] = {}
    last_failures: dict[str | None, Call] = {}
    for call in checks:
        failure = last_failures.pop(call.task, None)
        if call.is_pass:
            first_passes.setdefault(call.task, call.started_at)
            # Other words, even around the check, may be what made it pass.
            if failure and failure.resolution == "retry" and failure.digest == call.digest:
                failure.origin = "flaky"
        elif call.signature:
            # A sandbox's denial ends when the call is allowed, which no command shows.
            if not is_denial(call.error or ""):
                last_failures[call.task] = call
            first_failed_at = first_failures[call.signature]
            call.origin = origin(_ran_at(call), first_failed_at, first_passes.get(call.task), edits)


def _ran_at(check: Call) -> int:
    """Place a check among the edits: after its own, but before another call's of that moment."""
    return check.started_at if check.effect == EDIT else check.started_at - 1
