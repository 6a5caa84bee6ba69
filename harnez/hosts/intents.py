"""Hand on what PreToolUse knows of a call, in a file named for the command that the shell gets.

Later hooks see only that command, and the watchdog may not find the call in a transcript. A plain
call leaves no such file.
"""

from __future__ import annotations

import json

from harnez.calls.digest import digest
from harnez.calls.sessions import call_file, write_call_file
from harnez.core.files import read_text
from harnez.hosts.markers import Removed, with_markers
from harnez.runner.limits import Limit


class Intent:
    def __init__(self, call_id: str | None, limit: Limit, removed: Removed) -> None:
        self.call_id = call_id
        self.limit = limit
        self.removed = removed


def _file_name(command: str) -> str:
    return f"intent-{digest(command)}"


def leave(session_id: str, command: str, intent: Intent) -> None:
    text = json.dumps({**vars(intent), "limit": vars(intent.limit)})
    write_call_file(session_id, _file_name(command), text)


def find(session_id: str, command: str) -> Intent | None:
    """Return that of the last call of `command` that left one."""
    try:
        saved = json.loads(read_text(call_file(session_id, _file_name(command))))
        return Intent(saved["call_id"], Limit.from_fields(saved["limit"]), saved["removed"])
    except (OSError, ValueError, KeyError):
        return None


def as_written(command: str, session_id: str, call_id: str | None) -> str:
    """Put back the markers that PreToolUse took out."""
    intent = find(session_id, command)
    return (
        with_markers(command, intent.removed) if intent and intent.call_id == call_id else command
    )
