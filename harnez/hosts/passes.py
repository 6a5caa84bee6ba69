"""Look for a success in a session's transcript, since no hook need run for one."""

from __future__ import annotations

import json
from contextlib import suppress

from harnez.hosts.reading import MISSHAPEN, recent_records

TYPE_CHECKING = False
if TYPE_CHECKING:
    from harnez.hosts.base import Host, Json

_MOST_REPLAYED = 300
_LONGEST_HEADER = 1 << 20


def has_passed(host: Host, path: str, command: str, since: int) -> bool:
    """Tell whether the end of the transcript shows that `command` succeeded after `since`."""
    state = host.first_state(path)
    calls: dict[object, Json] = {}
    for record in (*_header(path), *recent_records(path, "{", _MOST_REPLAYED)):
        with suppress(*MISSHAPEN):
            for seen in host.read(record, state):
                known = calls.setdefault(seen.get("host_call_id"), {})
                known.update((name, value) for name, value in seen.items() if value is not None)
    return any(
        (call.get("command"), call.get("status")) == (command, "ok")
        and call.get("ended_at", 0) > since
        for call in calls.values()
    )


def _header(path: str) -> list[Json]:
    """Most hosts name the session only in the first line."""
    try:
        with open(path, "rb") as file:
            return [json.loads(file.readline(_LONGEST_HEADER))]
    except (OSError, ValueError):
        return []
