"""Choose the faults that deserve a line, and say whether each is a project's or the machine's."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from heapq import nlargest

from harnez.advice.cures import own_cure, project_cure
from harnez.advice.faults import MAX_FILES, Failure, Fault, faults_of, grouped, joined
from harnez.advice.passes import MIN_SESSIONS, History, is_true
from harnez.failures.causes import ERROR, GLOB, NO_FILE, PROGRAM
from harnez.shell.safe_fixes import Fix

# Each fault is held against the calls by a query, so only a project's commonest are.
_MAX_FAULTS = 60
_MAX_RULES = 8
# Any other cure, such as a variable, is one line whichever task needs it.
_OF_ONE_TASK = ("drop_option", "argument", "folder", "command", "setup")


def true_faults(
    failures: list[Failure], is_wanted: Callable[[Failure], bool], history: History
) -> list[Fault]:
    """Return the machine's faults and those of the wanted projects, with their cures.

    A fault is the machine's if it is of such a kind, the project has no cure of its own for it,
    and the calls of no project refute it.
    """
    by_key = grouped(faults_of(failures), lambda fault: fault.key)
    poolable = {key for key, alike in by_key.items() if _is_of_the_machine(joined(alike, None))}
    faults = [
        fault
        for key, alike in by_key.items()
        for fault in alike
        if key in poolable or is_wanted(fault.typical)
    ]
    _add_cures(faults, history)
    pooled = [f for f in faults if f.key in poolable and not _needs_the_project(f.cure)]
    pools = [joined(alike, None) for alike in grouped(pooled, lambda f: f.key).values()]
    of_machine = list(_true_ones(pools, history))
    taken = {failure for fault in of_machine for failure in fault.failures}
    left = [f for f in faults if f.typical not in taken and is_wanted(f.typical)]
    return [*_true_ones(left, history), *of_machine]


def _is_of_the_machine(fault: Fault) -> bool:
    """Tell whether a fault may lie in the computer's shell, tools or guards."""
    kind = fault.typical.failure_class
    if fault.cause in (GLOB, PROGRAM):  # A program that is named by its path is the project's.
        return fault.cause == GLOB or "/" not in (fault.typical.text or "")
    if fault.cause != ERROR or kind not in ("missing_program", "usage", "refused"):
        return False
    is_in_several = len({failure.project_id for failure in fault.failures}) > 1
    run = fault.typical.run
    if kind == "refused" or not run:  # A hook may be the project's own, and git's hooks are.
        return is_in_several and (fault.typical.never_ran or not run)
    # What a script or a task runner refuses depends on the project's files.
    if "/" in run.launcher or run.step.program.kind == "task runner":
        return False
    # Any other line would quote the error, which must not travel from one project to the rest.
    return is_in_several or bool(fault.options_of_a_reader)


def _needs_the_project(cure: Fix | None) -> bool:
    if cure and cure.kind == "program":
        return "/" in cure.value and not cure.value.startswith("/")
    return bool(cure and cure.kind not in ("drop_option", "drop_wrapper", "argument"))


def _add_cures(faults: list[Fault], history: History) -> None:
    for fault in faults:
        fault.cure = own_cure(fault) if fault.cause in (ERROR, PROGRAM) else None
    # One wrong interpreter lacks another module each time, so such faults recur together.
    kin = grouped(faults, lambda f: (f.project_id, f.typical.failure_class, f.tasks[0]))
    recurring = [
        fault
        for alike in kin.values()
        if len({session for each in alike for session in each.sessions}) >= MIN_SESSIONS
        for fault in alike
        if not fault.cure
        and (len(fault.sessions) >= MIN_SESSIONS or fault.typical.failure_class == "missing_module")
    ]
    for fault in _commonest(recurring):
        fault.cure = project_cure(fault, history)


def _commonest(faults: Iterable[Fault]) -> Iterator[Fault]:
    for own in grouped(faults, lambda fault: fault.project_id).values():
        yield from nlargest(_MAX_FAULTS, own, key=lambda fault: len(fault.sessions))


def _true_ones(faults: list[Fault], history: History) -> Iterator[Fault]:
    """Yield the faults that the history bears out. Those that one line serves become one."""
    lines = grouped(_commonest(faults), lambda fault: (fault.project_id, _line_key(fault)))
    for (project_id, key), alike in lines.items():
        whole = joined(alike, project_id)
        if whole.cure and is_true(whole, history):
            yield whole
        elif true := [fault for fault in alike if is_true(fault, history)]:
            if whole.cure:
                yield joined(true, project_id)
            else:
                most = _MAX_RULES if whole.cause == ERROR else MAX_FILES
                yield replace(joined(true[:most], project_id), key=key)


def _line_key(fault: Fault) -> tuple[str, ...]:
    if cure := fault.cure:
        task = fault.tasks[0] if cure.kind in _OF_ONE_TASK else ""
        # Whether it ran alone or in front, a set-up task is one cure.
        return cure.kind.replace("setup", "command"), cure.value, task
    if fault.typical.lint_rule:
        return ("lint rules",)
    return fault.key[:1] if fault.cause == NO_FILE else fault.key
