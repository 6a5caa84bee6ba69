"""Append one reported call to the journal."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING

from harnez.core.environment import is_disabled
from harnez.journal.calls import call_event
from harnez.journal.context import ProjectContext
from harnez.journal.recording import record
from harnez.journal.sessions import Session
from harnez.shell.markers import TICKET

if TYPE_CHECKING:
    from harnez.journal.event import Observation, Status


def named_session(session_id: str | None) -> str | None:
    return session_id or os.environ.get("HARNEZ_SESSION") or None


def status_of(outcome: Status | None, exit_code: int | None, error: str | None) -> Status | None:
    """Return how a call ended, by the most telling of the three that is given."""
    if outcome is None and exit_code is not None:
        return "failed" if exit_code else "ok"
    return outcome or ("failed" if error else None)


def write_call(
    seen: Observation, context: ProjectContext, agent: str, session_id: str | None
) -> bool:
    """Returns False if the call should have been stored and could not be."""
    if is_disabled() or not context.is_recorded:
        return True
    # A host that this process happens to run in is another agent, so its session is not used.
    session = Session(context.redact_name(agent), None, named_session(session_id))
    seen = {
        **seen,
        "ticket": seen.get("ticket") or os.environ.get(TICKET),
        "branch": context.project.branch,
        "error": None if seen.get("status") == "ok" else seen.get("error"),
    }
    return record(call_event(seen, context, session, "record"))
