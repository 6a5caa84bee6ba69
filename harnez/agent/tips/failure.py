"""A failed call, with the hook that saw it."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING, NamedTuple

from harnez.calls.context import ProjectContext
from harnez.calls.event import Event, Observation
from harnez.core.environment import is_true
from harnez.hosts.base import Host
from harnez.hosts.hooks import HookEvent
from harnez.shell.markers import EXPECT

if TYPE_CHECKING:  # It loads msgspec, which a hook needs only after a failure.
    from harnez.calls.call import Call


class Failure(NamedTuple):
    call: Call
    """It is redacted, and is all that a tip may quote."""
    at: int
    """When the hook saw it."""
    seen: Observation
    host: Host
    hook: HookEvent
    context: ProjectContext
    is_silent: bool
    """Only the shell's statuses show it: the call exited 0, and its output tells of no failure."""

    @property
    def is_hidden(self) -> bool:
        return self.call.masked_result == "failed"


def as_failure(
    host: Host, hook: HookEvent, seen: Observation, event: Event, context: ProjectContext
) -> Failure | None:
    """Return None unless the event's call has failed, openly or behind its exit status."""
    endings = (event.get("status"), event.get("status_result"), event.get("output_result"))
    if "failed" not in endings and "timeout" not in endings:
        return None  # Most calls are spared the imports below.
    from harnez.agent.seen_calls import call_of_event
    from harnez.failures.signatures import sign_failure

    is_expected = seen.get("command") and is_true(os.environ.get(EXPECT))
    call = call_of_event({**event, "expected": True} if is_expected else event)
    if call is None or not call.has_failed:
        return None
    sign_failure(call)
    is_silent = call.outcome == "ok" and event.get("output_result") != "failed"
    return Failure(call, event["ts"], seen, host, hook, context, is_silent)
