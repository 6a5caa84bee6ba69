"""`harnez rate`: store a rating or a heartbeat, and confirm it in one line."""

from __future__ import annotations

import os

from harnez import places
from harnez.capture import journal
from harnez.capture.events import Place, is_disabled
from harnez.capture.notices import record, report_config
from harnez.capture.rating import Rating
from harnez.capture.session import Session, current_session
from harnez.hosts.codex import receipts
from harnez.instruction import Instruction, Refusal, closest, printable, quoted, warn
from harnez.project import Project
from harnez.tickets import resolve_ticket, ticket_names
from harnez.tips.state import SessionState

TYPE_CHECKING = False
if TYPE_CHECKING:
    from harnez.capture.events import Event


def main(arguments: list[str]) -> int:
    confirmation, warnings = rate(Rating(arguments))
    for warning in warnings:
        warn(warning)
    try:
        os.write(1, f"{confirmation}\n".encode(errors="replace"))
    except OSError:
        pass
    return 0


def rate(rating: Rating, session: Session | None = None) -> tuple[str, list[Instruction]]:
    """Store the rating. Returns the line that confirms it, and any warnings."""
    place = Place()
    if is_disabled() or not place.recorded:
        return "not stored: recording is off here", []
    report_config(place)
    session = session or current_session(rating.session)
    event = rating.event(place, session)
    if not _store(event, session):
        problem = "the rating was not stored. Make this folder writable, then rate again."
        raise Refusal(Instruction(places.store(), "store", problem))
    with SessionState(session.id) as state:
        state.note_answer()
        ticket = state.ticket = event.get("ticket") or state.ticket
    if rating.is_heartbeat:
        return "noted: all is well", []
    ticket = ticket or event["branch_ticket"]
    line = f"rated {event['tool']} {rating.score}/5" + (f" on {ticket}" if ticket else "")
    warnings = []
    if rating.ticket and not resolve_ticket(rating.ticket, place.project):
        warnings.append(_unknown_ticket(event["ticket"], place.project))
    return printable(line), warnings


def _store(event: Event, session: Session) -> bool:
    if not receipts.is_awaited(session):
        return record(event)
    try:
        journal.append(event)
    except OSError:
        warn(receipts.receipt(event))
    return True


def _unknown_ticket(ticket: str, project: Project) -> Instruction:
    nearest = closest(ticket.rpartition("/")[2], ticket_names(project))[:3]
    if nearest:
        fix = "The closest: " + ", ".join(f"{project.name}/{name}" for name in nearest) + "."
    else:
        fix = f"{project.name} has no tickets; add one as a file in issues/."
    problem = f"{quoted(ticket)} is no known ticket; the rating is stored under it anyway. {fix}"
    return Instruction("harnez rate", "TICKET", problem, "issues/")
