"""A rating, and its event."""

from __future__ import annotations

import os

from harnez.calls.context import MAX_SUMMARY_CHARS, ProjectContext
from harnez.core.errors import HarnezError, Instruction
from harnez.core.text import quoted
from harnez.shell.markers import TICKET

TYPE_CHECKING = False
if TYPE_CHECKING:
    from harnez.calls.event import Event
    from harnez.calls.sessions import Session

SCORES = range(1, 6)


class Rating:
    """`call` is the id of the call rated; without it, that is the tool's latest failure."""

    def __init__(
        self,
        tool: str,
        score: int,
        summary: str,
        ticket: str | None = None,
        call: str | None = None,
    ) -> None:
        self.tool = tool.strip()
        self.score = score
        self.summary = summary.strip()
        self.ticket = (ticket or "").strip() or None
        self.call = (call or "").strip().lower() or None
        if problem := find_problem(self.tool, str(score), self.summary):
            field, text = problem
            instruction = Instruction("harnez rate", field, f"{text}; nothing was stored.")
            raise HarnezError(instruction, exit_code=2)


def rating_event(rating: Rating | None, context: ProjectContext, session: Session) -> Event:
    """Return a rating's event, or without one a heartbeat, which says that all is well."""
    if rating is None:
        return context.new_event("heartbeat", session, "rate")
    event = context.new_event("rating", session, "rate")
    event.tool = context.redact_name(rating.tool)
    event.score = rating.score
    event.summary = context.redact(rating.summary, MAX_SUMMARY_CHARS)
    ticket, branch = rating.ticket or os.environ.get(TICKET), context.project.branch
    event.ticket = ticket and context.ticket(ticket)
    event.branch_ticket = branch and context.branch_ticket(branch)
    event.target = rating.call and context.redact_name(rating.call)
    return event


def is_score(word: str) -> bool:
    return word in map(str, SCORES)


def find_problem(tool: str, score: str, summary: str) -> tuple[str, str] | None:
    """Return the field that is wrong, and what is wrong with it."""
    if not tool or is_score(tool):
        return "TOOL", "name the tool or program that you rate"
    if not is_score(score):
        return "SCORE", f"{quoted(score)} is not from 1 to 5 (1 useless, 3 partial, 5 flawless)"
    if not summary:
        return "SUMMARY", "it is empty. Say in a few words what went wrong"
    return None
