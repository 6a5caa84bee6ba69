"""Append one reported call to the journal."""

import os
from contextlib import suppress

from harnez.calls.context import ProjectContext
from harnez.calls.event import Observation, Status
from harnez.calls.observation import call_event, call_id
from harnez.calls.sessions import Session, call_file, write_call_file
from harnez.core.environment import is_disabled
from harnez.core.errors import HarnezError
from harnez.core.files import read_text
from harnez.journal.writer import record
from harnez.shell.markers import TICKET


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
    """Record a call. Return False if it should have been stored and could not be."""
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
    values = _values_across_lines(seen, context, session)
    return record(call_event(seen, context, session, "record", values=values))


def _values_across_lines(seen: Observation, context: ProjectContext, session: Session) -> list[str]:
    """Return the fingerprints of a command's secrets, which an earlier line may have left.

    They wait in a file, since the line with the error may go to another process.
    """
    if not (own_id := seen.get("host_call_id")):
        return []
    session_name, name = context.session_name(session), f"values-{call_id(session, own_id)}"
    with suppress(OSError, HarnezError):
        if not (command := seen.get("command")):
            return read_text(call_file(session_name, name)).split() if seen.get("error") else []
        if values := context.values_in(command):
            write_call_file(session_name, name, "\n".join(values))
    return []
