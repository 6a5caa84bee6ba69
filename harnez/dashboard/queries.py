"""The dashboard's own questions. Every metric is that of `sql/metrics.sql`."""

from datetime import UTC, datetime, timedelta
from math import sqrt

from harnez.store.filters import Filters
from harnez.store.queries import METRICS, filtered
from harnez.store.sql import Connection, Row

PAGE = 50
KINDS = {
    "all": ("All", "true"),
    "counted": ("Counted", "internal.is_counted(outcome)"),
    "failed": ("Failed", "internal.is_failure(outcome)"),
    "unrated": ("Unrated", "internal.is_unrated_failure(outcome, rateable, score)"),
    "resolved": ("Resolved", "resolution IS NOT NULL"),
    "rated": ("Rated", "score IS NOT NULL"),
    "masked": ("Masked", "exit_masked AND internal.is_counted(outcome)"),
    "suspected": ("Suspected", "suspect IS NOT NULL"),
}
"""The kinds of call that a figure can count: a title, and a condition."""
WITHOUT = {
    "": "true",
    **{key: f"{key} IS NULL" for key in ("agent", "model", "program", "project")},
}
"""For the row of a comparison that no value of a filter can name."""
_ROWS = "internal.calls_and_ratings_matching($filters)"
_STEPS = {"hour": timedelta(hours=1), "day": timedelta(days=1), "week": timedelta(weeks=1)}
_MAX_POINTS = 520
_Z = 1.96


def totals(db: Connection, filters: Filters) -> Row:
    metrics = filtered(db, filters, f"SELECT {METRICS} FROM {_ROWS}")[1]
    more = filtered(
        db,
        filters,
        "SELECT count(DISTINCT session_id) AS session_count, count(suspect) AS suspected_count,"
        "   sum(duration_ms) AS run_ms, min(started_at) AS first_at, max(started_at) AS last_at,"
        "   coalesce(sum(duration_ms) FILTER (internal.is_failure(outcome)), 0) AS lost_ms "
        "FROM internal.calls_matching($filters)",
    )[1]
    return {**metrics[0], **more[0]}


def over_time(db: Connection, filters: Filters, first: datetime, last: datetime) -> list[Row]:
    """Return the metrics of each hour, day or week that has calls, with its bounds."""
    days = (last - first).days
    unit = "hour" if days < 3 else "day" if days < 180 else "week"
    bucket = f"date_trunc('{unit}', started_at)::TIMESTAMP"
    query = f"SELECT {bucket} AS start, {METRICS} FROM {_ROWS} GROUP BY {bucket}"
    rows = filtered(db, filters, f"{query} ORDER BY 1")[1][-_MAX_POINTS:]
    for row in rows:
        since = max(row["start"], filters.since or datetime.min)
        until = min(row["start"] + _STEPS[unit], filters.until or datetime.max)
        bounds = {"since": since, "until": until}
        row["bounds"] = {k: v.replace(tzinfo=UTC).isoformat() for k, v in bounds.items()}
        row["unit"] = unit
    return rows


def compared(db: Connection, filters: Filters, key: str, limit: int) -> list[Row]:
    """Return the most used values of `key`, each with the 95% interval of its failure rate."""
    value = "project_id" if key == "project" else f"lower({key})"
    rows = filtered(
        db,
        filters,
        f"FROM (SELECT min({key}) AS name, {value} AS value, {METRICS} FROM {_ROWS} "
        f"GROUP BY {value}) WHERE call_count > 0 ORDER BY call_count DESC, name LIMIT {limit}",
    )[1]
    for row in rows:
        row["low"], row["high"] = wilson(row["failure_count"], row["call_count"])
        row["narrow"] = {key: row["value"]} if row["value"] else {"without": key}
    return rows


def wilson(failures: int, calls: int) -> tuple[float, float]:
    centre = (failures + _Z**2 / 2) / (calls + _Z**2)
    half = _Z * sqrt(failures * (calls - failures) / calls + _Z**2 / 4) / (calls + _Z**2)
    return max(centre - half, 0), min(centre + half, 1)


def paged(page: int) -> str:
    """One row more than a page holds tells whether there is a next one."""
    return f"LIMIT {PAGE + 1} OFFSET {(page - 1) * PAGE}"


def calls(db: Connection, filters: Filters, condition: str, order: str) -> list[Row]:
    query = (
        "SELECT id, started_at, session_id, tool, program, left(command, 300) AS command, outcome,"
        "   duration_ms, score, exit_masked, suspect, signature, signature_text "
        f"FROM internal.calls_matching($filters) WHERE {condition} ORDER BY {order}"
    )
    return filtered(db, filters, query)[1]


def count_calls(db: Connection, filters: Filters, condition: str) -> int:
    query = f"SELECT count(*) AS count FROM internal.calls_matching($filters) WHERE {condition}"
    return int(filtered(db, filters, query)[1][0]["count"])


def sessions(db: Connection, filters: Filters, page: int) -> list[Row]:
    query = (
        "SELECT session_id, max(project) AS project, max(agent) AS agent, max(model) AS model,"
        f"  min(started_at) AS first_at, max(started_at) AS last_at, {METRICS} "
        f"FROM {_ROWS} GROUP BY session_id ORDER BY last_at DESC, 1 {paged(page)}"
    )
    return filtered(db, filters, query)[1]


def tickets(db: Connection, filters: Filters, page: int) -> list[Row]:
    return filtered(
        db,
        filters,
        f"FROM internal.ticket_summaries($filters) ORDER BY last_seen_at DESC, 1 {paged(page)}",
    )[1]


def suggestions(db: Connection) -> dict[str, list[str]]:
    """Return the commonest values of some filters, for the form to offer."""
    keys = ("project", "agent", "model", "tool", "program")
    lists = ", ".join(f"approx_top_k({key}, 30) AS {key}" for key in keys)
    recent = "(SELECT max(started_at) - INTERVAL 14 DAY FROM internal.calls_matching($filters))"
    query = f"SELECT {lists} FROM internal.calls_matching($filters) WHERE started_at >= {recent}"
    return {key: sorted(found or ()) for key, found in filtered(db, Filters(), query)[1][0].items()}
