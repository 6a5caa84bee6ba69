"""Where the tokens and the tool time go: to failures, to large outputs and to waiting."""

from typing import NamedTuple

from harnez.reports.filters import Filters
from harnez.reports.queries import filtered
from harnez.store.sql import Connection, Row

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


def listed_shares(total: Row) -> list[Share]:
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
