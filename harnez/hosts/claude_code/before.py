"""What PreToolUse does to a Bash call. It never gives a permission decision."""

import os
from collections.abc import Callable

from harnez.calls.context import ProjectContext
from harnez.calls.event import Observation
from harnez.calls.observation import SHELL_TOOL
from harnez.calls.sessions import Session
from harnez.core.durations import now
from harnez.core.environment import is_true
from harnez.hosts import intents, shell_route, usual_limit
from harnez.hosts.base import Json
from harnez.hosts.claude_code import limits
from harnez.hosts.hooks import HookEvent
from harnez.hosts.markers import Removed, markers_to_remove, wildcard_rule
from harnez.hosts.rewrite import rewritten
from harnez.journal.writer import record
from harnez.runner.limits import Limit, bad_markers, inherited_marker_warning, not_a_duration
from harnez.shell.markers import EXPECT, TICKET, markers_in_text

Rules = Callable[[], list[str]]
"""Reads the deny and ask rules, which most calls do not need."""


def _observe(hook: HookEvent, context: ProjectContext, rules: Rules) -> Json | None:
    """Only take the markers out."""
    shorter, removed = _without_markers(hook, rules)
    if not removed:
        return None
    limit = limits.limit_of("Bash", hook.payload["tool_input"], context.settings)
    try:
        intent = intents.Intent(hook.payload.get("tool_use_id"), limit, removed)
        intents.leave(hook, intent, context)
    except OSError:
        pass  # The transcript has the markers too.
    return {**hook.payload["tool_input"], "command": shorter}


def _rewrite(hook: HookEvent, context: ProjectContext, rules: Rules) -> Json | None:
    given, command = hook.payload["tool_input"], hook.command or ""
    if not _can_change(hook):
        return None
    native = limits.native_of("Bash", given)
    new_command = rewritten(
        command,
        "claude-code",
        rules(),
        call=hook.payload.get("tool_use_id"),
        timeout=native.seconds if native else None,
        background=limits.is_background(given),
    )
    unmarked = _observe(hook, context, rules) if new_command == command else None
    room = limits.room_for(limits.limit_of("Bash", given, context.settings), given)
    new_input = {**given, "command": new_command, **(unmarked or {}), **room}
    return None if new_input == given else new_input


def _shell(hook: HookEvent, context: ProjectContext, rules: Rules) -> Json | None:
    given = hook.payload["tool_input"]
    limit = limits.limit_of(hook.payload["tool_name"], given, context.settings)
    shorter, removed = _without_markers(hook, rules)
    room = limits.room_for(limit, given) if _can_change(hook) else {}
    new_input = {**given, "command": shorter, **room}
    _warn_of_bad_markers(hook)
    hook.calls = [_start(hook, limit)]
    _record_usual_limit(hook, context)
    try:
        intent = intents.Intent(hook.payload.get("tool_use_id"), limit, removed)
        intents.leave(hook, intent, context)
        usual_limit.save(hook, limit, context)
    except OSError:
        pass  # The watchdog finds the call in the transcript.
    return None if new_input == given else new_input


ROUTES = {"observe": _observe, "rewrite": _rewrite, "shell": _shell}


def _can_change(hook: HookEvent) -> bool:
    """In auto mode the client refuses a call whose input changed after it was reviewed."""
    return hook.payload["tool_name"] == "Bash" and hook.payload.get("permission_mode") != "auto"


def _without_markers(hook: HookEvent, rules: Rules) -> tuple[str, Removed]:
    command = hook.command or ""
    if not _can_change(hook):
        return command, []
    return markers_to_remove(
        command, lambda: [wildcard_rule(r[5:-1]) for r in rules() if r.startswith("Bash(")]
    )


def _record_usual_limit(hook: HookEvent, context: ProjectContext) -> None:
    """Say which limit and markers the session's plain calls have from now on. No hook sees them."""
    if not (context.is_recorded and shell_route.is_watched(hook.session_id)):
        return
    limit, ticket = limits.limit_of("Bash", {}, context.settings), os.environ.get(TICKET)
    session = Session("claude-code", hook.session_id, os.environ.get("HARNEZ_SESSION"))
    event = context.new_event("session", session, "hook")
    event["timeout_s"], event["timeout_source"] = limit.seconds, limit.source
    event["expected"] = is_true(os.environ.get(EXPECT))
    event["ticket"] = ticket and context.ticket(ticket)
    record(event)


def _warn_of_bad_markers(hook: HookEvent) -> None:
    for name, value in bad_markers(markers_in_text(hook.command or "").limits):
        hook.tips.append(str(not_a_duration(name, value, "the usual limit applies")))
    if warning := inherited_marker_warning():
        hook.notices.append(str(warning))


def _start(hook: HookEvent, limit: Limit) -> Observation:
    """Without a tool this is no row by itself, and only adds to what the transcript says."""
    markers = markers_in_text(hook.command or "")
    seen: Observation = {
        "host_call_id": hook.payload.get("tool_use_id"),
        "expected": markers.expected or is_true(os.environ.get(EXPECT)),
        "ticket": markers.ticket or os.environ.get(TICKET),
    }
    if shell_route.is_watched(hook.session_id):
        seen["timeout_s"], seen["timeout_source"] = limit.seconds, limit.source
    if not os.path.exists(hook.transcript or ""):
        tool = hook.payload["tool_name"]
        seen["tool"], seen["started_at"] = tool, now()
        seen["command"] = hook.command if tool == SHELL_TOOL else None
    return seen
