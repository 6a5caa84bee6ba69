"""Give a Bash call its limit and its final input in PreToolUse. That never decides a permission."""

import os

from harnez.calls.context import ProjectContext
from harnez.calls.event import Observation
from harnez.calls.observation import SHELL_TOOL
from harnez.calls.sessions import Session
from harnez.config.cached import Settings
from harnez.core.durations import now, parse_duration
from harnez.core.environment import is_true
from harnez.hosts import intents
from harnez.hosts.base import Json
from harnez.hosts.claude_code import HOST
from harnez.hosts.claude_code.script import is_watched
from harnez.hosts.hooks import HookEvent
from harnez.hosts.markers import Removed, markers_to_remove, wildcard_rule
from harnez.hosts.rewrite import rewritten
from harnez.journal.writer import record
from harnez.runner.limits import (
    GRACE_SECONDS,
    Limit,
    bad_markers,
    choose_limit,
    inherited_marker_warning,
    native_limit,
    not_a_duration,
)
from harnez.shell.markers import EXPECT, TICKET, markers_in_text

_MARGIN_SECONDS = GRACE_SECONDS + 3
_DEFAULT_SECONDS, _MAX_SECONDS = 120, 600
_BACKGROUND_DEFAULT_SECONDS, _BACKGROUND_MAX_SECONDS = 1800, 7200


def before_call(hook: HookEvent, route: str, context: ProjectContext) -> Json | None:
    """Return the input that a call is to run with, if that is to change."""
    tool, given = hook.payload["tool_name"], hook.payload["tool_input"]
    limit, new_input = limit_of(tool, given, context.settings), dict(given)
    removed: Removed = []
    # In auto mode the client refuses a call whose input changed after it was reviewed.
    if tool == "Bash" and hook.payload.get("permission_mode") != "auto":
        new_input["command"], removed = _new_command(hook, route, context)
        if route != "observe":
            new_input |= _room_for(limit, given)
    if route == "shell":
        _warn_of_bad_markers(hook)
        hook.calls = [_start(hook, limit)]
        _record_usual_limit(hook, context)
    intent = intents.Intent(hook.payload.get("tool_use_id"), limit, removed)
    intents.save(hook, intent, context, for_watchdog=route == "shell")
    return None if new_input == given else new_input


def _new_command(hook: HookEvent, route: str, context: ProjectContext) -> tuple[str, Removed]:
    """Wrap the command where the route and the rules allow it, or else take its markers out."""
    given, command = hook.payload["tool_input"], hook.command or ""
    if route == "rewrite":
        native = _native_limit("Bash", given)
        wrapped = rewritten(
            command,
            HOST.id,
            _rules(hook, context),
            call=hook.payload.get("tool_use_id"),
            timeout=native.seconds if native else None,
            background=_is_background(given),
        )
        if wrapped != command:
            return wrapped, []
    return markers_to_remove(
        command,
        lambda: [wildcard_rule(r[5:-1]) for r in _rules(hook, context) if r.startswith("Bash(")],
    )


def _rules(hook: HookEvent, context: ProjectContext) -> list[str]:
    from harnez.hosts.claude_code.permissions import restricting_rules  # Few calls need them.

    # In a worktree or a subfolder, it may also have those of the place where it is now.
    top = os.environ.get("CLAUDE_PROJECT_DIR") or hook.cwd or "."
    return restricting_rules(HOST.home(), [top, context.project.root, context.project.home])


def _record_usual_limit(hook: HookEvent, context: ProjectContext) -> None:
    """Say which limit and markers the session's plain calls have from now on. No hook sees them."""
    if not (context.is_recorded and is_watched(hook.session_id)):
        return
    limit, ticket = limit_of("Bash", {}, context.settings), os.environ.get(TICKET)
    session = Session(HOST.id, hook.session_id, os.environ.get("HARNEZ_SESSION"))
    event = context.new_event("session", session, "hook")
    event.timeout_s, event.timeout_source = limit.seconds, limit.source
    event.expected = is_true(os.environ.get(EXPECT))
    event.ticket = ticket and context.ticket(ticket)
    record(event)


def _warn_of_bad_markers(hook: HookEvent) -> None:
    for name, value in bad_markers(markers_in_text(hook.command or "").limits):
        hook.tips.append(str(not_a_duration(name, value, "the usual limit applies")))
    if warning := inherited_marker_warning():
        hook.notices.append(str(warning))


def _start(hook: HookEvent, limit: Limit) -> Observation:
    """Return what only this hook knows of a call. It names a tool only if no transcript will."""
    markers = markers_in_text(hook.command or "")
    seen: Observation = {
        "host_call_id": hook.payload.get("tool_use_id"),
        "expected": markers.expected or is_true(os.environ.get(EXPECT)),
        "ticket": markers.ticket or os.environ.get(TICKET),
    }
    if is_watched(hook.session_id):
        seen["timeout_s"], seen["timeout_source"] = limit.seconds, limit.source
    if not os.path.exists(hook.transcript or ""):
        tool = hook.payload["tool_name"]
        seen["tool"], seen["started_at"] = tool, now()
        seen["command"] = hook.command if tool == SHELL_TOOL else None
    return seen


def limit_of(tool: str, given: Json, settings: Settings) -> Limit:
    command = str(given.get("command") or "")
    return choose_limit(command, markers_in_text(command), _native_limit(tool, given), settings)


def _native_limit(tool: str, given: Json) -> Limit | None:
    if tool == "Monitor":  # A watch runs in the same shell as a Bash call.
        return native_limit(_seconds(given.get("timeout_ms")), True, is_hosts=True)
    seconds = _seconds(given.get("timeout"))
    if not _is_background(given):
        seconds = seconds or _seconds(os.environ.get("BASH_DEFAULT_TIMEOUT_MS"))
    return native_limit(seconds, _is_background(given), is_hosts=True)


def _is_background(given: Json) -> bool:
    return given.get("run_in_background") in (True, "true")


def _room_for(limit: Limit, given: Json) -> Json:
    """Return the native timeout that a limit needs, or the client would act first."""
    if not limit.is_for_this_command:
        return {}
    default = _seconds(os.environ.get("BASH_DEFAULT_TIMEOUT_MS")) or _DEFAULT_SECONDS
    maximum = max(_seconds(os.environ.get("BASH_MAX_TIMEOUT_MS")) or _MAX_SECONDS, default)
    if _is_background(given):
        default, maximum = _BACKGROUND_DEFAULT_SECONDS, max(maximum, _BACKGROUND_MAX_SECONDS)
    wanted = min(limit.seconds + _MARGIN_SECONDS, maximum) if limit.seconds else maximum
    present = _seconds(given.get("timeout")) or default
    return {"timeout": round(wanted * 1000)} if wanted > present else {}


def _seconds(milliseconds: object) -> float | None:
    number = parse_duration(str(milliseconds)) if milliseconds else None
    return number / 1000 if number else None
