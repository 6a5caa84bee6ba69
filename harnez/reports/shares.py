"""Where the tokens and the tool time go: to failures, to large outputs and to waiting."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from harnez.reports.filters import Filters
from harnez.reports.queries import filtered, stats
from harnez.store.sql import Connection, Row, Table

SHARES = (
    "unnest(internal.shares("
    "tokens, tool_ms, has_failed, is_set_up, is_large, carried_tokens, is_waiting))"
)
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


def total_shares(db: Connection, filters: Filters) -> Row:
    """Return the columns of `internal.shares` in sql/metrics.sql, over all matching calls."""
    return filtered(db, filters, f"SELECT {SHARES} FROM internal.spending_matching($filters)")[1][0]


def stats_with_shares(db: Connection, filters: Filters, by: str | None) -> Table:
    """Return the rows of `queries.stats`. The total and each task also get their shares."""
    columns, rows = stats(db, filters, by)
    if by not in (None, "task"):
        return columns, rows
    key, grouping = ("task", "GROUP BY task") if by else ("NULL AS task", "")
    query = f"SELECT {key}, {SHARES} FROM internal.spending_matching($filters) {grouping}"
    (_, *added), found = filtered(db, filters, query)
    shares = {row.pop("task"): row for row in found}
    empty = dict.fromkeys(added)  # A row may stand for ratings alone.
    return [*columns, *added], [row | shares.get(row.get("task"), empty) for row in rows]


def costliest(db: Connection, filters: Filters, limit: int) -> list[Row]:
    """Return the tasks, and the tools without one, that cost most by large outputs and waiting."""
    query = f"""
        FROM (
            SELECT coalesce(task, tool) AS name, {SHARES}
            FROM internal.spending_matching($filters) GROUP BY name
        )
        WHERE large_output_call_count + waiting_call_count > 0
        ORDER BY coalesce(large_output_tokens, 0) + coalesce(waiting_tokens, 0) DESC,
            waiting_ms DESC, name
        LIMIT {limit}
    """
    return filtered(db, filters, query)[1]


def listed_shares(total: Mapping[str, Any]) -> list[Share]:
    """Return a row of `total_shares` as the lines of a table. Print `NOTE` below it."""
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
