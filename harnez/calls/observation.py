"""Turn what a source saw of a call into an event that is safe to store."""

from __future__ import annotations

from harnez.calls.context import CUT, MAX_COMMAND_CHARS, MAX_ERROR_CHARS, ProjectContext
from harnez.core.hashing import random_id, short_hash
from harnez.redact import REDACTED

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from typing import Any, Final

    from harnez.calls.event import Event, Observation, Source
    from harnez.calls.sessions import Session
    from harnez.shell.classify import CommandFacts


SHELL_TOOL = "Bash"
LISTENING_SIGN = "It was listening on port "
"""In the message of a limit. An imported transcript has nothing but that message to tell it."""
MADE_UP_ID = "no id: "
"""Begins a `host_call_id` that an adapter made up. Such a call is matched by time and command."""
_MAX_ID_CHARS = 200
_NUMBERS: Final = (
    "started_at",
    "ended_at",
    "duration_ms",
    "exit_code",
    "input_tokens",
    "cache_read_tokens",
    "cache_write_tokens",
    "cache_write_1h_tokens",
    "output_tokens",
    "host_cost_usd",
    "output_chars",
)

_FAILED_TEST = (
    r"(?m)^[ \t]*(?:--- FAIL: |FAILED \S+::|\(fail\) |not ok \d|✕ |test .* FAILED$).{0,300}$"
)


def call_id(session: Session, host_call_id: str) -> str:
    """Return the id of the call that a host knows as `host_call_id`."""
    return short_hash(session.agent or "", session.own or session.id, host_call_id)


def call_event(
    seen: Observation,
    context: ProjectContext,
    session: Session,
    source: Source,
    *,
    values: Sequence[str] = (),
    errexit_works: bool = True,
) -> Event:
    """Make a redacted event of an observation. No call's event is made anywhere else.

    `values` are those of `context.values_in`, for an end that comes without its command.
    """
    event = context.new_event("call", session, source)
    for number in _NUMBERS:
        if seen.get(number) is not None:
            setattr(event, number, seen[number])
    for flag in ("expected", "inherited", "waited", "status_hidden", "polled", "is_compaction"):
        if seen.get(flag):
            setattr(event, flag, True)
    if status := seen.get("status"):
        event.status = status
    if timeout_source := seen.get("timeout_source"):
        event.timeout_s, event.timeout_source = seen.get("timeout_s"), timeout_source
    for key in ("tool", "model", "subagent_id", "provider", "service_tier", "unread"):
        if name := seen.get(key):
            setattr(event, key, context.redact_name(str(name)))
    if host_call_id := seen.get("host_call_id"):
        event.ref = call_id(session, host_call_id)
        event.named = not host_call_id.startswith(MADE_UP_ID)
        if seen.get("tool") and source != "record" and _is_plain_id(host_call_id):
            event.host_call_id = host_call_id
    else:
        event.ref = seen.get("ref") or random_id()
    if origin := seen.get("origin"):
        event.origin = short_hash(session.agent or "", origin)
    if request := seen.get("request"):
        event.request = short_hash(str(request))
    if (file := seen.get("file")) and context.settings["privacy.store_commands"]:
        event.file = context.redact_name(file)
    if context.remote:
        event.remote = context.redact_name(context.remote)
    if command := seen.get("command"):
        event.digest = context.digest(command)
        _add_command(event, command, context, errexit_works)
    elif identity := seen.get("identity"):
        event.digest = context.digest(identity)
    if ticket := seen.get("ticket"):
        event.ticket = context.ticket(ticket)
    if branch := seen.get("branch"):
        event.branch_ticket = context.branch_ticket(branch)
    if error := seen.get("error"):
        if status == "timeout" and LISTENING_SIGN in error:
            event.was_listening = True
        if seen.get("exit_code"):
            error = with_first_failure(error)
        event.error = context.redact_error(error, [*values, *secrets_of(seen, event, context)])
    return event


def secrets_of(seen: Observation, event: Event, context: ProjectContext) -> list[str]:
    """Return the fingerprints of what was redacted in the command of `seen`."""
    stored = event.command or ""
    is_redacted = REDACTED in stored or CUT in stored
    return context.values_in(seen.get("command") or "") if is_redacted else []


def _is_plain_id(text: str) -> bool:
    return len(text) <= _MAX_ID_CHARS and text.isascii() and text.isprintable() and " " not in text


def _add_command(event: Event, command: str, context: ProjectContext, errexit_works: bool) -> None:
    redacted = context.redact(command, MAX_COMMAND_CHARS)
    if context.settings["privacy.store_commands"]:
        event.command = redacted
        if CUT not in redacted:
            return
    keep_facts(event, command, redacted, errexit_works)
    if event.command is None:  # A task's further words, such as a make target, are its text.
        event.task = event.program


def keep_facts(event: Event, command: str, redacted: str, errexit_works: bool = True) -> None:
    """Add the facts of a command that is not stored whole, since derivation cannot read them."""
    from harnez.core.versions import DERIVATION_VERSION
    from harnez.shell.classify import classify

    facts = classify(command, errexit_works=errexit_works)
    vars(event).update(fact_fields(facts, event.expected))
    event.facts_version = DERIVATION_VERSION
    # Alone, the last part of a secret URL would pass for a program's name.
    event.program = facts.program if (facts.program or "") in redacted else None
    is_task_plain = all(word in redacted for word in (facts.task or "").split())
    event.task = facts.task if is_task_plain else event.program


def fact_fields(facts: CommandFacts, is_expected: bool | None) -> dict[str, Any]:
    """Return a command's facts as the fields of an event that may be expected to fail already."""
    fields = vars(facts) | {"expected": is_expected or facts.expected}
    del fields["masked_steps"]  # It is needed only while the output is read.
    return fields


def with_first_failure(error: str) -> str:
    """Put the first failing test in front of a long error, if cutting its middle would lose it."""
    if len(error) <= MAX_ERROR_CHARS:
        return error
    import re

    head, found = MAX_ERROR_CHARS // 3, re.search(_FAILED_TEST, error)
    is_lost = found and head < found.end() and found.start() < len(error) - MAX_ERROR_CHARS + head
    return f"{found[0].strip()}\n{error}" if found and is_lost else error
