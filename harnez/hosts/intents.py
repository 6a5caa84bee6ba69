"""Save what the hook before a call knows of it, for the watchdog and the hooks that follow.

A call's *intent* is its limit, and the markers that the hook took out. Its file is named for the
command without markers, since later hooks see only that, and the watchdog may not find the call in
a transcript.

A plain call starts no Python, and so leaves no intent. It has the session's *usual limit*, whose
`.limit` file has a `key value` a line: the limit, and the conditions under which
hooks/gates/shared.sh may take it for that of a call.
"""

import json
import os
from typing import NamedTuple

from harnez.calls.context import ProjectContext
from harnez.calls.digest import digest
from harnez.calls.sessions import call_file, write_call_file
from harnez.core import paths
from harnez.core.durations import now
from harnez.core.files import read_text, write_atomically
from harnez.core.hashing import short_hash
from harnez.core.log import log_error
from harnez.core.project import CONFIG_FILE, config_candidates
from harnez.hosts.base import Json
from harnez.hosts.hooks import HookEvent
from harnez.hosts.markers import Removed, split_markers, with_markers
from harnez.runner.limits import Limit, choose_limit
from harnez.shell.markers import Markers

_SHORT_SECONDS = 2
"""For a shorter limit, the watchdog has to look at once."""
_NEVER = "word \n"
"""Every call holds the empty word, so with this condition each goes to Python."""


class Intent(NamedTuple):
    call_id: str | None
    limit: Limit
    removed: Removed
    owner: str | None = None
    """The pid of the hook, which tells calls apart where a host uses an id again."""
    saved_at: int = 0


def save(hook: HookEvent, intent: Intent, context: ProjectContext, *, for_watchdog: bool) -> None:
    """Save a call's intent if anything will read it, and for a watchdog the usual limit too."""
    try:
        if intent.removed or for_watchdog:
            fields = {**intent._asdict(), "limit": _storable(intent.limit, context)}
            fields["saved_at"] = now()
            write_call_file(hook.session_id, _file_name(hook.command or ""), json.dumps(fields))
        if for_watchdog:
            _save_usual_limit(hook, intent.limit, context)
    except Exception as error:
        # The hook must still answer, or a marker would get the command past a rule that denies it.
        # The watchdog works the limit out for itself.
        log_error("hook", error)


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
    if intent is None or intent.call_id != call_id:
        return command
    return with_markers(command, intent.removed)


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
    return (_usual_limit(session_id) if is_configured else None) or present.limit


def _file_name(command: str) -> str:
    return f"intent-{digest(split_markers(command)[0])}"


def _save_usual_limit(hook: HookEvent, limit: Limit, context: ProjectContext) -> None:
    """Save the session's usual limit, before a call whose own is `limit`."""
    usual = choose_limit("", Markers(), None, context.settings)
    is_short = any(each.seconds and each.seconds < _SHORT_SECONDS for each in (limit, usual))
    text = "short\n" if is_short else ""
    text += f"limit {json.dumps(_storable(usual, context))}\n{_conditions(hook, context)}"
    write_atomically(paths.session_file(hook.session_id, "limit"), text, mode=0o600, sync=False)


def _usual_limit(session_id: str) -> Limit | None:
    try:
        lines = read_text(paths.session_file(session_id, "limit")).splitlines()
        values = dict(line.partition(" ")[::2] for line in lines)
        return Limit.from_fields(json.loads(values["limit"]))
    except (OSError, ValueError, KeyError):
        return None


def _storable(limit: Limit, context: ProjectContext) -> Json:
    """Return a limit's fields, without the folder of a project that is not recorded."""
    origin = limit.origin if context.is_recorded else limit.origin.partition(" in ")[0]
    return {**vars(limit), "origin": origin}


def _conditions(hook: HookEvent, context: ProjectContext) -> str:
    """Return what must still hold: the folder, its configs, and no command with its own limit."""
    configs = config_candidates(context.project, context.cwd)
    words = [entry["sign"] for entry in context.settings.command_limits]
    if context.is_recorded:
        lines = [f"cwd {json.dumps(hook.cwd, ensure_ascii=False)}"]
    else:  # The store may name neither the project's folders nor its commands.
        configs = [os.path.relpath(path, os.path.realpath(context.cwd)) for path in configs]
        if words or {path.replace("../", "") for path in configs} - {CONFIG_FILE, "pyproject.toml"}:
            return _NEVER
        lines = [f"cwd-sum {_checksum(hook.cwd or '')}"]
    for path in (paths.user_config(), *configs):
        if not os.path.exists(found := os.path.join(context.cwd, path)):
            lines.append(f"no-config {path}")
            continue
        # sh can compare only the times of two files, and a config may be replaced by an older one.
        stamp, changed = f"config-{short_hash(path)}", os.stat(found).st_mtime_ns
        write_call_file(hook.session_id, stamp, "")
        os.utime(call_file(hook.session_id, stamp), ns=(changed, changed))
        lines.append(f"{stamp} {path}")
    lines += [f"word {word}" for word in words]
    text = "".join(f"{line}\n" for line in lines)
    is_plain = all(line.isprintable() for line in lines) and context.redact(text, len(text)) == text
    return text if is_plain else _NEVER


def _checksum(folder: str) -> str:
    """Return what `cksum` prints for a folder's name. It is the one hash that every sh has."""
    import subprocess

    return subprocess.check_output(["cksum"], input=os.fsencode(folder)).decode().strip()
