"""Hand on what the hook before a call knows of it: its limit, and the markers that it took out.

The file is named for the command without markers, since later hooks see only that, and the watchdog
may not find the call in a transcript. A plain call leaves no such file.
"""

import json
from typing import NamedTuple

from harnez.calls.context import ProjectContext
from harnez.calls.digest import digest
from harnez.calls.sessions import call_file, write_call_file
from harnez.core.files import read_text
from harnez.hosts import usual_limit
from harnez.hosts.hooks import HookEvent
from harnez.hosts.markers import Removed, split_markers, with_markers
from harnez.runner.limits import Limit


class Intent(NamedTuple):
    call_id: str | None
    limit: Limit
    removed: Removed
    owner: str | None = None
    """The pid of the hook, which tells calls apart where a host uses an id again."""


def leave(hook: HookEvent, intent: Intent, context: ProjectContext) -> None:
    fields = {**intent._asdict(), "limit": usual_limit.storable(intent.limit, context)}
    write_call_file(hook.session_id, _file_name(hook.command or ""), json.dumps(fields))


def find(session_id: str, command: str) -> Intent | None:
    """Return the intent of the last call of `command` that left one."""
    try:
        saved = json.loads(read_text(call_file(session_id, _file_name(command))))
        return Intent(**{**saved, "limit": Limit.from_fields(saved["limit"])})
    except (OSError, ValueError, KeyError):
        return None


def as_written(command: str, session_id: str, call_id: str | None) -> str:
    """Put back the markers that the hook before the call took out."""
    intent = find(session_id, command)
    return (
        with_markers(command, intent.removed) if intent and intent.call_id == call_id else command
    )


def limit_at_start(session_id: str, command: str, present: Intent) -> Limit:
    """Return the limit that a call began with, since its command may change the config or stash it.

    `present` has the limit that the call would get now.
    """
    if present.limit.source == "prefix":  # Only the shell knows of a marker in its profile.
        return present.limit
    saved = find(session_id, command)
    if saved and (saved.call_id, saved.owner) == (present.call_id, present.owner):
        return saved.limit
    is_configured = present.limit.source in ("repo", "user", "default")
    return (usual_limit.saved(session_id) if is_configured else None) or present.limit


def _file_name(command: str) -> str:
    return f"intent-{digest(split_markers(command)[0])}"
