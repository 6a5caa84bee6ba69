"""Set the failure rates of agents, models, tools, tasks or projects side by side.

Failures come in runs: an agent retries, and a broken build fails all that follows. So in judging a
difference, calls are counted by the session, and weigh less the more that sessions differ.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from statistics import NormalDist
from typing import Literal, Self

from harnez.core.intervals import newcombe, wilson
from harnez.reports.filters import Filters
from harnez.reports.queries import filtered
from harnez.reports.stats import WEIGHTED_METRICS, counted_rows, unnested
from harnez.store.sql import Connection, Row

_SHELL_ONLY = ("program", "task")

Verdict = Literal["more", "less", "chance", "too_few"]

MIN_SESSIONS = 5
_ERROR_RATE = 0.05


@dataclass(frozen=True)
class Sample:
    session_count: int
    call_count: int
    rate: float
    design_effect: float
    """How many calls weigh as one independent call."""
    session_size: float
    """The most that the design effect can be: a session that fails as one."""

    @classmethod
    def of(cls, sessions: Iterable[tuple[int, int]]) -> Self:
        """Take each session's number of calls, and of failures."""
        counts = [(calls, failures) for calls, failures in sessions if calls]
        total = sum(calls for calls, _ in counts)
        if len(counts) < MIN_SESSIONS:
            return cls(len(counts), total, 0.0, 1.0, 1.0)
        rate = sum(failures for _, failures in counts) / total
        size = sum(calls**2 for calls, _ in counts) / total
        if rate in (0, 1):
            return cls(len(counts), total, rate, size if rate else 1.0, size)
        variance = sum((failures - rate * calls) ** 2 for calls, failures in counts)
        # A variance from few sessions tends to come out too small. This widens it about as
        # much as Student's t would.
        variance *= (len(counts) / (len(counts) - 1)) ** 3
        effect = variance / (total * rate * (1 - rate))
        return cls(len(counts), total, rate, max(effect, 1.0), size)

    @property
    def is_enough(self) -> bool:
        return self.session_count >= MIN_SESSIONS


def interval(own: Sample, others: Sample, comparisons: int = 1) -> tuple[float, float]:
    """Return the 95% interval of a rate, widened so that it holds for so many at once."""
    # A sample that happened to meet no run of failures shows none of their variation.
    effect = max(own.design_effect, min(others.design_effect, own.session_size))
    z = NormalDist().inv_cdf(1 - _ERROR_RATE / 2 / comparisons)
    return wilson(own.rate, own.call_count / effect, z)


def verdict(own: Sample, others: Sample, comparisons: int) -> Verdict:
    """Judge by Newcombe's interval for the difference."""
    if not (own.is_enough and others.is_enough):
        return "too_few"
    low, high = newcombe(
        own.rate,
        interval(own, others, comparisons),
        others.rate,
        interval(others, own, comparisons),
    )
    if low > 0:
        return "more"
    return "less" if high < 0 else "chance"


def compared(db: Connection, filters: Filters, key: str, limit: int) -> list[Row]:
    """Return the most used values of `key`, each judged against all the others together."""
    value = "project_id" if key == "project" else f"lower({key})"
    source = f"({counted_rows('project, project_id' if key == 'project' else key)})"
    if key in _SHELL_ONLY:
        source += f" WHERE {key} IS NOT NULL"
    each = f"SELECT min({key}) AS name, {value} AS value, {WEIGHTED_METRICS} FROM {source}"
    query = (
        f"FROM ({unnested(f'{each} GROUP BY {value}')}) WHERE call_count > 0 "
        f"ORDER BY call_count DESC, name, value LIMIT {limit}"
    )
    rows = filtered(db, filters, query)[1]
    samples = _samples(db, filters, value, [row["value"] for row in rows if row["value"]])
    judged = sum(own.is_enough and others.is_enough for own, others in samples.values())
    # Of two, each is the other's rest, so they make one comparison.
    comparisons = judged if judged > 2 or len(samples) > 2 else 1
    for row in rows:
        row["link_filters"] = {key: row["value"]} if row["value"] else {"without": key}
        row["interval"] = row["verdict"] = None
        if row["value"]:
            own, others = samples[row["value"]]
            row["session_count"] = own.session_count
            row["interval"] = interval(own, others) if own.is_enough else None
            row["verdict"] = verdict(own, others, comparisons) if others.call_count else None
    return rows


def _samples(
    db: Connection, filters: Filters, value: str, wanted: list[str]
) -> dict[str, tuple[Sample, Sample]]:
    """Return the sample of each wanted value, and that of all others."""
    counts = filtered(
        db,
        filters,
        f"SELECT {value} AS value, session_id, count(*) AS calls,"
        "   count(*) FILTER (internal.is_any_failure(outcome, masked_result)) AS failures "
        f"FROM internal.calls_matching($filters) WHERE {value} <> ''"
        "   AND internal.is_counted(outcome) GROUP BY 1, 2",
    )[1]
    calls, failures = Counter[str](), Counter[str]()
    by_value: dict[str, dict[str, tuple[int, int]]] = defaultdict(dict)
    for row in counts:
        calls[row["session_id"]] += row["calls"]
        failures[row["session_id"]] += row["failures"]
        by_value[row["value"]][row["session_id"]] = row["calls"], row["failures"]

    def rest(own: dict[str, tuple[int, int]], session: str) -> tuple[int, int]:
        own_calls, own_failures = own.get(session, (0, 0))
        return calls[session] - own_calls, failures[session] - own_failures

    return {
        name: (Sample.of(own.values()), Sample.of(rest(own, session) for session in calls))
        for name, own in ((name, by_value[name]) for name in wanted)
    }
