"""Gather what each page shows. A page's template has the name of its function."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

from harnez.core.errors import HarnezError
from harnez.core.project import Project
from harnez.dashboard import charts, queries
from harnez.dashboard.comparison import compared
from harnez.dashboard.queries import page_of_rows
from harnez.dashboard.url import NotFound, PageUrl
from harnez.lessons.advice import advice_rows, top_advice
from harnez.lessons.effect import CAVEAT, effect_rows
from harnez.reports.failures import ORDERS, one_failure, ranked_failures
from harnez.reports.filters import Filters
from harnez.reports.queries import one_call, present_signature
from harnez.reports.session import session_now
from harnez.reports.session_ids import full_session_id
from harnez.reports.ticket import ticket_report
from harnez.store.sql import Connection, Row

Context = dict[str, Any]

_MAX_TIMELINE_CALLS = 2_000
_MAX_COMPARED = 20


@dataclass(frozen=True)
class PageRequest:
    db: Connection
    url: PageUrl
    project: Project
    """The one in which the dashboard was started."""
    project_names: dict[str, str]
    is_export: bool


def overview(request: PageRequest) -> Context:
    db, url, filters = request.db, request.url, request.url.filters
    total = queries.totals(db, filters)
    if not total["first_at"]:
        return {"total": None}
    periods = queries.over_time(db, filters, total)
    return {
        "total": total,
        "unit": periods[0]["unit"],
        "failure_chart": charts.failure_rate_chart(periods, url),
        "unrated_chart": charts.unrated_rate_chart(periods, url),
        "token_chart": charts.lost_tokens_chart(periods, url),
        "advice": top_advice(advice_rows(db, filters)),
        "signatures": _explained(db, filters, ranked_failures(db, filters, 5)[1]),
        "compared": _compared(request, filters, ("task", "agent", "model"), 4),
    }


def _explained(db: Connection, filters: Filters, signatures: list[Row]) -> list[Row]:
    """Add each signature's origins, and put its fix into words."""
    sentences, origins = queries.fix_sentences(db, filters), queries.origin_counts(db, filters)
    for row in signatures:
        row["origins"] = origins.get(row["signature"], {})
        for fixed in (row, *row.get("fixes", ())):
            fixed["sentence"] = sentences.get((row["signature"], fixed["fix"]))
    return signatures


def _compared(request: PageRequest, filters: Filters, keys: tuple[str, ...], limit: int) -> Context:
    tables = {key: compared(request.db, filters, key, limit) for key in keys}
    for row in tables.get("project", ()):
        label = request.project_names.get(row["value"], row["name"])
        if row["value"] and label == row["name"]:  # Else only its id tells it apart.
            row["link_filters"] = {"project": label}
        row["name"] = label
    return tables


def compare(request: PageRequest) -> Context:
    keys = ("agent", "model", "tool", "task", "program", "project")
    tables = _compared(request, request.url.filters, keys, _MAX_COMPARED)
    return {"compared": tables, "limit": _MAX_COMPARED}


def advice(request: PageRequest) -> Context:
    projects: dict[str, list[Row]] = {}
    for row in advice_rows(request.db, request.url.filters):
        projects.setdefault(row["project_id"], []).append(row)
    return {"projects": list(projects.values())}


def failures(request: PageRequest) -> Context:
    db, url, filters = request.db, request.url, request.url.filters
    sort = url.choice("sort", ORDERS)
    page = page_of_rows(ranked_failures(db, filters, 0, sort)[1], url.page)
    return {"sort": sort, "page": replace(page, rows=_explained(db, filters, page.rows))}


def failure(request: PageRequest) -> Context:
    db, url = request.db, request.url
    signature = present_signature(db, url.id)
    filters = replace(url.filters, signature=signature)
    try:
        row = one_failure(db, filters, signature)
    except HarnezError:
        raise NotFound("signature") from None
    periods = queries.over_time(db, filters, queries.totals(db, filters))
    return {
        "row": _explained(db, filters, [row])[0],
        "chart": charts.failure_count_chart(periods, url, signature),
        "unit": periods[0]["unit"],
        "calls": queries.latest_calls(db, filters, 10),
    }


def sessions(request: PageRequest) -> Context:
    return {"page": queries.sessions(request.db, request.url.filters, request.url.page)}


def session(request: PageRequest) -> Context:
    db, url = request.db, request.url
    session_id = full_session_id(db, url.id)
    filters = replace(url.filters, session=session_id)
    latest = queries.latest_calls(db, filters, _MAX_TIMELINE_CALLS)
    if not latest:
        raise NotFound("session")
    call_id, number = url.query.get("call"), url.page
    if call_id and "page" not in url.query:
        number = queries.page_with_call(db, filters, call_id)
    return {
        "summary": session_now(db, session_id, is_local=not request.is_export),
        "about": queries.describe_sessions(db, [session_id])[session_id],
        "total": queries.totals(db, filters),
        "chart": charts.timeline(latest[::-1], url),
        "is_cut": len(latest) == _MAX_TIMELINE_CALLS,
        "page": queries.calls(db, filters, "true", queries.OLDEST_FIRST, number),
    }


def tickets(request: PageRequest) -> Context:
    return {"page": queries.tickets(request.db, request.url.filters, request.url.page)}


def ticket(request: PageRequest) -> Context:
    db, url, filters = request.db, request.url, request.url.filters
    if not (row := ticket_report(db, url.id, filters)):
        raise NotFound("ticket")
    return {
        "row": row,
        "page": queries.sessions(db, replace(filters, ticket=url.id), url.page),
    }


def lessons(request: PageRequest) -> Context:
    rows = effect_rows(request.db, request.project)
    return {"project": request.project.name, "rows": rows, "caveat": CAVEAT}


def calls(request: PageRequest) -> Context:
    db, url, filters = request.db, request.url, request.url.filters
    kind, without = url.choice("kind", queries.CALL_KINDS), url.choice("without", queries.WITHOUT)
    condition = f"{queries.CALL_KINDS[kind].condition} AND {queries.WITHOUT[without]}"
    return {
        "kind": kind,
        "kinds": queries.CALL_KINDS,
        "without": without,
        "found": queries.count_calls(db, filters, condition),
        "page": queries.calls(db, filters, condition, queries.NEWEST_FIRST, url.page),
    }


def call(request: PageRequest) -> Context:
    try:
        row = one_call(request.db, request.url.id)
    except HarnezError:
        raise NotFound("call") from None
    return {"row": {**row, **queries.call_details(request.db, row["id"])}}


PAGES: dict[str, Callable[[PageRequest], Context]] = {
    "/": overview,
    **{f"/{page.__name__}": page for page in (advice, failures, failure, compare, sessions)},
    **{f"/{page.__name__}": page for page in (session, tickets, ticket, lessons, calls, call)},
}
