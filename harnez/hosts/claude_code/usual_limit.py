"""Let hooks/claude-code/before.sh record the limit of a plain call without starting Python.

Its `.limit` file has a `key value` a line: what must still hold, and then the event to append.
"""

from __future__ import annotations

import json
import os

from harnez.core import paths
from harnez.core.environment import is_true
from harnez.core.files import write_atomically
from harnez.core.project import config_candidates
from harnez.hosts import shell_route
from harnez.hosts.claude_code.limits import limit_of
from harnez.journal import writer
from harnez.journal.calls import call_event
from harnez.journal.sessions import Session
from harnez.shell.markers import EXPECT, TICKET

TYPE_CHECKING = False
if TYPE_CHECKING:
    from harnez.hosts.base import HookEvent
    from harnez.journal.context import ProjectContext
    from harnez.journal.event import Observation


def leave_usual_limit(hook: HookEvent, context: ProjectContext) -> None:
    lines = []
    if context.is_recorded:  # Otherwise not even its folder may be named in the store.
        lines.append(f"cwd {json.dumps(hook.cwd, ensure_ascii=False)}")
        for path in (paths.user_config(), *config_candidates(context.project, context.cwd)):
            lines.append(f"config {path}" if os.path.exists(path) else f"no-config {path}")
        lines += [f"word {entry['sign']}" for entry in context.settings.command_limits]
        if shell_route.is_watched(hook.session_id):
            lines.append(f"journal {os.path.join(paths.store(), writer.todays_file())}")
            lines.append(f"event {_event_text(hook, context)}")
    text = "".join(f"{line}\n" for line in lines)
    is_plain = all(line.isprintable() for line in lines) and context.redact(text, len(text)) == text
    needs_python = context.settings.command_limits and not context.is_recorded
    if needs_python or not is_plain:
        text = "word \n"  # Every call holds the empty word.
    path = paths.session_file(hook.session_id, "limit")
    paths.make_private_dir(os.path.dirname(path))
    write_atomically(path, text, mode=0o600, sync=False)


def _event_text(hook: HookEvent, context: ProjectContext) -> str:
    """Return an event's JSON without its opening brace and its ids, which the script adds."""
    limit = limit_of("Bash", {}, context.settings)
    seen: Observation = {
        "timeout_s": limit.seconds,
        "timeout_source": limit.source,
        "expected": is_true(os.environ.get(EXPECT)),
        "ticket": os.environ.get(TICKET),
    }
    session = Session("claude-code", hook.session_id, os.environ.get("HARNEZ_SESSION"))
    event = call_event(seen, context, session, "hook")
    return writer.encode({k: v for k, v in event.items() if k not in ("id", "ref")})[1:]
