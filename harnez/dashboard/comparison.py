"""Set the failure rates of agents, models, tools, tasks or projects side by side."""

from collections import Counter, defaultdict

from harnez.dashboard.significance import Sample, interval, verdict
from harnez.reports.filters import Filters
from harnez.reports.queries import WEIGHTED_METRICS, counted_rows, filtered
from harnez.store.sql import Connection, Row

_SHELL_ONLY = ("program", "task")


def compared(db: Connection, filters: Filters, key: str, limit: int) -> list[Row]:
    """Return the most used values of `key`, each judged against all the others together."""
    value = "project_id" if key == "project" else f"lower({key})"
    source = f"({counted_rows('project, project_id' if key == 'project' else key)})"
    if key in _SHELL_ONLY:
        source += f" WHERE {key} IS NOT NULL"
    rows = filtered(
        db,
        filters,
        f"FROM (SELECT min({key}) AS name, {value} AS value, {WEIGHTED_METRICS} FROM {source} "
        f"GROUP BY {value}) WHERE call_count > 0 ORDER BY call_count DESC, name, value "
        f"LIMIT {limit}",
    )[1]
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
