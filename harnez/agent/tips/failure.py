"""A failed call, as a hook sees it."""

from __future__ import annotations

import os

from harnez.core.environment import is_true
from harnez.hosts.tools import is_rating_tool
from harnez.shell.markers import EXPECT, TICKET, markers_in_text

TYPE_CHECKING = False
if TYPE_CHECKING:
    from harnez.hosts.base import HookEvent, Host
    from harnez.journal.context import ProjectContext
    from harnez.journal.event import Event, Observation
    from harnez.signatures import FailedCall


class Failure:
    """`event` is redacted, and is all that a tip may quote; `seen` is not."""

    def __init__(
        self, host: Host, hook: HookEvent, seen: Observation, event: Event, context: ProjectContext
    ) -> None:
        self.host = host
        self.hook = hook
        self.seen = seen
        self.event = event
        self.context = context
        self.tool = event.get("tool") or ""
        self.program: str | None = None
        self.ticket: str | None = None

    def to_sign(self) -> FailedCall:
        """Return what derivation will make this failure's signature of."""
        from harnez.signatures import FailedCall

        event = self.event
        return FailedCall(
            tool=self.tool,
            program=self.program,
            command=None if "facts_version" in event else event.get("command"),
            error=event.get("error"),
            exit_code=event.get("exit_code"),
            timed_out=event.get("status") == "timeout",
        )


def as_failure(
    host: Host, hook: HookEvent, seen: Observation, event: Event, context: ProjectContext
) -> Failure | None:
    """Return None unless the call's outcome will be `failed` or `timeout`.

    sql/derive/merge.sql decides that, and tests/agent/tips/test_failure.py holds both to one table.
    """
    failure = Failure(host, hook, seen, event, context)
    if seen.get("status") not in ("failed", "timeout") or is_rating_tool(failure.tool):
        return None
    ticket = os.environ.get(TICKET)
    if command := seen.get("command"):
        from harnez.shell.classify import classify

        facts = classify(command if "facts_version" in event else event["command"] or "")
        is_benign = facts.one_is_answer and (seen["status"], seen.get("exit_code")) == ("failed", 1)
        if is_benign or facts.only_rates or facts.expected or is_true(os.environ.get(EXPECT)):
            return None
        failure.program = event.get("program", facts.program)
        ticket = markers_in_text(command).ticket or ticket
    failure.ticket = ticket and context.ticket(ticket)
    return failure
