"""Find out whether a command has passed since it failed.

No hook need run for a success, so it is looked for in the journal and in the host's transcript.
"""

from __future__ import annotations

import os

from harnez.core import paths
from harnez.hosts.reading import SHAPE_ERRORS, first_line, last_lines
from harnez.journal.digest import digest
from harnez.journal.writer import todays_file

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from harnez.agent.tips.failure import Failure
    from harnez.hosts.base import Host, Json

_MAX_LINES = 300


def has_passed_since(failure: Failure, command_digest: str | None, since: int) -> bool:
    """Ask this of a command in the session of `failure`."""
    if not command_digest or not failure.seen.get("command"):
        return False
    return any(at > since for at in _success_times(failure, command_digest))


def _success_times(failure: Failure, command_digest: str) -> Iterator[int]:
    for folder in (paths.store(), *paths.spools()):
        journal = os.path.join(folder, todays_file())
        for event in last_lines(journal, f'"digest":"{command_digest}"', _MAX_LINES):
            if event.get("status") == "ok" and event["session_id"] == failure.event["session_id"]:
                yield event["ts"]
    if failure.hook.transcript:
        for call in _latest_calls(failure.host, failure.hook.transcript):
            if call.get("status") == "ok" and digest(call.get("command", "")) == command_digest:
                yield call.get("ended_at", 0)


def _latest_calls(host: Host, path: str) -> list[Json]:
    state = host.first_state(path)
    calls: dict[object, Json] = {}
    for line in (first_line(path), *last_lines(path, "{", _MAX_LINES)):
        try:
            for seen in host.read(line, state):
                known = calls.setdefault(seen.get("host_call_id"), {})
                known.update((name, value) for name, value in seen.items() if value is not None)
        except SHAPE_ERRORS:
            continue
    return list(calls.values())
