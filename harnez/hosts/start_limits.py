"""Keep the limit that a call begins with, since its command may change the config or stash it.

A call for which Python runs leaves its own limit. It also leaves the usual one, for the plain calls
that need no Python, and a `.limit` file by which hooks/gates/shared.sh knows such a call. That
file has a `key value` a line, each a condition that must still hold.
"""

import json
import os

from harnez.calls.context import ProjectContext
from harnez.calls.sessions import call_file, write_call_file
from harnez.core import paths
from harnez.core.files import read_text, write_atomically
from harnez.core.hashing import short_hash
from harnez.core.project import config_candidates
from harnez.hosts.hooks import HookEvent
from harnez.runner.limits import Limit, choose_limit
from harnez.shell.markers import Markers

_USUAL = ""
_SHORT_SECONDS = 2
"""For a shorter limit, the watchdog has to look at once."""


def keep(hook: HookEvent, call: str, limit: Limit, context: ProjectContext) -> None:
    """Save the limit of the call that is known as `call`, and the usual one."""
    usual = choose_limit("", Markers(), None, context.settings)
    for name, each in ((call, limit), (_USUAL, usual)):
        fields = vars(each)
        if not context.is_recorded:  # Not even its folder may be named in the store.
            fields = {**fields, "origin": each.origin.partition(" in ")[0]}
        write_call_file(hook.session_id, _file_name(name), json.dumps(fields))
    gate = paths.session_file(hook.session_id, "limit")
    is_short = any(each.seconds and each.seconds < _SHORT_SECONDS for each in (limit, usual))
    text = ("short\n" if is_short else "") + _gate_text(hook, context)
    write_atomically(gate, text, mode=0o600, sync=False)


def at_start(session_id: str, call: str | None, present: Limit) -> Limit:
    """Return the limit that a call began with, given the one that it would get now."""
    if present.source == "prefix":  # Only the shell knows of a marker in its profile.
        return present
    is_configured = present.source in ("repo", "user", "default")
    own = _saved(session_id, call) if call else None
    return own or (_saved(session_id, _USUAL) if is_configured else None) or present


def _file_name(call: str) -> str:
    return f"limit-{short_hash(call)}"


def _saved(session_id: str, call: str) -> Limit | None:
    try:
        return Limit.from_fields(json.loads(read_text(call_file(session_id, _file_name(call)))))
    except (OSError, ValueError):
        return None


def _gate_text(hook: HookEvent, context: ProjectContext) -> str:
    lines = [f"cwd {json.dumps(hook.cwd, ensure_ascii=False)}"]
    for path in (paths.user_config(), *config_candidates(context.project, context.cwd)):
        if not os.path.exists(path):
            lines.append(f"no-config {path}")
            continue
        # sh can compare only the times of two files, and a config may be replaced by an older one.
        stamp, changed = f"config-{short_hash(path)}", os.stat(path).st_mtime_ns
        write_call_file(hook.session_id, stamp, "")
        os.utime(call_file(hook.session_id, stamp), ns=(changed, changed))
        lines.append(f"{stamp} {path}")
    lines += [f"word {entry['sign']}" for entry in context.settings.command_limits]
    text = "".join(f"{line}\n" for line in lines)
    is_plain = all(line.isprintable() for line in lines) and context.redact(text, len(text)) == text
    # Every call holds the empty word, so each then goes to Python.
    return text if is_plain and context.is_recorded else "word \n"
