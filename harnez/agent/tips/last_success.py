"""Find out whether a command has passed since it failed.

No hook need run for a success, so it is looked for in the journal and in the host's transcript.
"""

from __future__ import annotations

import os
from collections.abc import Iterator
from typing import TYPE_CHECKING

from harnez.agent.tips.failure import Failure
from harnez.calls.digest import digest
from harnez.core import paths
from harnez.hosts.reading import last_lines
from harnez.journal.writer import todays_file

if TYPE_CHECKING:
    from harnez.calls.call import Call

_MAX_LINES = 300


def has_passed_since(failure: Failure, command_digest: str | None, since: int) -> bool:
    """Tell whether a command has passed since a time, in the session of `failure`."""
    if not command_digest or not failure.seen.get("command"):
        return False
    # After an open failure, exit 0 is news enough. After a hidden one it proves nothing.
    needs_proof = failure.is_hidden and failure.call.digest == command_digest
    return any(
        call.is_pass or (call.outcome == "ok" and not call.has_failed and not needs_proof)
        for call in _runs_since(failure, command_digest, since)
        if call
    )


def _runs_since(failure: Failure, command_digest: str, since: int) -> Iterator[Call | None]:
    from harnez.agent.seen_calls import call_in_transcript, call_of_event

    for folder in (paths.store(), *paths.spools()):
        journal = os.path.join(folder, todays_file())
        for event in last_lines(journal, f'"digest":"{command_digest}"', _MAX_LINES):
            if event["ts"] > since and event["session_id"] == failure.call.session_id:
                yield call_of_event(event)
    host, hook = failure.host, failure.hook
    if hook.transcript:
        for seen in host.history.latest_calls(hook.transcript, _MAX_LINES, hook.session_id):
            if (
                seen.get("ended_at", 0) > since
                and digest(seen.get("command", "")) == command_digest
            ):
                yield call_in_transcript(host, seen)
