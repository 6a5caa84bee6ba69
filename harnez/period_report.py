"""Gather the figures of `harnez report` from the other reports' queries."""

from collections import Counter
from dataclasses import replace
from datetime import UTC, datetime, timedelta

from harnez.calls.context import ProjectContext
from harnez.core.errors import HarnezError, Instruction, warn
from harnez.lessons.advice import advice_rows, top_advice
from harnez.lessons.corpus import Corpus
from harnez.lessons.effect import effect_rows
from harnez.lessons.statistics import HELPED, SessionDay, rate_trend
from harnez.reports.failures import ranked_failures
from harnez.reports.filters import Filters
from harnez.reports.queries import checkout_of, filtered
from harnez.reports.stats import stats, stats_with_shares
from harnez.store.sql import Connection, Row, scalar

_WEEK = timedelta(days=7)
_EPOCH = datetime(1970, 1, 1)
# A fault that is rarer than this is one piece of work going wrong, and no news to a team.
_MIN_NEW_FAILURES, _MIN_NEW_SESSIONS = 3, 2
_SESSION_DAYS = """
    SELECT
        session_id, epoch(min(started_at)) AS first_at, count(*) AS call_count,
        coalesce(list(signature) FILTER (internal.is_any_failure(outcome, masked_result)), [])
            AS signatures
    FROM internal.calls_matching($filters) WHERE internal.is_counted(outcome)
    GROUP BY session_id, started_at::DATE
"""
_TICKETS = """
    FROM internal.ticket_summaries($filters)
    WHERE unresolved_failure_count + unrated_failure_count > 0
    ORDER BY check_status IN ('failed', 'suspected') DESC,
        unresolved_failure_count DESC, unrated_failure_count DESC, ticket
"""


def periods(filters: Filters, now: datetime) -> tuple[Filters, Filters]:
    """Return the filters of the period to report on, and of one as long that ends where it starts.

    Lengths are taken on the local clock, so that a week keeps its midnights when clocks change.
    """
    until = min(filters.until or now, now)
    if filters.since and filters.since >= until:
        problem = "the period has no length. Give a start that is in the past, and before its end."
        raise HarnezError(Instruction("harnez report", "--since", problem), exit_code=2)
    since = filters.since or _earlier(until, _WEEK)
    length = _local(until) - _local(since)
    # In the hour that a clock repeats, a later time may read as an earlier one.
    start = _earlier(since, length) if length > timedelta(hours=1) else since - (until - since)
    return replace(filters, since=since, until=until), replace(filters, since=start, until=since)


def _local(moment: datetime) -> datetime:
    return max(moment, _EPOCH).replace(tzinfo=UTC).astimezone().replace(tzinfo=None)


def _earlier(moment: datetime, length: timedelta) -> datetime:
    return min(moment, (_local(moment) - length).astimezone(UTC).replace(tzinfo=None))


def period_report(db: Connection, period: Filters, before: Filters) -> Row:
    """Return the report as one row. Its lists are whole, and a page shows the start of each."""
    days, days_before = (filtered(db, each, _SESSION_DAYS)[1] for each in (period, before))
    projects = [row for row in stats(db, period, "project")[1] if row["project_id"]]
    return {
        "since": period.since,
        "until": period.until,
        "previous_since": before.since,
        "projects": sorted(row["project"] for row in projects),
        "totals": _totals(db, period, days),
        "previous_totals": _totals(db, before, days_before),
        "trend": rate_trend(_counts(days_before), _counts(days)),
        "faults": _faults(db, period, days, days_before),
        "advice": top_advice(advice_rows(db, period)),
        "rules": _rules_that_helped(db, projects, period.until),
        "tickets": filtered(db, period, _TICKETS)[1],
    }


def latest_call_at(db: Connection, period: Filters) -> datetime | None:
    """Return the time of the last call that the filters match but for their start."""
    query = "SELECT max(started_at) AS latest FROM internal.calls_matching($filters)"
    latest: datetime | None = filtered(db, replace(period, since=None), query)[1][0]["latest"]
    return latest


def _totals(db: Connection, filters: Filters, days: list[Row]) -> Row:
    sessions = len({day["session_id"] for day in days})
    return {**stats_with_shares(db, filters, None)[1][0], "session_count": sessions}


def _counts(days: list[Row], signature: str | None = None) -> list[SessionDay]:
    """Count each session's calls of a day, with all its failures or those of one signature."""
    return [
        SessionDay(
            day["first_at"],
            day["call_count"],
            day["signatures"].count(signature) if signature else len(day["signatures"]),
        )
        for day in days
    ]


def _faults(db: Connection, period: Filters, days: list[Row], days_before: list[Row]) -> list[Row]:
    """Return the faults that are new or growing, or all of them if there is nothing to compare."""
    earlier = Counter(signature for day in days_before for signature in day["signatures"])

    def change(fault: Row) -> str | None:
        signature = fault["signature"]
        count = fault["failure_count"] + fault["hidden_failure_count"]
        if not days_before or fault["session_count"] < _MIN_NEW_SESSIONS:
            return None
        if fault["first_seen_at"] >= period.since:
            return "new" if count >= _MIN_NEW_FAILURES else None
        # In a busy week every count rises, so the fault's share of the calls must rise too.
        is_growing = (
            rate_trend(_counts(days_before, signature), _counts(days, signature)) == "rising"
            and scalar(db, "SELECT internal.trend(?, ?)", [count, earlier[signature]]) == "rising"
        )
        return "growing" if is_growing else None

    # The trend of `harnez failures` compares spans within the period, which would confuse here.
    within = ("trend", "recent_count", "previous_count")
    faults = [
        {name: value for name, value in fault.items() if name not in within}
        | {"change": change(fault), "previous_period_count": earlier[fault["signature"]]}
        for fault in ranked_failures(db, period)[1]
    ]
    return [fault for fault in faults if fault["change"] or not days_before]


def _rules_that_helped(db: Connection, projects: list[Row], until: datetime | None) -> list[Row]:
    """Judge the rules of each project that has a checkout on this machine, and shared rules."""
    here, found = ProjectContext(), dict[str, list[Row]]()
    checkouts = [
        (checkout_of(db, p["project_id"], p["project"], here), p["project"]) for p in projects
    ]
    # The user's shared rules hold for every project, also where none of them is checked out.
    for context, name in [*checkouts, (here, None)]:
        try:
            corpus = context and Corpus(context.project)
            if corpus and corpus.folder not in found and (name or corpus.is_shared):
                project = {"project": None if corpus.is_shared else name}
                found[corpus.folder] = [r | project for r in effect_rows(db, corpus, until)]
        except HarnezError as error:
            warn(error.instructions[0])
    helped = [rule for rules in found.values() for rule in rules if rule["verdict"] == HELPED]
    return sorted(helped, key=lambda rule: (rule["change"], rule["rule"]))
