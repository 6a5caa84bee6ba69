"""Turn the faults and the waste that recur into lines of advice."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from datetime import datetime, timedelta

from harnez.advice import cures, wording
from harnez.advice.faults import Failure, Fault, grouped, recent_failures
from harnez.advice.passes import MAX_AGE_DAYS, History, min_sessions, refuting_names
from harnez.advice.selection import true_faults
from harnez.advice.waste import Waste, recurring_waste
from harnez.advice.wording import Sentence
from harnez.calls.context import ProjectContext
from harnez.core.hashing import short_hash
from harnez.failures.causes import FORMAT, LARGE_FILE, LIMIT, NO_FILE
from harnez.reports.checkouts import checkout_of
from harnez.reports.filters import Filters
from harnez.reports.queries import with_present_project
from harnez.reports.timeouts import needed_limits, set_usual_limit
from harnez.shell.safe_fixes import Fix
from harnez.store.sql import Connection

MAX_LINES = 10
PROJECT, MACHINE = "project", "machine"
_HALF_LIFE = timedelta(days=14)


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
    failure_class: str | None
    call_count: int
    failure_count: int
    """Hidden failures too."""
    session_count: int
    preceded_count: int
    """The failures that came after the line could first have been given."""
    lost_tokens: int | None
    signatures: list[str]
    """The commonest first."""
    last_seen_at: datetime
    task: str | None
    timeout_s: int | None
    """The limit that the task needs, where that is the advice."""
    quotes_output: bool
    """The line holds text that a command printed, marked as a quotation."""
    call_ids: list[str]
    recurrence: float
    """Its sessions, each weighed by how recent it is."""
    cure: Fix | None
    refuted_by: list[str]
    """The words of which a pass must have one to end the line."""
    phrase: str | None = None
    """Of a line without signatures: a rule that holds these words covers it."""


def advice_for(db: Connection, filters: Filters) -> list[Advice]:
    """Return the lines of each project and then of the machine, the costliest first.

    Each has the `MAX_LINES` that are likeliest to recur. The machine's lines hold in every project,
    so the filters' project does not narrow them.
    """
    filters = with_present_project(db, filters)
    everywhere = replace(filters, project=None, project_id=None)
    failures, history = recent_failures(db, everywhere, MAX_AGE_DAYS), History(db, filters.until)
    faults = true_faults(failures, lambda failure: _is_wanted(failure, filters), history)
    projects = {fault.project_id for fault in faults if fault.cause == LIMIT}
    limits = _needed_limits(db, filters, projects) if projects else {}
    latest = {key: each.started_at for each in failures for key in (None, each.project_id)}
    lines = []
    for fault in faults:
        seconds = limits.get((fault.project_id, *fault.key[1:])) if fault.cause == LIMIT else None
        if sentence := _sentence(fault, history, seconds):
            lines.append(_line(fault, sentence, seconds, latest[fault.project_id]))
    lines += _waste_lines(recurring_waste(db, filters))
    lines.sort(key=lambda line: (-line.recurrence, _cost(line)))
    by_scope = grouped(lines, lambda line: line.project_id)
    kept = [sorted(lines[:MAX_LINES], key=_cost) for lines in by_scope.values()]
    kept.sort(key=lambda lines: (lines[0].scope == MACHINE, _cost(lines[0])))
    return [line for lines in kept for line in lines]


def _cost(line: Advice) -> tuple[int, int, str]:
    return -(line.lost_tokens or 0), -line.failure_count, line.id


def _is_wanted(failure: Failure, filters: Filters) -> bool:
    names = (failure.project_id, failure.project.lower())
    return all(name.lower() in names for name in (filters.project, filters.project_id) if name)


def _needed_limits(
    db: Connection, filters: Filters, projects: set[str | None]
) -> dict[tuple[str | None, ...], int]:
    """Return the seconds that a task needs, by project id and task.

    Each project is judged by its own `exec.timeout`, whichever folder this process runs in.
    """
    here, by_limit = ProjectContext(), defaultdict(set)
    for project_id in projects:
        context = checkout_of(db, project_id, "", here) if project_id else None
        by_limit[(context or here).settings["exec.timeout"]].add(project_id)
    needed: dict[tuple[str | None, ...], int] = {}
    # The query takes long to plan, so it is made once for all projects that share a limit.
    for seconds, sharing in by_limit.items():
        set_usual_limit(db, seconds)
        for row in needed_limits(db, filters):
            # A program may also give up by itself, which no limit of ours would change.
            if row["timeout_count"] and row["project_id"] in sharing:
                needed[row["project_id"], row["task"]] = row["suggested_timeout_s"]
    return needed


def _sentence(fault: Fault, history: History, seconds: int | None) -> Sentence | None:
    if fault.cause == LIMIT:
        return wording.limit_sentence(fault, seconds) if seconds else None
    if fault.cause == FORMAT:
        return wording.format_sentence(fault, cures.formatter(fault, history))
    if fault.cause == LARGE_FILE:
        return wording.large_files_sentence(fault)
    if fault.cause == NO_FILE:
        meant = {name: cures.file_meant(name, fault, history) for name in fault.files}
        return wording.missing_files_sentence(fault, meant) if meant else None
    if fault.cure and (failing := cures.cured_form(fault, fault.cure)):
        return wording.cure_sentence(failing, fault.cure)
    return wording.cause_sentence(fault)


def _line(fault: Fault, sentence: Sentence, seconds: int | None, latest: datetime) -> Advice:
    failures, typical = fault.failures, fault.typical
    tokens = [each.tokens for each in failures if each.tokens is not None]
    signatures = Counter(each.signature for each in failures)
    last_seen = {each.session_id: each.started_at for each in failures}
    return Advice(
        id=short_hash(fault.project_id or MACHINE, *fault.key)[:8],
        scope=PROJECT if fault.project_id else MACHINE,
        project=typical.project if fault.project_id else None,
        project_id=fault.project_id,
        advice=sentence.text,
        kind=sentence.kind,
        command=sentence.command,
        failure_class=typical.failure_class,
        call_count=len(failures),
        failure_count=len(failures),
        session_count=len(last_seen),
        preceded_count=_preceded(fault),
        lost_tokens=sum(tokens) if tokens else None,
        signatures=[signature for signature, _ in signatures.most_common()],
        last_seen_at=failures[-1].started_at,
        task=typical.task,
        timeout_s=seconds,
        quotes_output=sentence.quotes_output,
        call_ids=[each.id for each in failures],
        recurrence=_recurrence(last_seen.values(), latest),
        cure=fault.cure,
        refuted_by=refuting_names(fault),
    )


def _waste_lines(found: Iterable[Waste]) -> Iterator[Advice]:
    for sentence, phrase, unordered in found:
        calls = sorted(unordered, key=lambda call: (call.started_at, call.id))
        last, tokens = calls[-1], [call.tokens for call in calls if call.tokens is not None]
        last_seen = {call.session_id: call.started_at for call in calls}
        yield Advice(
            id=short_hash(last.project_id, phrase)[:8],
            scope=PROJECT,
            project=last.project,
            project_id=last.project_id,
            advice=sentence.text,
            kind=sentence.kind,
            command=sentence.command,
            failure_class=None,
            call_count=len(calls),
            failure_count=0,
            session_count=len(last_seen),
            preceded_count=0,
            lost_tokens=sum(tokens) if tokens else None,
            signatures=[],
            last_seen_at=last.started_at,
            task=last.task,
            timeout_s=None,
            quotes_output=False,
            call_ids=[call.id for call in calls],
            recurrence=_recurrence(last_seen.values(), last.project_last_at),
            cure=None,
            refuted_by=[],
            phrase=phrase,
        )


def _recurrence(sessions: Iterable[datetime], latest: datetime) -> float:
    return round(sum(0.5 ** ((latest - at) / _HALF_LIFE) for at in sessions), 1)


def _preceded(fault: Fault) -> int:
    """Count the failures after the one with which the fault had come up in enough sessions."""
    sessions = set()
    for number, failure in enumerate(fault.failures, start=1):
        sessions.add(failure.session_id)
        if len(sessions) >= min_sessions(fault):
            return len(fault.failures) - number
    return 0
