"""The queries that only the dashboard has. Every metric is that of `sql/metrics.sql`."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta
from typing import NamedTuple

from harnez.failures.fix_wording import sentence_for
from harnez.reports.filters import Filters, day_start
from harnez.reports.queries import filtered
from harnez.reports.stats import METRICS, SHARES, day_column, metrics_by, stats, unnested
from harnez.reports.values import project_labels
from harnez.store.sql import Connection, Row, put_rows, scalar, select

PAGE_SIZE = 50


@dataclass(frozen=True)
class Page:
    rows: list[Row]
    number: int
    has_next: bool


def page_of_rows(rows: list[Row], number: int) -> Page:
    number = min(number, _last_page(len(rows)))
    end = number * PAGE_SIZE
    return Page(rows[end - PAGE_SIZE : end], number, len(rows) > end)


def page_of_query(db: Connection, filters: Filters, query: str, number: int) -> Page:
    """Return a page of a query's rows, or its last page if it has fewer."""
    # One row more than a page holds tells whether there is a next one.
    limits = f"LIMIT {PAGE_SIZE + 1} OFFSET {(number - 1) * PAGE_SIZE}"
    rows = filtered(db, filters, f"{query} {limits}")[1]
    if number > 1 and not rows:
        return page_of_query(db, filters, query, _last_page(count_rows(db, filters, query)))
    return Page(rows[:PAGE_SIZE], number, len(rows) > PAGE_SIZE)


def count_rows(db: Connection, filters: Filters, query: str) -> int:
    return int(filtered(db, filters, f"SELECT count(*) AS count FROM ({query})")[1][0]["count"])


def _last_page(row_count: int) -> int:
    return max(row_count - 1, 0) // PAGE_SIZE + 1


class CallKind(NamedTuple):
    """The calls that a figure counts."""

    title: str
    condition: str
    meaning: str


CALL_KINDS = {
    "all": CallKind("All", "true", "Every call"),
    "counted": CallKind(
        "Counted",
        "internal.is_counted(outcome)",
        "Calls that ran and ended, as the rates count them",
    ),
    "any_failure": CallKind(
        "Failed or hidden",
        "internal.is_any_failure(outcome, masked_result)",
        "Calls that failed, whatever their exit status",
    ),
    "failed": CallKind("Failed", "internal.is_failure(outcome)", "Calls that failed or timed out"),
    "suspected": CallKind(
        "Hidden", "masked_result = 'failed'", "Calls that failed, though their exit status was 0"
    ),
    "flaky": CallKind(
        "Flaky", "origin = 'flaky'", "Failures that passed next with nothing changed"
    ),
    "unrated": CallKind(
        "Unrated",
        "internal.is_unrated_failure(outcome, rateable, score)",
        "Failures that still need a rating",
    ),
    "resolved": CallKind(
        "Resolved", "resolution IS NOT NULL", "Failures that passed later in their session"
    ),
    "rated": CallKind("Rated", "score IS NOT NULL", "Calls that have a rating"),
    "masked": CallKind(
        "Masked",
        "exit_masked AND internal.is_counted(outcome)",
        "Calls in which a step's exit status was dropped",
    ),
    "setup": CallKind("Set-up", "internal.is_set_up(cause)", "Failures of the set-up"),
    "work": CallKind(
        "Work",
        "internal.is_any_failure(outcome, masked_result) AND NOT internal.is_set_up(cause)",
        "Failures of the day's work, such as failing tests and wrong paths",
    ),
    "large_output": CallKind(
        "Large output", "internal.is_large(output_chars)", "Results of over 20,000 characters"
    ),
    "waiting": CallKind("Waiting", "is_waiting", "Calls that only waited or polled"),
}
WITHOUT = {
    "": "true",
    **{key: f"{key} IS NULL" for key in ("agent", "model", "program", "project")},
}
"""The calls that have no value for a key, as in a comparison's row "no model"."""
OLDEST_FIRST = "started_at, id"
_MAX_POINTS = 520
_SUGGESTED = ("project_id", "agent", "model", "tool", "program", "task", "ticket")
_MAX_SUGGESTED = 500


def totals(db: Connection, filters: Filters, *, with_shares: bool = False) -> Row:
    """Return the metrics of all matching calls, with their `extent`."""
    return stats(db, filters)[1][0] | extent(db, filters, with_shares=with_shares)


def extent(db: Connection, filters: Filters, *, with_shares: bool = False) -> Row:
    """Return the calls' sessions and times, and if wanted their shares, in one pass."""
    query = f"""
        SELECT
            count(DISTINCT session_id) AS session_count, sum(duration_ms) AS run_ms,
            min(started_at) AS first_at, max(started_at) AS last_at,
            coalesce(sum(internal.lost_ms(duration_ms, is_timed, timeout_s, failure_class))
                FILTER (has_failed), 0) AS lost_ms,
            {SHARES if with_shares else ""}
        FROM internal.spending_matching($filters)
    """
    return filtered(db, filters, unnested(query) if with_shares else query)[1][0]


def over_time(db: Connection, filters: Filters, total: Row) -> list[Row]:
    """Return the metrics of each hour, day or week that has calls, with its bounds."""
    days = (total["last_at"] - total["first_at"]).days
    unit = "hour" if days < 3 else "day" if days <= 90 else "week"
    moment = "started_at" if unit == "hour" else day_column(db)
    bucket = f"date_trunc('{unit}', {moment})::TIMESTAMP"
    rows = metrics_by(db, filters, f"{bucket} AS start", "start")[1][-_MAX_POINTS:]
    for row in rows:
        since, until = row["start"], row["start"] + timedelta(**{f"{unit}s": 1})
        if unit != "hour":
            since, until = (day_start(day.date()) for day in (since, until))
        bounds = {
            "since": max(since, filters.since or datetime.min),
            "until": min(until, filters.until or datetime.max),
        }
        row["bounds"] = {k: v.replace(tzinfo=UTC).isoformat() for k, v in bounds.items()}
        row["unit"] = unit
    return rows


def calls_query(condition: str = "true", order: str = "started_at DESC, id DESC") -> str:
    """Return the query of a table of calls."""
    return (
        "SELECT id, started_at, session_id, tool, program, task, target, outcome, duration_ms,"
        "   left(command, 400) AS command, score, exit_masked, masked_result, signature, origin,"
        "   if(outcome = 'denied', left(error, 200), signature_text) AS signature_text, tokens,"
        "   internal.is_unrated_failure(outcome, rateable, score) AS unrated "
        f"FROM internal.calls_matching($filters) WHERE {condition} ORDER BY {order}"
    )


def latest_calls(db: Connection, filters: Filters, limit: int) -> list[Row]:
    return filtered(db, filters, f"{calls_query()} LIMIT {limit}")[1]


def among(db: Connection, call_ids: Iterable[str]) -> str:
    """Return a condition that holds for exactly these calls."""
    put_rows(db, "chosen_calls", {"id": "VARCHAR"}, [{"id": each} for each in call_ids])
    return "id IN (FROM chosen_calls)"


def page_with_call(db: Connection, filters: Filters, call_id: str) -> int:
    """Return the page that holds a call, the oldest first; 1 if none does."""
    query = (
        f"SELECT row_number() OVER (ORDER BY {OLDEST_FIRST}) - 1 AS position "
        "FROM internal.calls_matching($filters) QUALIFY id = $id"
    )
    found = filtered(db, filters, query, id=call_id)[1]
    return int(found[0]["position"]) // PAGE_SIZE + 1 if found else 1


def call_details(db: Connection, call_id: str) -> Row:
    """Return the fields of a call's page that the view `calls` lacks."""
    (row,) = select(
        db,
        "SELECT suspect, resolution, origin, task,"
        "   (command, failed_task, fix_kind, fix_value, fix) AS fixed,"
        "   internal.is_unrated_failure(outcome, rateable, score) AS unrated,"
        "   ticket IS NOT NULL AND id IN (FROM internal.later_passes()) AS passed_on_ticket "
        "FROM internal.calls WHERE id = ?",
        [call_id],
    )
    return {**row, "fix": sentence_for(*row["fixed"])}


def is_from_exec_alone(db: Connection, call_id: str) -> bool:
    """Tell whether only a typed `harnez exec` saw a call, so that nothing read its output."""
    query = """
        SELECT bool_and(source = 'exec')
        FROM (SELECT id, aliases, session_id FROM internal.calls WHERE id = ?) AS call
        JOIN internal.events USING (session_id) WHERE ref = call.id OR ref IN aliases
    """
    return bool(scalar(db, query, [call_id]))


def fix_sentences(db: Connection, filters: Filters) -> dict[tuple[str, str], str | None]:
    """Word each fix, by its signature and its text."""
    query = (
        "SELECT signature, fix,"
        "   arg_max((command, failed_task, fix_kind, fix_value, fix), (started_at, id)) AS latest "
        "FROM internal.failures_matching($filters) WHERE fix IS NOT NULL GROUP BY signature, fix"
    )
    return {
        (row["signature"], row["fix"]): sentence_for(*row["latest"])
        for row in filtered(db, filters, query)[1]
    }


def origin_counts(db: Connection, filters: Filters) -> dict[str, dict[str, int]]:
    """Count each signature's failures by their origin, the commonest first."""
    query = (
        "SELECT signature, origin, count(*) AS count FROM internal.failures_matching($filters) "
        "WHERE origin IS NOT NULL GROUP BY ALL ORDER BY count DESC, origin"
    )
    counts: dict[str, dict[str, int]] = {}
    for row in filtered(db, filters, query)[1]:
        counts.setdefault(row["signature"], {})[row["origin"]] = row["count"]
    return counts


def sessions(db: Connection, filters: Filters, page: int, condition: str = "true") -> Page:
    """Return a page of sessions, the latest first.

    The figures are of the calls that match; the start and the names are the whole session's.
    """
    query = unnested(
        f"SELECT session_id, max(started_at) AS last_at, {METRICS} "
        f"FROM internal.calls_matching($filters) WHERE {condition} GROUP BY session_id"
    )
    found = page_of_query(db, filters, f"{query} ORDER BY last_at DESC, 1", page)
    whole = describe_sessions(db, [row["session_id"] for row in found.rows])
    return replace(found, rows=[{**row, **whole[row["session_id"]]} for row in found.rows])


def describe_sessions(db: Connection, ids: list[str]) -> dict[str, Row]:
    """Return each session's start, and its projects, agents and models in order of appearance."""
    keys = ("project_id", "agent", "model")
    lists = ", ".join(f"list({key} ORDER BY first_at, {key}) AS {key}s" for key in keys)
    rows = select(
        db,
        f"SELECT session_id, min(first_at) AS first_at, {lists} FROM ("
        "   SELECT session_id, project_id, agent, model, min(started_at) AS first_at"
        "   FROM internal.calls WHERE session_id IN (SELECT unnest(?::VARCHAR[])) GROUP BY ALL"
        ") GROUP BY session_id",
        [ids],
    )
    for row in rows:
        for key in keys:
            row[f"{key}s"] = list(dict.fromkeys(filter(None, row[f"{key}s"])))
    return {row["session_id"]: row for row in rows}


def project_names(db: Connection) -> dict[str, str]:
    """Return each project's label, by its id."""
    query = (
        "SELECT DISTINCT project_id, project FROM internal.calls_and_ratings WHERE project <> ''"
    )
    return project_labels(select(db, query))


def suggestions(
    db: Connection, filters: Filters, labels: dict[str, str]
) -> dict[str, dict[str, str]]:
    """Return the values that the form offers in the chosen time, each with its label."""
    keys = ", ".join(_SUGGESTED)
    query = f"""
        FROM (
            SELECT {keys}, count(*) AS uses FROM internal.calls_matching($filters)
            GROUP BY GROUPING SETS ({keys})
        ) UNPIVOT (value FOR key IN ({keys}))
        QUALIFY row_number() OVER (PARTITION BY key ORDER BY uses DESC, value) <= {_MAX_SUGGESTED}
        ORDER BY value
    """
    offered: dict[str, dict[str, str]] = {key: {} for key in _SUGGESTED}
    for row in filtered(db, Filters(filters.since, filters.until), query)[1]:
        offered[row["key"]][row["value"]] = row["value"]
    projects = sorted((labels[id_], id_) for id_ in offered.pop("project_id") if id_ in labels)
    # Of two projects with one name, only the id chooses one.
    offered["project"] = {id_ if id_ in label else label: label for label, id_ in projects}
    return offered
