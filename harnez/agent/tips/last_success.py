"""Find out whether a command has passed since it failed.

No hook need run for a success, so it is looked for in the journal and in the host's transcript.
"""

import os
from collections.abc import Iterator

from harnez.agent.tips.failure import Failure, facts_of
from harnez.calls.digest import digest
from harnez.core import paths
from harnez.hosts.base import Json
from harnez.hosts.reading import last_lines
from harnez.hosts.transcript_calls import latest_calls
from harnez.journal.writer import todays_file

_MAX_LINES = 300


def has_passed_since(failure: Failure, command_digest: str | None, since: int) -> bool:
    """Ask this of a command in the session of `failure`."""
    if not command_digest or not failure.seen.get("command"):
        return False
    return any(at > since for at in _success_times(failure, command_digest))


def _success_times(failure: Failure, command_digest: str) -> Iterator[int]:
    # Where a step's status is dropped, exit 0 alone proves nothing.
    needs_proof = failure.is_hidden and failure.event.get("digest") == command_digest
    for folder in (paths.store(), *paths.spools()):
        journal = os.path.join(folder, todays_file())
        for event in last_lines(journal, f'"digest":"{command_digest}"', _MAX_LINES):
            result = event.get("status_result") or event.get("output_result")
            is_ok = event.get("status") == "ok" and not needs_proof
            is_pass = result == "passed" if result else is_ok
            if is_pass and event["session_id"] == failure.event["session_id"]:
                yield event["ts"]
    if failure.hook.transcript:
        for call in latest_calls(
            failure.host, failure.hook.transcript, _MAX_LINES, failure.hook.session_id
        ):
            is_ok = call.get("status") == "ok" and digest(call.get("command", "")) == command_digest
            if is_ok and (not needs_proof or _output_passes(failure, call)):
                yield call.get("ended_at", 0)


def _output_passes(failure: Failure, call: Json) -> bool:
    from harnez.failures.output import read_output

    watch = facts_of(failure.host, failure.seen, failure.event).watch
    verdict = read_output(watch, call.get("output", ""))
    return verdict is not None and verdict.result == "passed"
