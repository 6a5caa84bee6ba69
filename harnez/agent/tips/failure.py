"""A failed call, as a hook sees it."""

import os

from harnez.calls.context import ProjectContext
from harnez.calls.event import Event, Observation
from harnez.core.environment import is_true
from harnez.failures.signatures import FailedCall
from harnez.hosts.base import Host
from harnez.hosts.hooks import HookEvent
from harnez.hosts.tools import is_rating_tool
from harnez.shell.classify import CommandFacts
from harnez.shell.markers import EXPECT, TICKET, markers_in_text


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
        self.task: str | None = None
        self.check_kind: str | None = None
        self.is_check = False
        self.is_hidden = (event.get("status_result") or event.get("output_result")) == "failed"
        self.ticket: str | None = None

    def to_sign(self) -> FailedCall:
        """Return what derivation will make this failure's signature of."""
        from harnez.failures.signatures import FailedCall

        event = self.event
        return FailedCall(
            tool=self.tool,
            program=self.program,
            command=None if "facts_version" in event else event.get("command"),
            error=event.get("error") or event.get("suspect"),
            exit_code=0 if self.is_hidden else event.get("exit_code"),
            timed_out=event.get("status") == "timeout",
            task=self.task,
            check_kind=self.check_kind,
        )


def facts_of(host: Host, seen: Observation, event: Event) -> CommandFacts:
    """Return what derivation will read off a shell call's command."""
    from harnez.shell.classify import classify

    command = seen["command"] if "facts_version" in event else event["command"]
    return classify(command or "", errexit_works=host.errexit_works)


def as_failure(
    host: Host, hook: HookEvent, seen: Observation, event: Event, context: ProjectContext
) -> Failure | None:
    """Return None unless the call's outcome will be `failed` or `timeout`, or it hides a failure.

    calls/merge.py decides that; tests/agent/tips/test_failure.py holds both to one table.
    """
    failure = Failure(host, hook, seen, event, context)
    has_failed = failure.is_hidden or seen.get("status") in ("failed", "timeout")
    if not has_failed or is_rating_tool(failure.tool):
        return None
    ticket = os.environ.get(TICKET)
    if command := seen.get("command"):
        from harnez.shell.classify import is_answer

        facts = facts_of(host, seen, event)
        error = event.get("error") if event.get("command") else "not stored"
        is_benign = seen.get("status") == "failed" and is_answer(
            facts, seen.get("exit_code"), error
        )
        if is_benign or facts.only_rates or facts.expected or is_true(os.environ.get(EXPECT)):
            return None
        failure.program = event.get("program", facts.program)
        failure.task = event.get("task", facts.task)
        failure.check_kind = facts.check_kind
        failure.is_check = facts.is_check or facts.check_kind is not None
        ticket = markers_in_text(command).ticket or ticket
    failure.ticket = ticket and context.ticket(ticket)
    return failure
