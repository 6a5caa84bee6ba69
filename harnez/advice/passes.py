"""Find the calls that did not meet a fault, and judge by them whether a line about it is true."""

import re
from datetime import datetime, timedelta
from typing import NamedTuple

from harnez.advice.faults import Fault, commonest
from harnez.failures.causes import ERROR, FOLDER, FORMAT, GLOB, LARGE_FILE, LIMIT, NO_FILE, PROGRAM
from harnez.failures.differences import change_in_front
from harnez.failures.fix_wording import has_fix
from harnez.failures.invocations import Invocation, can_substitute, invocations_in
from harnez.store.sql import Connection, shipped_sql

MIN_SESSIONS = 2
MAX_AGE_DAYS = 60
"""Failures count from this long before the project's last one."""
_MAX_AGE = timedelta(days=MAX_AGE_DAYS)
_MIN_SESSIONS_IF_RARE = 3
_MIN_SESSIONS_IF_SELDOM = 4
_MAX_PASSES = 200
_MAX_PASSES_OF_A_SESSION = 6
# A fault has ended once it is less likely than this that the sessions since were spared by chance.
_MIN_CHANCE = 0.15
_MIN_CHANCE_OF_A_HABIT = 0.02
# The shell stays the same, a part of a large file can be read, and a task passes with more time.
_NOT_REFUTED_BY_A_PASS = (GLOB, FOLDER, FORMAT, LARGE_FILE, LIMIT)


class Pass(NamedTuple):
    started_at: datetime
    session_id: str
    command: str | None
    cwd: str | None
    target: str | None

    def runs(self, program: str) -> list[Invocation]:
        """Return its runs of a program, and of those that can stand in for it."""
        runs = invocations_in(self.command or "", self.cwd)
        return [run for run in runs if can_substitute(program, run.program)]


class History:
    """Finds passes. Any call can refute a fault, so no filter but `until` applies."""

    def __init__(self, db: Connection, first_failure_at: datetime, until: datetime | None) -> None:
        self._db = db
        # One span for all faults, so that those of one program share a query.
        self._limits = {"since": first_failure_at - _MAX_AGE, "until": until, "most": _MAX_PASSES}
        self._found: dict[tuple[object, ...], list[Pass]] = {}

    def passes(
        self,
        fault: Fault,
        program: str,
        word: str = "",
        per_session: int = _MAX_PASSES_OF_A_SESSION,
    ) -> list[Pass]:
        """Return the latest passes in the fault's scope. `program` is a regular expression."""
        wanted = {
            "project": fault.project_id,
            "tool": fault.typical.tool,
            "program": program,
            "word": word,
            "per_session": per_session,
        }
        if (key := tuple(wanted.values())) not in self._found:
            rows = self._db.execute(shipped_sql("advice/passes"), wanted | self._limits).fetchall()
            self._found[key] = [Pass(*row) for row in rows]
        since = fault.failures[-1].started_at - _MAX_AGE
        return [each for each in self._found[key] if each.started_at > since]


def programs_pattern(fault: Fault) -> str:
    """Match the fault's programs as words of a command, at any path and in any version."""
    names = {task.split()[0].rstrip("0123456789.") for task in fault.tasks}
    return rf"(?:^|[\s/;&|(])(?:{'|'.join(map(re.escape, sorted(names)))})[\d.]*(?:$|[\s;&|)])"


def min_sessions(fault: Fault) -> int:
    """Return in how many sessions a fault must come up. Agents guess many names of files."""
    return {LIMIT: 1, NO_FILE: _MIN_SESSIONS_IF_RARE}.get(fault.cause, MIN_SESSIONS)


def is_true(fault: Fault, history: History) -> bool:
    """Tell whether a fault recurs, and neither the calls beside it nor later ones refute it."""
    failing = fault.sessions
    if len(failing) < min_sessions(fault):
        return False
    if fault.cause in _NOT_REFUTED_BY_A_PASS:
        return True
    passes = _like_calls(fault, history)
    first, last = fault.failures[0].started_at, fault.failures[-1].started_at
    before = [each for each in passes if each.started_at <= first]
    between = [each for each in passes if first < each.started_at <= last]
    later = [each for each in passes if each.started_at > last]
    spared_before, spared, spared_since = (
        len({each.session_id for each in some} - failing) for some in (before, between, later)
    )
    chance_since = (1 - len(failing) / (len(failing) + spared + 1)) ** spared_since
    is_frequent = len(failing) >= _MIN_SESSIONS_IF_RARE
    if _is_habit(fault):
        is_usual = spared_before + spared <= len(failing)
        return (is_usual or is_frequent) and chance_since >= _MIN_CHANCE_OF_A_HABIT
    has_ended = chance_since < _MIN_CHANCE or (bool(later) and not between)
    # Without a cure or a word at fault, a line only says what keeps happening.
    is_common = len(failing) >= _MIN_SESSIONS_IF_SELDOM and not (fault.cure or fault.culprit)
    if has_ended or (spared > len(failing) and not is_common):
        return False
    return bool(fault.cure) or (not _went_by_itself(fault) and (is_frequent or not before))


def refuting_names(fault: Fault) -> list[str]:
    """Return the words of which a pass must have one to refute a fault."""
    if _is_habit(fault) or fault.cause in _NOT_REFUTED_BY_A_PASS:
        return []
    if fault.cause == NO_FILE:
        return sorted({failure.target or "" for failure in fault.failures})
    if fault.cause == PROGRAM:
        return [fault.missing_program]
    return [fault.culprit] if fault.culprit else sorted({task.split()[-1] for task in fault.tasks})


def _is_habit(fault: Fault) -> bool:
    """Tell whether a fault depends on what the agent writes, so that its task also passes."""
    kind = fault.typical.failure_class
    if fault.cause != ERROR or fault.cure:
        return False
    # Of another tool's call only the file is known, so one that passed may have asked for anything.
    is_opaque = not fault.typical.task and kind == "not_found"
    return is_opaque or kind in ("lint", "refused") or (kind == "usage" and not fault.culprit)


def _went_by_itself(fault: Fault) -> bool:
    """Tell whether a plain retry most often ended the fault."""
    resolution = commonest(failure.resolution for failure in fault.failures)
    # A sandbox's denial also ends with a retry, but only once the person has allowed the call.
    return resolution == "retry" and fault.typical.failure_class != "permission"


def _like_calls(fault: Fault, history: History) -> list[Pass]:
    """Return the passes that a line about the fault would have warned against."""
    typical = fault.typical
    if fault.cause == NO_FILE:
        return history.passes(fault, f"^{re.escape(typical.target or '')}$")
    if not typical.task or typical.never_ran:
        return history.passes(fault, "", per_session=1)
    if _is_habit(fault):
        tasks = "|".join(re.escape(task) for task in fault.tasks)
        return history.passes(fault, rf"\b(?:{tasks})", per_session=1)
    if fault.cause == PROGRAM and typical.command:
        return _passes_that_found_it(fault, history)
    passes = history.passes(fault, programs_pattern(fault), fault.culprit or "")
    if not typical.command:
        return passes
    failed = {run.form: run for run in fault.runs}
    return [
        each
        for each in passes
        if any(
            run.form in failed and _is_alike(fault, failed[run.form], run)
            for run in invocations_in(each.command or "", each.cwd)
        )
    ]


def _passes_that_found_it(fault: Fault, history: History) -> list[Pass]:
    """Return the passes that started the missing program for any task, and not after its cure."""
    name, cure = fault.missing_program, fault.cure
    return [
        each
        for each in history.passes(fault, rf"(?:^|[\s;&|(]){re.escape(name)}(?:$|[\s;&|)])")
        if "||" not in (each.command or "")  # It may only have tried the program.
        and any(
            name in run.step.command.words[:1]
            and not any(variable.startswith("PATH=") for variable in run.variables)
            and not (cure and has_fix(run, cure))
            for run in invocations_in(each.command or "", each.cwd)
        )
    ]


def _is_alike(fault: Fault, failed: Invocation, passed: Invocation) -> bool:
    """Tell whether a run of the same form had the word at fault, and lacked the cure."""
    if (culprit := fault.culprit) and not re.search(
        rf"(?<![\w-]){re.escape(culprit)}(?![\w-])", f"{passed.step.command.text} {passed.script}"
    ):
        return False
    change = change_in_front(failed, passed, fault.typical.failure_class)
    return not (change and fault.cure and change.value == fault.cure.value)
