"""A failed call as a hook sees it, and what is known of its command's other runs."""

import os
from collections.abc import Iterator
from typing import NamedTuple

from harnez.agent.seen_calls import call_in_transcript, call_of_event
from harnez.calls.call import Call
from harnez.calls.context import ProjectContext
from harnez.calls.digest import digest
from harnez.calls.event import Event, Observation
from harnez.core import paths
from harnez.core.environment import is_true
from harnez.failures.signatures import sign_failure
from harnez.hosts.base import Host
from harnez.hosts.hooks import HookEvent
from harnez.hosts.reading import last_lines
from harnez.journal.writer import todays_file
from harnez.shell.markers import EXPECT

MAX_CALLS_APART = 20
"""With more calls between them, a failure does not count as a repeat of the last."""
_MAX_LINES = 300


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

    @property
    def signature(self) -> str:
        return self.call.signature or ""

    @property
    def raw_output(self) -> str:
        return self.seen.get("error") or self.seen.get("output") or ""


def as_failure(
    host: Host, hook: HookEvent, seen: Observation, event: Event, context: ProjectContext
) -> Failure | None:
    """Return None unless the event's call has failed, openly or behind its exit status."""
    is_expected = seen.get("command") and is_true(os.environ.get(EXPECT))
    call = call_of_event(vars(event.replaced(expected=True) if is_expected else event))
    if call is None or not call.has_failed:
        return None
    sign_failure(call)
    is_silent = call.outcome == "ok" and event.output_result != "failed"
    return Failure(call, event.ts, seen, host, hook, context, is_silent)


def has_passed_since(failure: Failure, command_digest: str | None, since: int) -> bool:
    """Tell whether a command has passed since a time in the session of `failure`, or may have."""
    if not command_digest or not failure.seen.get("command"):
        return False
    if not failure.host.hooks.has_caught_up(failure.hook):
        return True
    # After an open failure, exit 0 is news enough. After a hidden one it proves nothing.
    needs_proof = failure.is_hidden and failure.call.digest == command_digest
    return any(
        call.is_pass or (call.outcome == "ok" and not call.has_failed and not needs_proof)
        for call in _runs_since(failure, command_digest, since)
        if call
    )


def _runs_since(failure: Failure, command_digest: str, since: int) -> Iterator[Call | None]:
    """Yield a command's runs from the journal and the transcript, as no hook need see a success."""
    for folder in paths.store_and_spools():
        journal = os.path.join(folder, todays_file())
        for event in last_lines(journal, f'"digest":"{command_digest}"', _MAX_LINES):
            if event["ts"] > since and event["session_id"] == failure.call.session_id:
                yield call_of_event(event)
    host, hook = failure.host, failure.hook
    own = host.history.transcript_of(hook.transcript or "", failure.seen.get("subagent_id"))
    for path in filter(None, {hook.transcript, own}):
        for seen in host.history.latest_calls(path, _MAX_LINES, hook.session_id):
            is_later = seen.get("ended_at", 0) > since
            if is_later and digest(seen.get("command", "")) == command_digest:
                yield call_in_transcript(host, seen)
