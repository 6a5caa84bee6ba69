"""Turn what a source saw of a call into an event that is safe to store."""

from __future__ import annotations

from harnez.core.hashing import random_id, short_hash
from harnez.journal.context import CUT, MAX_COMMAND_CHARS, ProjectContext
from harnez.journal.digest import digest

TYPE_CHECKING = False
if TYPE_CHECKING:
    from harnez.journal.event import Event, Observation, Source
    from harnez.journal.sessions import Session

SHELL_TOOL = "Bash"


def call_id(session: Session, host_call_id: str) -> str:
    """Return the id of the call that a host knows as `host_call_id`."""
    return short_hash(session.agent or "", session.own or session.id, host_call_id)


def call_event(
    seen: Observation, context: ProjectContext, session: Session, source: Source
) -> Event:
    """No call's event is made anywhere else."""
    event = context.new_event("call", session, source)
    for number in ("started_at", "ended_at", "duration_ms", "exit_code"):
        if seen.get(number) is not None:
            event[number] = seen[number]
    for flag in ("expected", "inherited"):
        if seen.get(flag):
            event[flag] = True
    if status := seen.get("status"):
        event["status"] = status
    if timeout_source := seen.get("timeout_source"):
        event["timeout_s"], event["timeout_source"] = seen.get("timeout_s"), timeout_source
    for key in ("tool", "model", "subagent_id"):
        if name := seen.get(key):
            event[key] = context.redact_name(str(name))
    if host_call_id := seen.get("host_call_id"):
        event["ref"], event["named"] = call_id(session, host_call_id), True
    else:
        event["ref"] = seen.get("ref") or random_id()
    if origin := seen.get("origin"):
        event["origin"] = short_hash(session.agent or "", origin)
    if command := seen.get("command"):
        event["digest"] = digest(command) or None
        _add_command(event, command, context)
    elif identity := seen.get("identity"):
        event["digest"] = digest(identity) or None
    if ticket := seen.get("ticket"):
        event["ticket"] = context.ticket(ticket)
    if branch := seen.get("branch"):
        event["branch_ticket"] = context.branch_ticket(branch)
    if error := seen.get("error"):
        event["error"] = context.redact_error(error)
    return event


def _add_command(event: Event, command: str, context: ProjectContext) -> None:
    redacted = context.redact(command, MAX_COMMAND_CHARS)
    if context.settings["privacy.store_commands"]:
        event["command"] = redacted
        if CUT not in redacted:
            return
    keep_facts(event, command, redacted)


def keep_facts(event: Event, command: str, redacted: str) -> None:
    """For a command that is not stored whole, keep what derivation would have read off it."""
    from harnez.core.versions import DERIVATION_VERSION
    from harnez.shell.classify import classify

    facts = classify(command)
    event["facts_version"] = DERIVATION_VERSION
    # Alone, the last part of a secret URL would pass for a program's name.
    event["program"] = facts.program if (facts.program or "") in redacted else None
    event["exit_masked"] = facts.exit_masked
    event["one_is_answer"] = facts.one_is_answer
    event["runs_exec"] = facts.runs_exec
    event["runs_rate"] = facts.runs_rate
    event["only_rates"] = facts.only_rates
    event["effect"] = facts.effect
    event["is_check"] = facts.is_check
    event["expected"] = event.get("expected") or facts.expected
