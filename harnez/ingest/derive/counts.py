"""Count like calls of one session and day together, as rows of `internal.daily_counts`."""

from collections import defaultdict
from operator import attrgetter
from typing import Any

from harnez.calls.call import Call
from harnez.store.sql import Row

_MICROSECONDS_A_DAY = 86_400_000_000
_COUNTED_BY = (
    *("session_id", "agent", "model", "project", "project_id", "tool", "program", "ticket"),
    *("task", "outcome", "rateable", "score", "exit_masked", "masked_result"),
)

_counted_by = attrgetter(*_COUNTED_BY)


def count_calls(calls: list[Call], ratings: list[Row], cut: int) -> list[Row]:
    """`ratings` are those without a call. What lies before `cut` is settled."""
    groups: dict[tuple[int, bool, tuple[Any, ...]], list[Call | None]] = defaultdict(list)
    for call in calls:
        at = call.started_at
        groups[at // _MICROSECONDS_A_DAY, at < cut, _counted_by(call)].append(call)
    for rating in ratings:
        at, values = rating["rated_at"], tuple(map(rating.get, _COUNTED_BY))
        groups[at // _MICROSECONDS_A_DAY, at < cut, values].append(None)
    rows = []
    for (day, is_settled, values), alike in groups.items():
        tokens = [call.tokens for call in alike if call and call.tokens is not None]
        costs = [call.cost_usd for call in alike if call and call.cost_usd is not None]
        row = dict(zip(_COUNTED_BY, values, strict=True))
        row["started_at"], row["is_settled"] = day * _MICROSECONDS_A_DAY, is_settled
        row["tokens"] = sum(tokens) if tokens else None
        row["cost_usd"] = sum(costs) if costs else None
        row["weight"] = len(alike)
        rows.append(row)
    return rows
