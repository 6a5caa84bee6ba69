"""The queries of `harnez ticket`."""

import os
from dataclasses import replace
from urllib.parse import quote

from harnez.calls.context import ProjectContext
from harnez.core.errors import HarnezError, Instruction
from harnez.core.known_projects import stored_id
from harnez.core.project import Project
from harnez.core.text import closest, quoted
from harnez.core.tickets import resolve_ticket
from harnez.reports.filters import Filters
from harnez.reports.queries import filtered
from harnez.reports.verdicts import evidence
from harnez.store.sql import Connection, Row

_MAX_COMPARED = 2_000
_OPEN = """
    SELECT * EXCLUDE (ticket) FROM internal.ticket_failures($filters) WHERE ticket = $ticket
    ORDER BY unresolved DESC, started_at DESC, id
"""
_RATINGS = """
    SELECT rated_at, ratings.tool, ratings.score, summary, call_id
    FROM ratings LEFT JOIN (FROM calls WHERE ticket = $ticket) AS call ON call.id = call_id
    WHERE ratings.ticket = $ticket AND internal.matches(
        $filters, coalesce(started_at, rated_at), ratings.tool, program, task, ratings.agent, model,
        ratings.session_id, ratings.project, ratings.project_id, ratings.ticket, signature
    )
    ORDER BY rated_at DESC, call_id
"""

_CHECKOUTS = """
    SELECT DISTINCT project_id, disk_root
    FROM (SELECT DISTINCT project_id FROM internal.calls_and_ratings WHERE ticket = ?)
    LEFT JOIN internal.folders USING (project_id) ORDER BY ALL
"""


def find_ticket(db: Connection, text: str, project: Project, filters: Filters) -> str:
    """Return a ticket's stored name. `project`'s own comes before another's of that number."""
    name, typed = resolve_ticket(text, project), text.strip().lstrip("#")
    own = replace(filters, project_id=filters.project_id or stored_id(project))
    owner, _, short_name = (name or typed).rpartition("/")
    if owner.lower() in ("", project.name.lower()):
        found = _tickets(db, replace(own, ticket=short_name))
        if len(found) == 1:
            return found[0]
    for wanted in filter(None, (name, typed)):
        found = _tickets(db, replace(filters, ticket=wanted))
        found = [ticket for ticket in found if ticket == wanted] or found
        if len(found) == 1:
            return found[0]
        if found:
            problem = f"{quoted(text)} fits {', '.join(found[:5])}. Give the full name."
            raise HarnezError(Instruction("harnez ticket", "TICKET", problem), exit_code=2)
        if name and filters.project is None:
            break
    nearest = ", ".join(closest(text[:100], _tickets(db, filters)[:_MAX_COMPARED])[:3])
    cause = "no calls match" if filters != Filters() else "no calls are recorded"
    hint = "A call gets its ticket from `harnez rate`, HARNEZ_TICKET or the branch's name."
    problem = (
        f"{cause} for {quoted(name or text)}. {f'The closest: {nearest}.' if nearest else hint}"
    )
    raise HarnezError(Instruction("harnez ticket", "TICKET", problem))


def _tickets(db: Connection, filters: Filters) -> list[str]:
    query = (
        "SELECT DISTINCT ticket FROM internal.calls_and_ratings_matching($filters) "
        "WHERE ticket IS NOT NULL ORDER BY 1"
    )
    return [row["ticket"] for row in filtered(db, filters, query)[1]]


def ticket_report(db: Connection, ticket: str, filters: Filters) -> Row | None:
    """Return a ticket's row of `ticket_summaries`, with its open failures and its ratings."""

    def about(query: str) -> list[Row]:
        return filtered(db, replace(filters, ticket=ticket), query, ticket=ticket)[1]

    summaries = about("FROM internal.ticket_summaries($filters) WHERE ticket = $ticket")
    if not summaries:
        return None
    return {
        **summaries[0],
        **evidence(db, "internal.judged_ticket_calls() WHERE ticket = $1", ticket),
        "open_failures": about(_OPEN),
        "ratings": about(_RATINGS),
        "link": _link(db, ticket),
    }


def _link(db: Connection, ticket: str) -> str | None:
    """Return the link that `tickets.link` gives, in a checkout of one of the ticket's projects."""
    found = db.execute(_CHECKOUTS, [ticket]).fetchall()
    ids = {project_id for project_id, _ in found}
    roots = [os.curdir, *(root for _, root in found if root and os.path.isdir(root))]
    name = ticket.rpartition("/")[2]
    number = name.partition("-")[0]
    for context in map(ProjectContext, roots):
        if (link := context.settings["tickets.link"]) and context.project_key in ids:
            return str(link).replace("{ticket}", quote(number if number.isdigit() else name, ""))
    return None
