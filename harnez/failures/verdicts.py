"""Say of each failure in some sessions how it was resolved, and where it came from."""

from collections import defaultdict

from harnez.calls.call import NEVER_RAN, Call
from harnez.failures.command_match import OPEN_TO_ANY_PROGRAM
from harnez.failures.origins import add_origins
from harnez.failures.resolutions import add_resolutions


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
