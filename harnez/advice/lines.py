"""Choose the faults and the waste that deserve a line of advice, and make those lines."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta
from heapq import nlargest

from harnez.advice.cures import own_cure, project_cure
from harnez.advice.faults import (
    MAX_FILES,
    CountedCall,
    Failure,
    Fault,
    faults_of,
    joined,
    recent_failures,
)
from harnez.advice.passes import (
    MAX_AGE_DAYS,
    MIN_SESSIONS,
    History,
    is_true,
    min_sessions,
    refuting_names,
)
from harnez.advice.waste import recurring_waste
from harnez.advice.wording import Sentence, fault_sentence
from harnez.calls.context import ProjectContext
from harnez.core.grouping import grouped
from harnez.core.hashing import short_hash
from harnez.failures.causes import ERROR, GLOB, LIMIT, NO_FILE, PROGRAM
from harnez.reports.filters import Filters
from harnez.reports.queries import checkout_of, with_present_project
from harnez.reports.timeouts import needed_limits, set_usual_limit
from harnez.shell.safe_fixes import Fix
from harnez.store.sql import Connection

MAX_LINES = 10
PROJECT, MACHINE = "project", "machine"
_HALF_LIFE = timedelta(days=14)
# Each fault is held against the calls by a query, so only a project's commonest are.
_MAX_FAULTS = 60
_MAX_RULES = 8
# Any other cure, such as a variable, is one line whichever task needs it.
_OF_ONE_TASK = ("drop_option", "argument", "folder", "command", "setup")


@dataclass(frozen=True)
class Advice:
    id: str
    scope: str
    project: str | None
    project_id: str | None
    """None for the machine's lines."""
    advice: str
    kind: str
    """`fix`, `option`, `no_cure`, a cause of failures/causes.py, or a kind of waste.py."""
    command: str | None
    """The whole command to run, where the line gives one."""
    quotes_output: bool
    """The line holds text that a command printed, marked as a quotation."""
    task: str | None
    call_ids: list[str]
    call_count: int
    session_count: int
    lost_tokens: int | None
    last_seen_at: datetime
    recurrence: float
    """Its sessions, each weighed by how recent it is."""
    phrase: str | None
    """Only waste has this: a rule that holds these words covers the line."""

    # Only a fault has the rest.
    failure_class: str | None = None
    failure_count: int = 0
    """Hidden failures too."""
    preceded_count: int = 0
    """The failures that came after the line could first have been given."""
    signatures: list[str] = field(default_factory=list)
    """The commonest first."""
    timeout_s: int | None = None
    """The limit that the task needs, where that is the advice."""
    cure: Fix | None = None
    refuted_by: list[str] = field(default_factory=list)
    """The words of which a pass must have one to end the line."""


def advice_for(db: Connection, filters: Filters) -> list[Advice]:
    """Return the lines of each project and then of the machine, the costliest first.

    Each has the `MAX_LINES` that are likeliest to recur. The machine's lines hold in every project,
    so the filters' project does not narrow them.
    """
    filters = with_present_project(db, filters)
    lines = [*_fault_lines(db, filters), *_waste_lines(db, filters)]
    lines.sort(key=lambda line: (-line.recurrence, _cost(line)))
    by_scope = grouped(lines, lambda line: line.project_id)
    kept = [sorted(lines[:MAX_LINES], key=_cost) for lines in by_scope.values()]
    kept.sort(key=lambda lines: (lines[0].scope == MACHINE, _cost(lines[0])))
    return [line for lines in kept for line in lines]


def _cost(line: Advice) -> tuple[int, int, str]:
    return -(line.lost_tokens or 0), -line.failure_count, line.id


def _line(
    project_id: str | None,
    key: tuple[str, ...],
    sentence: Sentence,
    calls: Sequence[CountedCall],
    latest: datetime,
) -> Advice:
    """Make the line that counts `calls`, which are in order of time. Their age is from `latest`."""
    tokens = [call.tokens for call in calls if call.tokens is not None]
    last_seen = {call.session_id: call.started_at for call in calls}
    return Advice(
        id=short_hash(project_id or MACHINE, *key)[:8],
        scope=PROJECT if project_id else MACHINE,
        project=calls[-1].project if project_id else None,
        project_id=project_id,
        advice=sentence.text,
        kind=sentence.kind,
        command=sentence.command,
        quotes_output=sentence.quotes_output,
        phrase=sentence.phrase or None,
        task=calls[-1].task,
        call_ids=[call.id for call in calls],
        call_count=len(calls),
        session_count=len(last_seen),
        lost_tokens=sum(tokens) if tokens else None,
        last_seen_at=calls[-1].started_at,
        recurrence=round(sum(0.5 ** ((latest - at) / _HALF_LIFE) for at in last_seen.values()), 1),
    )


def _waste_lines(db: Connection, filters: Filters) -> Iterator[Advice]:
    for sentence, calls in recurring_waste(db, filters):
        calls.sort(key=lambda call: (call.started_at, call.id))
        first = calls[0]
        yield _line(first.project_id, (sentence.phrase,), sentence, calls, first.project_last_at)


def _fault_lines(db: Connection, filters: Filters) -> Iterator[Advice]:
    everywhere = replace(filters, project=None, project_id=None)
    if not (failures := recent_failures(db, everywhere, MAX_AGE_DAYS)):
        return
    history = History(db, failures[0].started_at, filters.until)
    latest = {key: each.started_at for each in failures for key in (None, each.project_id)}
    faults = _true_faults(failures, filters, history)
    limits = _needed_limits(db, filters, {f.project_id for f in faults if f.cause == LIMIT})
    for fault in faults:
        project_id = fault.project_id
        seconds = limits.get((project_id, *fault.key))
        if sentence := fault_sentence(fault, history, seconds):
            signatures = Counter(failure.signature for failure in fault.failures)
            yield replace(
                _line(project_id, fault.key, sentence, fault.failures, latest[project_id]),
                task=fault.typical.task,
                failure_class=fault.typical.failure_class,
                failure_count=len(fault.failures),
                preceded_count=_preceded(fault),
                signatures=[signature for signature, _ in signatures.most_common()],
                timeout_s=seconds,
                cure=fault.cure,
                refuted_by=refuting_names(fault),
            )


def _needed_limits(
    db: Connection, filters: Filters, projects: set[str | None]
) -> dict[tuple[str | None, ...], int]:
    """Return the seconds that a task needs, by project id and the key of its fault.

    Each project is judged by its own `exec.timeout`, whichever folder this process runs in.
    """
    by_limit = defaultdict(set)
    for project_id in projects:
        here = ProjectContext()
        context = checkout_of(db, project_id, "", here) if project_id else None
        by_limit[(context or here).settings["exec.timeout"]].add(project_id)
    needed: dict[tuple[str | None, ...], int] = {}
    # The query takes long to plan, so it is made once for all projects that share a limit.
    for seconds, sharing in by_limit.items():
        set_usual_limit(db, seconds)
        for row in needed_limits(db, filters):
            # A program may also give up by itself, which no limit of ours would change.
            if row["timeout_count"] and row["project_id"] in sharing:
                needed[row["project_id"], LIMIT, row["task"]] = row["suggested_timeout_s"]
    return needed


def _preceded(fault: Fault) -> int:
    """Count the failures after the one with which the fault had come up in enough sessions."""
    sessions = [failure.session_id for failure in fault.failures]
    deciding = list(dict.fromkeys(sessions))[: min_sessions(fault)][-1]
    return len(sessions) - sessions.index(deciding) - 1


def _true_faults(failures: list[Failure], filters: Filters, history: History) -> list[Fault]:
    """Return the machine's faults and those of the filters' project, with their cures.

    A fault is the machine's if it is of such a kind, the project has no cure of its own for it,
    and the calls of no project refute it.
    """
    by_key = grouped(faults_of(failures), lambda fault: fault.key)
    poolable = {key for key, alike in by_key.items() if _is_of_the_machine(joined(alike, None))}
    faults = [
        fault
        for key, alike in by_key.items()
        for fault in alike
        if key in poolable or _is_wanted(fault, filters)
    ]
    _add_cures(faults, history)
    pooled = [f for f in faults if f.key in poolable and not _needs_the_project(f.cure)]
    pools = [joined(alike, None) for alike in grouped(pooled, lambda f: f.key).values()]
    of_machine = list(_true_ones(pools, history))
    taken = {failure for fault in of_machine for failure in fault.failures}
    left = [f for f in faults if f.typical not in taken and _is_wanted(f, filters)]
    return [*_true_ones(left, history), *of_machine]


def _is_wanted(fault: Fault, filters: Filters) -> bool:
    names = (fault.project_id, fault.typical.project.lower())
    return all(name.lower() in names for name in (filters.project, filters.project_id) if name)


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
    """Tell whether a cure depends on the project's files."""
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
    """Return what the faults that share one line have in common."""
    if cure := fault.cure:
        task = fault.tasks[0] if cure.kind in _OF_ONE_TASK else ""
        # Whether it ran alone or in front, a set-up task is one cure.
        return cure.kind.replace("setup", "command"), cure.value, task
    if fault.typical.lint_rule:
        return ("lint rules",)
    return fault.key[:1] if fault.cause == NO_FILE else fault.key
