"""Say of each failure how it was resolved, and whether the session broke a check that failed."""

from bisect import bisect_right
from collections import defaultdict

from harnez.calls.call import NEVER_RAN, Call
from harnez.failures.command_match import OPEN_TO_ANY_PROGRAM
from harnez.failures.resolutions import add_resolutions
from harnez.failures.signatures import is_denial
from harnez.shell.effects import EDIT


def add_verdicts(calls: list[Call]) -> None:
    """Give each failure its resolution, fix and origin. `calls` are in order of time."""
    failures = defaultdict(list)
    for call in calls:
        if call.signature:
            failures[call.session_id].append(call)
    groups = defaultdict(list)
    for call in calls:
        if call.session_id in failures and call.outcome not in NEVER_RAN:
            groups[call.session_id, call.project_id].append(call)
    for (session_id, _), group in groups.items():
        add_resolutions(_bearing_on(failures[session_id], group))
        add_origins(group)


def _bearing_on(failures: list[Call], calls: list[Call]) -> list[Call]:
    """Return the calls that change something, or that could do the job of one of `failures`."""
    if any(failure.failure_class in OPEN_TO_ANY_PROGRAM for failure in failures):
        return calls
    names = {"cd", *(failure.name for failure in failures)}
    return [call for call in calls if call.effect is not None or call.name in names]


def add_origins(calls: list[Call]) -> None:
    """Say of each failed check whether it is `preexisting`, `new` or `flaky`.

    `calls` are those that ran in one session and project, in order of time.
    """
    edits = [call.started_at for call in calls if call.is_edit and call.project_id]
    checks = [call for call in calls if call.check_kind or call.is_check]
    preexisting = {call.signature for call in checks if not _edits_before(call, edits)}
    first_passes: dict[str | None, int] = {}
    last_failures: dict[str | None, Call] = {}
    for call in checks:
        failure = last_failures.pop(call.task, None)
        if call.passed:
            first_passes.setdefault(call.task, call.started_at)
            if failure and failure.resolution == "retry":
                failure.origin = "flaky"
        elif call.signature:
            # A sandbox's denial ends when the call is allowed, which no command shows.
            if not is_denial(call.error or ""):
                last_failures[call.task] = call
            first_pass = first_passes.get(call.task)
            if call.signature in preexisting:
                call.origin = "preexisting"
            elif first_pass is not None and first_pass < edits[_edits_before(call, edits) - 1]:
                call.origin = "new"


def _edits_before(call: Call, edits: list[int]) -> int:
    """Count the edits that a check has seen. A command that edits and checks has edited first."""
    return bisect_right(edits, call.started_at if call.effect == EDIT else call.started_at - 1)
