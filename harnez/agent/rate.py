"""`harnez rate`: store a rating or a heartbeat, and confirm it in one line."""

from __future__ import annotations

import os

from harnez.agent.rate_arguments import read_arguments
from harnez.agent.tips.state import SessionState
from harnez.agent.unattached_rating import unattached_warning
from harnez.calls.context import ProjectContext
from harnez.calls.ratings import Rating, rating_event
from harnez.calls.sessions import Session
from harnez.core import paths
from harnez.core.environment import is_disabled
from harnez.core.errors import HarnezError, Instruction, warn
from harnez.core.project import Project
from harnez.core.text import closest, printable, quoted
from harnez.core.tickets import ticket_names
from harnez.hosts import HOSTS, adapter
from harnez.hosts.sessions import current_session
from harnez.journal import writer
from harnez.journal.recording import record, warn_about_config
from harnez.redact import MASK

TYPE_CHECKING = False
if TYPE_CHECKING:
    from harnez.calls.event import Event


def main(arguments: list[str]) -> int:
    rating, chosen_session = read_arguments(arguments)
    confirmation, warnings = rate(rating, current_session(chosen_session))
    for warning in warnings:
        warn(warning)
    try:
        os.write(1, f"{confirmation}\n".encode(errors="replace"))
    except OSError:
        pass
    return 0


def rate(rating: Rating | None, session: Session) -> tuple[str, list[Instruction]]:
    """Store a rating, or a heartbeat for None. Returns the line that confirms it, and warnings."""
    context = ProjectContext()
    if is_disabled() or not context.is_recorded:
        return "not stored: recording is off here", []
    warn_about_config(context)
    event = rating_event(rating, context, session)
    if not _store(event, session):
        problem = "the rating was not stored. Make this folder writable, then rate again."
        raise HarnezError(Instruction(paths.store(), "store", problem))
    with SessionState(context.session_name(session)) as state:
        state.count_rating()
        ticket = state.ticket = event.get("ticket") or state.ticket
    if rating is None:
        return "noted: all is well", []
    ticket = ticket or event["branch_ticket"]
    line = f"rated {event['tool']} {rating.score}/5" + (f" on {ticket}" if ticket else "")
    warnings = []
    if MASK in (summary := event["summary"] or "") and MASK not in rating.summary:
        from harnez.textfiles.redaction_warning import redaction_warnings

        warnings += redaction_warnings("harnez rate", "SUMMARY", rating.summary, summary)
    if rating.ticket and not context.known_ticket(rating.ticket):
        warnings.append(_unknown_ticket(event["ticket"] or "", context.project))
    if unattached := unattached_warning(event):
        warnings.append(unattached)
    return printable(line), warnings


def _store(event: Event, session: Session) -> bool:
    receipt = adapter(session.agent).receipt(event, session) if session.agent in HOSTS else None
    if not receipt:
        return record(event)
    try:
        writer.append(event)
    except OSError:
        warn(receipt)
    return True


def _unknown_ticket(ticket: str, project: Project) -> Instruction:
    nearest = closest(ticket.rpartition("/")[2], ticket_names(project))[:3]
    if nearest:
        fix = "The closest: " + ", ".join(f"{project.name}/{name}" for name in nearest) + "."
    else:
        fix = f"{project.name} has no tickets in issues/; give a key like ENG-482, or a number."
    problem = f"{quoted(ticket)} is no known ticket; the rating is stored under it anyway. {fix}"
    return Instruction("harnez rate", "TICKET", problem, "issues/")
