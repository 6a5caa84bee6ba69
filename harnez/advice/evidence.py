"""Hold a cause against the calls that passed: advice must not say what is no longer so."""

from collections import defaultdict

from harnez.advice.causes import LARGE_FILE, NO_CURE, NO_FILE, Cause
from harnez.reports.filters import Filters
from harnez.store.sql import Connection, Row, select

MIN_SESSIONS_OF_A_FILE = {LARGE_FILE: 2, NO_FILE: 3}
_MIN_SESSIONS_AFTER_A_PASS = 3
_MAX_FILES = 3
# `calls_matching` would take longer to plan than these take to run.
_CALLS = "internal.calls WHERE project_id = $project AND ($until IS NULL OR started_at < $until)"
_HAS_BEEN_FOUND = f"""
    SELECT 1 FROM {_CALLS} AND target = $target AND outcome = 'ok' AND started_at > $last LIMIT 1
"""
_LATER_SESSIONS = f"""
    SELECT count(DISTINCT session_id) AS sessions FROM {_CALLS} AND is_pass AND started_at > $last
        AND list_contains($tasks, task) AND NOT list_contains($sessions, session_id)
"""
_PASSES = f"""
    SELECT
        count(*) AS ever,
        count(*) FILTER (started_at > $first) AS meanwhile,
        count(*) FILTER (started_at > $last) AS since
    FROM {_CALLS} AND is_pass
        AND starts_with(task || ' ', $subject || ' ')
        AND ($word = '' OR contains(replace(command, '=', ' ') || ' ', ' ' || $word || ' '))
"""


def _ask(db: Connection, filters: Filters, query: str, **parameters: object) -> list[Row]:
    """Of the filters, only the project and the end count: any call can refute a cause."""
    return select(db, query, {"project": filters.project_id, "until": filters.until, **parameters})


def session_count(rows: list[Row]) -> int:
    return len({session for row in rows for session in row["sessions"]})


def recurring_files(db: Connection, filters: Filters, cause: Cause, rows: list[Row]) -> list[Row]:
    """Return the rows of the files that keep failing so, and have not turned up since."""
    by_file = defaultdict(list)
    for row in rows:
        by_file[row["target"]].append(row)
    kept: list[list[Row]] = []
    for target, own in by_file.items():
        if len(kept) < _MAX_FILES and session_count(own) >= MIN_SESSIONS_OF_A_FILE[cause.kind]:
            last = max(row["last_at"] for row in own)
            if cause.kind == LARGE_FILE or not _ask(
                db, filters, _HAS_BEEN_FOUND, target=target, last=last
            ):
                kept.append(own)
    return [row for own in kept for row in own]


def _has_passed_since(db: Connection, filters: Filters, rows: list[Row]) -> bool:
    """A session that failed and then mended it for itself says nothing of the next one."""
    (found,) = _ask(
        db,
        filters,
        _LATER_SESSIONS,
        tasks=[row["task"] for row in rows],
        sessions=[session for row in rows for session in row["sessions"]],
        last=max(row["last_at"] for row in rows),
    )
    return bool(found["sessions"] >= 2)


def still_holds(db: Connection, filters: Filters, cause: Cause, rows: list[Row]) -> bool:
    """What is said to be missing or refused must not have worked since, or mostly."""
    if cause.kind in ("program", "module", "variable") and _has_passed_since(db, filters, rows):
        return False
    if cause.kind not in ("program", "option", "subcommand", NO_CURE):
        return True
    (passes,) = _ask(
        db,
        filters,
        _PASSES,
        first=min(row["first_at"] for row in rows),
        last=max(row["last_at"] for row in rows),
        subject=cause.subject or cause.name,
        word=cause.name if cause.kind in ("option", "subcommand") else "",
    )
    if passes["ever"] and session_count(rows) < _MIN_SESSIONS_AFTER_A_PASS:
        return False
    failures: int = sum(row["failure_count"] for row in rows)
    return bool(passes["since"] < 2 and passes["meanwhile"] <= failures)
