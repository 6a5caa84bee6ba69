"""Gather what each page shows. A page's template has the name of its function."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

from harnez.core.errors import HarnezError
from harnez.dashboard import charts, queries
from harnez.dashboard.address import Address, NotFound
from harnez.reports.failures import ORDERS, one_failure, ranked_failures, suspected_programs
from harnez.reports.ticket import CHECK_STATUS, ticket_report
from harnez.store.queries import one_call, present_signature
from harnez.store.sql import Connection, Row

Context = dict[str, Any]

_MAX_TIMELINE_CALLS = 2_000


@dataclass(frozen=True)
class Lessons:
    """The effect of a project's rules, which another feature measures."""

    project: str
    caveat: str
    rows: Callable[[Connection], list[Row]]


@dataclass(frozen=True)
class Visit:
    db: Connection
    address: Address
    lessons: Lessons

    @property
    def id(self) -> str:
        return self.address.query.get("id", "")


def overview(visit: Visit) -> Context:
    db, filters = visit.db, visit.address.filters
    total = queries.totals(db, filters)
    if not total["first_at"]:
        return {"total": None}
    periods = queries.over_time(db, filters, total["first_at"], total["last_at"])
    return {
        "total": total,
        "unit": periods[0]["unit"],
        "failed": charts.rate_chart(periods, "failed", visit.address),
        "unrated": charts.rate_chart(periods, "unrated", visit.address),
        "signatures": ranked_failures(db, filters, 5)[1],
        "compared": _compared(visit, ("tool", "agent", "model"), 4),
    }


def _compared(visit: Visit, keys: tuple[str, ...], limit: int) -> Context:
    return {key: queries.compared(visit.db, visit.address.filters, key, limit) for key in keys}


def compare(visit: Visit) -> Context:
    return {"compared": _compared(visit, ("agent", "model", "tool", "program", "project"), 20)}


def failures(visit: Visit) -> Context:
    db, address = visit.db, visit.address
    sort, skipped = address.choice("sort", ORDERS), (address.page - 1) * queries.PAGE
    rows = ranked_failures(db, address.filters, skipped + queries.PAGE + 1, sort)[1][skipped:]
    suspected = suspected_programs(db, address.filters, queries.PAGE)
    return {"sort": sort, "rows": rows, "suspected": suspected}


def failure(visit: Visit) -> Context:
    signature = present_signature(visit.db, visit.id)
    filters = replace(visit.address.filters, signature=signature)
    try:
        row = one_failure(visit.db, filters, signature)
    except HarnezError:
        raise NotFound("signature") from None
    periods = queries.over_time(visit.db, filters, row["first_seen_at"], row["last_seen_at"])
    return {
        "row": row,
        "chart": charts.count_chart(periods, visit.address, signature),
        "unit": periods[0]["unit"],
        "calls": queries.calls(visit.db, filters, "true", "started_at DESC, id LIMIT 10"),
    }


def sessions(visit: Visit) -> Context:
    return {"rows": queries.sessions(visit.db, visit.address.filters, visit.address.page)}


def session(visit: Visit) -> Context:
    db, address = visit.db, visit.address
    filters = replace(address.filters, session=visit.id)
    latest = queries.calls(db, filters, "true", f"started_at DESC, id LIMIT {_MAX_TIMELINE_CALLS}")
    if not latest:
        raise NotFound("session")
    return {
        "about": queries.sessions(db, filters, 1)[0],
        "total": queries.totals(db, filters),
        "chart": charts.timeline(latest[::-1], address),
        "is_cut": len(latest) == _MAX_TIMELINE_CALLS,
        "rows": queries.calls(db, filters, "true", f"started_at, id {queries.paged(address.page)}"),
    }


def tickets(visit: Visit) -> Context:
    return {"rows": queries.tickets(visit.db, visit.address.filters, visit.address.page)}


def ticket(visit: Visit) -> Context:
    filters = visit.address.filters
    if not (row := ticket_report(visit.db, visit.id, filters)):
        raise NotFound("ticket")
    worked_in = queries.sessions(visit.db, replace(filters, ticket=visit.id), 1)
    return {"row": row, "verdict": CHECK_STATUS[row["check_status"]], "sessions": worked_in}


def lessons(visit: Visit) -> Context:
    return {"lessons": visit.lessons, "rows": visit.lessons.rows(visit.db)}


def calls(visit: Visit) -> Context:
    db, address = visit.db, visit.address
    kind, without = (
        address.choice("kind", queries.KINDS),
        address.choice("without", queries.WITHOUT),
    )
    condition = f"{queries.KINDS[kind][1]} AND {queries.WITHOUT[without]}"
    order = f"started_at DESC, id {queries.paged(address.page)}"
    return {
        "kind": kind,
        "kinds": {name: title for name, (title, _) in queries.KINDS.items()},
        "without": without,
        "found": queries.count_calls(db, address.filters, condition),
        "rows": queries.calls(db, address.filters, condition, order),
    }


def call(visit: Visit) -> Context:
    try:
        row = one_call(visit.db, visit.id)
    except HarnezError:
        raise NotFound("call") from None
    query = "SELECT suspect, resolution, fix FROM internal.calls WHERE id = ?"
    suspect, resolution, fix = visit.db.execute(query, [row["id"]]).fetchall()[0]
    return {"row": {**row, "suspect": suspect, "resolution": resolution, "fix": fix}}


PAGES: dict[str, Callable[[Visit], Context]] = {
    "/": overview,
    **{f"/{page.__name__}": page for page in (failures, failure, compare, sessions, session)},
    **{f"/{page.__name__}": page for page in (tickets, ticket, lessons, calls, call)},
}
