"""Turn what a source saw of a call into an event that is safe to store."""

from __future__ import annotations

from harnez.capture.events import (
    LONGEST_COMMAND,
    Place,
    call_id,
    digest,
)
from harnez.hashing import random_id, short_hash

TYPE_CHECKING = False
if TYPE_CHECKING:
    from harnez.capture.events import Event, Sighting
    from harnez.capture.session import Session

SHELL_TOOL = "Bash"
_AS_SEEN = (
    "started_at",
    "ended_at",
    "duration_ms",
    "status",
    "exit_code",
    "timeout_s",
    "timeout_source",
    "expected",
    "inherited",
)


def call_event(seen: Sighting, place: Place, session: Session, source: str) -> Event:
    """`source` is `exec`, `wrapper` (exec on a host's behalf), `hook`, `transcript` or `record`."""
    event = place.event("call", session, source)
    for key in _AS_SEEN:
        if (value := seen.get(key)) is not None:
            event[key] = value
    for key in ("tool", "model", "subagent_id"):
        if value := seen.get(key):
            event[key] = place.clean_name(str(value))
    if event.get("tool", "").endswith("harnez_rate"):  # Each host has its own prefix for MCP tools.
        event["only_rates"] = True
    if host_call_id := seen.get("host_call_id"):
        event["ref"], event["named"] = call_id(session, host_call_id), True
    else:
        event["ref"] = seen.get("ref") or random_id()
    if origin := seen.get("origin"):
        event["origin"] = short_hash(session.agent or "", origin)
    if command := seen.get("command"):
        event["digest"] = digest(command) or None
        _add_command(event, command, place)
    elif identity := seen.get("identity"):
        event["digest"] = digest(identity) or None
    if ticket := seen.get("ticket"):
        event["ticket"] = place.ticket(ticket)
    if branch := seen.get("branch"):
        event["branch_ticket"] = place.branch_ticket(branch)
    if error := seen.get("error"):
        event["error"] = place.clean_error(error)
    return event


def _add_command(event: Event, command: str, place: Place) -> None:
    cleaned = place.clean(command, LONGEST_COMMAND)
    if place.settings["privacy.store_commands"]:
        event["command"] = cleaned
        if len(command) <= LONGEST_COMMAND:
            return
    # Ingestion reads these off the stored text, unless that is absent or cut.
    from harnez.capture.facts import facts_of

    facts = facts_of(command)
    program = facts["program"] if (facts["program"] or "") in cleaned else None
    event.update(facts, program=program, expected=event.get("expected") or facts["expected"])
