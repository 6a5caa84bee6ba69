"""The queries of `harnez stats`: how often calls fail, and where the tokens and the time go."""

from collections.abc import Mapping
from datetime import timedelta
from typing import Any, NamedTuple

from harnez.reports.filters import PERIODS, Filters, day_start
from harnez.reports.queries import filtered
from harnez.store.sql import Connection, Row, Table

_KEY_COLUMNS = {
    "project": "project, project_id",
    "session": "session_id",
}
_MEASURED = "outcome, rateable, score, exit_masked, masked_result, tokens, cost_usd"
METRICS = f"internal.metrics({_MEASURED}) AS figures"
WEIGHTED_METRICS = f"internal.metrics({_MEASURED}, weight) AS figures"
SHARES = (
    "internal.shares(tokens, tool_ms, has_failed, is_set_up, is_large, carried_tokens, is_waiting) "
    "AS figures"
)
_WORST_FIRST = "failure_count + hidden_failure_count DESC, true_failure_rate DESC, call_count DESC"
_DAY = timedelta(days=1)
NOTE = "These overlap. The tokens of large outputs are an estimate."


class Share(NamedTuple):
    label: str
    call_count: int
    of_tokens: float | None
    of_time: float | None
    is_part: bool
    """It is a part of the share before it."""


# The label, and how the names of its columns begin.
_KINDS = (
    ("Failures", "failed"),
    ("of the set-up", "setup"),
    ("of the work", "work"),
    ("Large outputs", "large_output"),
    ("Waiting", "waiting"),
)


def unnested(query: str) -> str:
    """Turn the `figures` of a query with `METRICS` or `SHARES` into columns, after the others."""
    # In the aggregate's own query, `unnest` would have DuckDB plan all of it for each column.
    return f"SELECT * EXCLUDE (figures), unnest(figures) FROM ({query})"


def stats(
    db: Connection, filters: Filters, by: str | None = None, *, local_days: bool = True
) -> Table:
    """Return one row of metrics for each value of `by`, one of `STATS_KEYS`, or else the total."""
    if by in PERIODS:
        day = day_column(db) if local_days else "started_at::DATE"
        return metrics_by(db, filters, f"date_trunc('{by}', {day})::DATE AS {by}", by)
    if by:
        return metrics_by(db, filters, _KEY_COLUMNS.get(by, by))
    return filtered(db, filters, unnested(f"SELECT {WEIGHTED_METRICS} FROM ({counted_rows()})"))


def worst_tasks(db: Connection, filters: Filters, limit: int) -> list[Row]:
    """Return the tasks that fail most. A call without a task stands under its tool's name."""
    rows = metrics_by(db, filters, "coalesce(task, tool) AS name")[1]
    return [row for row in rows[:limit] if row["true_failure_rate"]]


def metrics_by(db: Connection, filters: Filters, keys: str, order: str = _WORST_FIRST) -> Table:
    """Return the metrics of each value of `keys`, which are columns or one `expression AS name`."""
    names = keys.rpartition(" AS ")[2]
    grouped = f"SELECT {names}, {WEIGHTED_METRICS} FROM ({counted_rows(keys)}) GROUP BY {names}"
    return filtered(db, filters, f"FROM ({unnested(grouped)}) ORDER BY {order}, 1, 2")


def counted_rows(*keys: str) -> str:
    """Return a query that counts like rows, for `WEIGHTED_METRICS` to be taken over.

    The metrics then test a few dozen rows for each value of `keys`, and not millions.
    """
    columns = ", ".join([*keys, "outcome, rateable, score, exit_masked, masked_result"])
    return (
        f"SELECT {columns}, cost_usd IS NULL AS is_unpriced, "
        "count(*) AS weight, sum(tokens) AS tokens, sum(cost_usd) AS cost_usd "
        "FROM internal.calls_and_ratings_matching($filters) GROUP BY ALL"
    )


def day_column(db: Connection) -> str:
    """Return SQL for the local day on which `started_at` falls."""
    # DuckDB knows zones only by name, and the local one may have none. So the offsets are listed.
    query = "SELECT DISTINCT started_at::DATE FROM internal.calls_and_ratings"
    found = db.execute(query).fetchall()
    days = sorted({day + n * _DAY for (day,) in found for n in (-1, 0, 1, 2)})
    cases, in_force = [], None
    for day in days:
        start = day_start(day)
        offset = int((day_start(day, False) - start).total_seconds())
        if in_force is not None and offset != in_force:
            # Clocks change at night, and at noon either offset gives the same day.
            cases.append(f"WHEN started_at < TIMESTAMP '{start - _DAY / 2}' THEN {in_force}")
        in_force = offset
    seconds = f"CASE {' '.join(cases)} ELSE {in_force} END" if cases else in_force or 0
    return f"(started_at + to_seconds({seconds}))::DATE"


def stats_with_shares(db: Connection, filters: Filters, by: str | None) -> Table:
    """Return the rows of `stats`. The total and each task also get their shares."""
    columns, rows = stats(db, filters, by)
    if by not in (None, "task"):
        return columns, rows
    key, grouping = ("task", "GROUP BY task") if by else ("NULL AS task", "")
    query = f"SELECT {key}, {SHARES} FROM internal.spending_matching($filters) {grouping}"
    (_, *added), found = filtered(db, filters, unnested(query))
    shares = {row.pop("task"): row for row in found}
    empty = dict.fromkeys(added)  # A row may stand for ratings alone.
    return [*columns, *added], [row | shares.get(row.get("task"), empty) for row in rows]


def costliest(db: Connection, filters: Filters, limit: int) -> list[Row]:
    """Return the tasks, and the tools without one, that cost most by large outputs and waiting."""
    shares = (
        f"SELECT coalesce(task, tool) AS name, {SHARES} "
        "FROM internal.spending_matching($filters) GROUP BY name"
    )
    query = f"""
        FROM ({unnested(shares)})
        WHERE large_output_call_count + waiting_call_count > 0
        ORDER BY coalesce(large_output_tokens, 0) + coalesce(waiting_tokens, 0) DESC,
            waiting_ms DESC, name
        LIMIT {limit}
    """
    return filtered(db, filters, query)[1]


def listed_shares(total: Mapping[str, Any]) -> list[Share]:
    """Return a total's `SHARES` as the lines of a table. Print `NOTE` below it."""
    return [
        Share(
            label,
            total[f"{kind}_call_count"],
            total[f"{kind}_token_share"],
            total[f"{kind}_time_share"],
            is_part=kind in ("setup", "work"),
        )
        for label, kind in _KINDS
    ]
