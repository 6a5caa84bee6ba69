"""Derive single calls inside a hook, by the rules that ingestion will apply to them."""

from collections.abc import Mapping

from harnez.calls.call import Call
from harnez.calls.event_json import as_event
from harnez.calls.merge import merge
from harnez.failures.output import read_output
from harnez.hosts.base import Host, Json
from harnez.hosts.facts import facts_of, with_facts


def call_of_event(event: Mapping[str, object]) -> Call | None:
    """Return the call that one event shows by itself, if it shows one."""
    stored = with_facts(as_event(event))
    if stored.status is None and (stored.status_result or stored.output_result):
        stored.status = "ok"  # A hook adds only the output of a call that exited 0.
    return merge(stored.ref or "", [stored])


def call_in_transcript(host: Host, seen: Json, status_result: str | None = None) -> Call | None:
    """Return the call that `History.calls_in` has read. It is not redacted.

    `status_result` is what the shell reported of its steps.
    """
    event = {**seen, "id": "", "kind": "call", "ts": 0, "session_id": "", "agent": host.id}
    event |= {"source": "transcript", "status_result": status_result}
    command = seen.get("command")
    if command and (masked := facts_of(command, host.errexit_works).masked_steps):
        shown = read_output(masked, seen.get("output") or seen.get("error") or "")
        event["output_result"] = shown and shown.result
    return call_of_event(event)
