"""Gather what each page shows. A page's template has the name of its function."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

from harnez.advice.lines import MACHINE
from harnez.calls.context import ProjectContext
from harnez.core.errors import HarnezError
from harnez.core.grouping import grouped
from harnez.core.project import Project
from harnez.dashboard import charts, queries
from harnez.dashboard.comparison import compared
from harnez.dashboard.queries import calls_query, page_of_query, page_of_rows
from harnez.dashboard.url import NotFound, PageUrl
from harnez.lessons.advice import advice_rows, top_advice
from harnez.lessons.corpus import Corpus
from harnez.lessons.effect import CAVEAT, effect_rows
from harnez.reports.failures import ORDERS, one_failure, ranked_failures
from harnez.reports.filters import Filters
from harnez.reports.queries import (
    checkout_of,
    filtered,
    full_session_id,
    one_call,
    present_signature,
)
from harnez.reports.session import session_report
from harnez.reports.stats import NOTE, listed_shares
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
    total = queries.totals(db, filters, with_shares=True)
    if not total["first_at"]:
        return {"total": None}
    periods = queries.over_time(db, filters, total)
    kinds = ("any_failure", "setup", "work", "large_output", "waiting")
    return {
        "total": total,
        "shares": list(zip(listed_shares(total), kinds, strict=True)),
        "shares_note": NOTE,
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
        if row["value"] and label == row["name"]:  # Link by name, unless two projects share it.
            row["link_filters"] = {"project": label}
        row["name"] = label
    return tables


def compare(request: PageRequest) -> Context:
    keys = ("agent", "model", "tool", "task", "program", "project")
    tables = _compared(request, request.url.filters, keys, _MAX_COMPARED)
    return {"compared": tables, "limit": _MAX_COMPARED}


def advice(request: PageRequest) -> Context:
    rows = advice_rows(request.db, request.url.filters)
    return {"projects": list(grouped(rows, lambda row: row["project_id"]).values())}


def _behind_advice(request: PageRequest) -> tuple[Row | None, Filters, str]:
    """Return the line of advice that a list is for, and the filters and condition of its calls."""
    db, url, filters = request.db, request.url, request.url.filters
    if "advice" not in url.query:
        return None, filters, "true"
    is_since_known = url.choice("after", ("", "known"))
    try:
        # A line of advice needs several sessions, so the list's filter of one is lifted.
        (line,) = advice_rows(db, replace(filters, session=None), [url.query["advice"]])
    except HarnezError:
        return None, filters, "false"
    found = sorted(line["calls"], key=lambda call: (call["started_at"], call["id"]), reverse=True)
    ids = [call["id"] for call in found[: line["preceded_count"] if is_since_known else None]]
    if line["scope"] == MACHINE:
        filters = replace(filters, project=None)
    return line, filters, queries.among(db, ids)


def failures(request: PageRequest) -> Context:
    db, url, filters = request.db, request.url, request.url.filters
    sort = url.choice("sort", ORDERS)
    page = page_of_rows(ranked_failures(db, filters, 0, sort)[1], url.page)
    return {"sort": sort, "page": replace(page, rows=_explained(db, filters, page.rows))}


def failure(request: PageRequest) -> Context:
    db, url = request.db, request.url
    signature = present_signature(db, url.id)
    filters = replace(url.filters, signature=signature)
    total = queries.extent(db, filters)
    is_empty = not total["first_at"]
    try:
        row = one_failure(db, Filters() if is_empty else filters, signature)
    except HarnezError:
        raise NotFound("failure") from None
    if is_empty:
        return {"row": row, "calls": []}
    periods = queries.over_time(db, filters, total)
    latest = row["latest_calls"][0]
    return {
        "row": _explained(db, filters, [row])[0],
        "is_from_exec": not latest["error"] and queries.is_from_exec_alone(db, latest["id"]),
        "chart": charts.failure_count_chart(periods, url, signature),
        "unit": periods[0]["unit"],
        "calls": queries.latest_calls(db, filters, 10),
    }


def sessions(request: PageRequest) -> Context:
    line, filters, condition = _behind_advice(request)
    return {
        "line": line,
        "page": queries.sessions(request.db, filters, request.url.page, condition),
    }


def session(request: PageRequest) -> Context:
    db, url = request.db, request.url
    session_id = full_session_id(db, url.id)
    filters = replace(url.filters, session=session_id)
    if not (about := queries.describe_sessions(db, [session_id]).get(session_id)):
        raise NotFound("session")
    latest = queries.latest_calls(db, filters, _MAX_TIMELINE_CALLS)
    call_id, number = url.query.get("call"), url.page
    if call_id and "page" not in url.query:
        number = queries.page_with_call(db, filters, call_id)
    return {
        "summary": session_report(db, session_id, is_local=not request.is_export),
        "about": about,
        "total": queries.totals(db, filters),
        "chart": charts.timeline(latest[::-1], url),
        "is_cut": len(latest) == _MAX_TIMELINE_CALLS,
        "page": page_of_query(db, filters, calls_query(order=queries.OLDEST_FIRST), number),
    }


def tickets(request: PageRequest) -> Context:
    query = "FROM internal.ticket_summaries($filters) ORDER BY last_seen_at DESC, 1"
    return {"page": page_of_query(request.db, request.url.filters, query, request.url.page)}


def ticket(request: PageRequest) -> Context:
    db, url, filters = request.db, request.url, request.url.filters
    matching = ticket_report(db, url.id, filters)
    if not (row := matching or ticket_report(db, url.id, Filters())):
        raise NotFound("ticket")
    return {
        "row": row,
        "is_empty": not matching,
        "page": queries.sessions(db, replace(filters, ticket=url.id), url.page),
    }


def lessons(request: PageRequest) -> Context:
    checkouts = _checkouts(request)
    cards: dict[str, Row] = {}
    for label, project in checkouts:
        try:
            corpus = Corpus(project)
            if corpus.folder not in cards:  # Several projects may share one.
                rows = effect_rows(request.db, corpus)
                cards[corpus.folder] = {"names": [], "rows": rows, "project": corpus.project_key}
            cards[corpus.folder]["names"].append(label)
        except HarnezError as error:
            cards[project.root] = {"names": [label], "rows": [], "problem": str(error)}
    shown = [card for card in cards.values() if card["rows"] or "problem" in card]
    return {"cards": shown, "has_checkout": bool(checkouts), "caveat": CAVEAT}


def _checkouts(request: PageRequest) -> list[tuple[str, Project]]:
    """Return the label and the checkout of the chosen project, or of all, on this machine."""
    db, here = request.db, ProjectContext()
    chosen = Filters(project=request.url.filters.project)
    query = (
        "SELECT DISTINCT project_id, project FROM internal.calls_matching($filters) ORDER BY 2, 1"
    )
    found = {
        request.project_names[row["project_id"]]: context.project
        for row in filtered(db, chosen, query)[1]
        if row["project"] and (context := checkout_of(db, row["project_id"], row["project"], here))
    }
    # The dashboard's own project may have rules before it has calls.
    own = request.project
    is_wanted = (chosen.project or own.name).lower() == own.name.lower()
    if is_wanted and own.root not in (project.root for project in found.values()):
        return [*found.items(), (own.name, own)]
    return list(found.items())


def calls(request: PageRequest) -> Context:
    db, url = request.db, request.url
    line, filters, behind = _behind_advice(request)
    kind, without = url.choice("kind", queries.CALL_KINDS), url.choice("without", queries.WITHOUT)
    condition = f"{queries.CALL_KINDS[kind].condition} AND {queries.WITHOUT[without]} AND {behind}"
    # To count the rows of the page's own query, DuckDB would sort them first.
    unsorted = f"FROM internal.calls_matching($filters) WHERE {condition}"
    return {
        "line": line,
        "kind": kind,
        "kinds": queries.CALL_KINDS,
        "without": without,
        "found": queries.count_rows(db, filters, unsorted),
        "page": page_of_query(db, filters, calls_query(condition), url.page),
    }


def call(request: PageRequest) -> Context:
    try:
        row = one_call(request.db, request.url.id)
    except HarnezError:
        raise NotFound("call") from None
    lacks_error = row["signature"] and not row["error"]
    return {
        "row": {**row, **queries.call_details(request.db, row["id"])},
        "is_from_exec": lacks_error and queries.is_from_exec_alone(request.db, row["id"]),
    }


PAGES: dict[str, Callable[[PageRequest], Context]] = {
    "/": overview,
    **{f"/{page.__name__}": page for page in (advice, failures, failure, compare, sessions)},
    **{f"/{page.__name__}": page for page in (session, tickets, ticket, lessons, calls, call)},
}
