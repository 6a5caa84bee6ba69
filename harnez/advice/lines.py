"""Group failures by cause, and keep the causes that recur and still hold."""

from collections import Counter, defaultdict
from dataclasses import dataclass, replace
from datetime import datetime
from operator import itemgetter

from harnez.advice import wording
from harnez.advice.causes import (
    NO_CURE,
    REPLACED,
    Cause,
    Fault,
    cause_of,
    is_from_output,
    is_of_the_setup,
)
from harnez.advice.evidence import (
    MIN_SESSIONS_OF_A_FILE,
    recurring_files,
    session_count,
    still_holds,
)
from harnez.core.hashing import short_hash
from harnez.failures.fix_wording import sentence_for
from harnez.failures.signatures import is_generic
from harnez.reports.filters import Filters
from harnez.reports.queries import filtered
from harnez.reports.timeouts import needed_limits
from harnez.shell.safe_fixes import Fix, may_pass_on
from harnez.store.sql import Connection, Row, shipped_sql

MAX_LINES = 10
MAX_AGE_DAYS = 60
"""Failures count from this long before the project's last one."""
_MIN_SESSIONS = 2
# Any other fix, such as a variable, is the same cause whichever task needs it.
_FIX_IS_OF = {"drop_option": "task", "argument": "task", "folder": "program"}

_Limits = dict[tuple[str | None, str], int]
"""The seconds that a task needs, by project id and task."""


@dataclass(frozen=True)
class Advice:
    id: str
    project: str
    project_id: str
    advice: str
    kind: str
    """A kind of `causes.py`, `fix` or `no_cure`."""
    failure_count: int
    """Hidden failures too."""
    session_count: int
    lost_tokens: int | None
    signatures: list[str]
    last_seen_at: datetime
    task: str | None
    timeout_s: int | None
    """The limit that the task needs, where that is the advice."""
    quotes_output: bool
    """The line holds text that a command printed, marked as a quotation."""


def advice_for(db: Connection, filters: Filters) -> list[Advice]:
    """Return at most `MAX_LINES` for each project in turn, the costliest first."""
    faults = filtered(db, filters, shipped_sql("advice/faults"), days=MAX_AGE_DAYS)[1]
    causes = []
    for (project_id, cause), rows in _by_cause([*map(_with_allowed_fix, faults)]).items():
        own = replace(filters, project_id=project_id)
        if _recurs(cause, rows):
            is_of_files = cause.kind in MIN_SESSIONS_OF_A_FILE
            if kept := recurring_files(db, own, cause, rows) if is_of_files else rows:
                causes.append((_rank(project_id, cause, kept), own, cause, kept))
    # That query takes long to plan, so it is made once for all projects and tasks.
    has_limits = any(cause.kind == "limit" for _, _, cause, _ in causes)
    limits = _suggested_limits(db, filters) if has_limits else {}
    by_project: dict[str | None, list[Advice]] = {}
    # Each line is held against the calls by a query, so none is made that would be cut.
    for _, own, cause, rows in sorted(causes, key=itemgetter(0)):
        has_room = len(by_project.get(own.project_id, ())) < MAX_LINES
        if has_room and (line := _line(db, own, cause, rows, limits)):
            by_project.setdefault(own.project_id, []).append(line)
    return [line for lines in by_project.values() for line in lines]


def _with_allowed_fix(row: Row) -> Row:
    """Hold a row's fix against the allow-list for its whole task, as a line speaks of that.

    The row may also come from another release's export.
    """
    fix = Fix(row["fix"], row["fix_kind"], row["fix_value"] or "")
    if not row["fix"] or may_pass_on(fix, row["task"] or ""):
        return row
    return row | dict.fromkeys(("fix", "fix_kind", "fix_value", "fix_count", "fix_session_count"))


def _rank(project_id: str, cause: Cause, rows: list[Row]) -> tuple[int, int, str]:
    tokens = sum(row["lost_tokens"] or 0 for row in rows)
    return -tokens, -sum(row["failure_count"] for row in rows), advice_id(project_id, cause)


def _by_cause(faults: list[Row]) -> dict[tuple[str, Cause], list[Row]]:
    fixed: dict[tuple[str, str], Row] = {}
    for row in faults:
        if row["fix"] and not is_generic(row["text"], row["failure_class"]):
            fixed.setdefault((row["project_id"], row["signature"]), row)
    groups = defaultdict(list)
    for row in faults:
        cure = row if row["fix"] else fixed.get((row["project_id"], row["signature"]))
        if cause := _cause(row, cure):
            groups[row["project_id"], cause].append(row)
    return groups


def _fault(row: Row) -> Fault:
    return Fault(*(row[name] for name in Fault._fields))


def _cause(row: Row, cure: Row | None) -> Cause | None:
    """`cure` is a row of the same signature that has a fix."""
    fault = _fault(row)
    cause = cause_of(fault)
    if cure and cure["fix_value"] and not (cause and cause.kind in ("option", "limit")):
        subject = cure.get(_FIX_IS_OF.get(cure["fix_kind"], "")) or ""
        return Cause("fix", f"{cure['fix_kind']} {cure['fix_value']}", subject)
    if cause or not is_of_the_setup(fault) or is_generic(fault.text, fault.failure_class):
        return cause
    return Cause(NO_CURE, row["signature"], row["task"])


def _recurs(cause: Cause, rows: list[Row]) -> bool:
    """A fix for a failure that could have many causes must itself have worked again."""
    if cause.kind == "fix" and all(
        is_generic(row["text"], row["failure_class"]) or not is_of_the_setup(_fault(row))
        for row in rows
    ):
        is_named = any(cause_of(_fault(row)) for row in rows)
        if not is_named and sum(row["fix_session_count"] or 0 for row in rows) < _MIN_SESSIONS:
            return False
    return cause.kind == "limit" or session_count(rows) >= _MIN_SESSIONS


def _suggested_limits(db: Connection, filters: Filters) -> _Limits:
    # A program may also give up by itself, which no limit of ours would change.
    stopped = (row for row in needed_limits(db, filters) if row["timeout_count"])
    return {(row["project_id"], row["task"]): row["suggested_timeout_s"] for row in stopped}


def _line(
    db: Connection, filters: Filters, cause: Cause, rows: list[Row], limits: _Limits
) -> Advice | None:
    task = wording.common_task([row["task"] for row in rows if row["task"]])
    seconds, quotes_output = None, False
    if cause.kind == "limit":
        seconds = limits.get((filters.project_id, cause.subject))
        sentence = wording.limit_sentence(cause.subject, seconds) if seconds else None
    elif not still_holds(db, filters, cause, rows):
        return None
    elif not (sentence := _fix_sentence(cause, task, rows)):
        quotes_output = all(is_from_output(cause, _fault(row)) for row in rows)
        sentence = _cause_sentence(cause, rows, quotes_output)
    if not sentence:
        return None
    tokens = [row["lost_tokens"] for row in rows if row["lost_tokens"] is not None]
    return Advice(
        id=advice_id(rows[0]["project_id"], cause),
        project=rows[0]["project"],
        project_id=rows[0]["project_id"],
        advice=sentence,
        kind=cause.kind,
        failure_count=sum(row["failure_count"] for row in rows),
        session_count=session_count(rows),
        lost_tokens=sum(tokens) if tokens else None,
        signatures=list(dict.fromkeys(row["signature"] for row in rows)),
        last_seen_at=max(row["last_at"] for row in rows),
        task=cause.subject if seconds else task,
        timeout_s=seconds,
        quotes_output=quotes_output,
    )


def advice_id(project_id: str, cause: Cause) -> str:
    return short_hash(project_id, cause.kind, cause.name, cause.subject)[:8]


def _fix_sentence(cause: Cause, task: str | None, rows: list[Row]) -> str | None:
    cure = max(rows, key=lambda row: row["fix_count"] or 0)
    if cause.kind == "fix":
        return sentence_for(task, cure["fix_kind"], cure["fix_value"], cure["fix"])
    if cause.kind == "option" and cure["fix_kind"] in ("argument", "drop_option"):
        subject = task if is_from_output(cause, _fault(cure)) else cause.subject
        return sentence_for(subject, cure["fix_kind"], cure["fix_value"], cure["fix"])
    return None


def _cause_sentence(cause: Cause, rows: list[Row], quotes_output: bool) -> str:
    if cause.kind in MIN_SESSIONS_OF_A_FILE:
        return wording.files_sentence(cause.kind, list(dict.fromkeys(r["target"] for r in rows)))
    if cause.kind == REPLACED:
        causes = filter(None, (cause_of(_fault(row)) for row in rows))
        return wording.replaced_sentence(sorted({each.detail for each in causes}))
    if cause.kind == NO_CURE:
        return wording.no_cure_sentence(cause.subject, rows[0]["text"])
    return wording.cause_sentence(cause, _commonest(rows), quotes_output)


def _commonest(rows: list[Row]) -> str | None:
    tasks = Counter(row["task"] for row in rows for _ in row["sessions"])
    return next((task for task, _ in tasks.most_common() if task), None)
