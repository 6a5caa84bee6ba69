"""What PreToolUse does to a Bash call. It never gives a permission decision."""

from __future__ import annotations

import os

from harnez.core import platform
from harnez.core.durations import parse_duration
from harnez.core.errors import HarnezError
from harnez.core.files import read_text
from harnez.hosts.claude_code.directive import PREFIX, Directive, lift
from harnez.hosts.claude_code.intents import leave_intent
from harnez.hosts.rewrite import wrap
from harnez.runner.limits import GRACE_SECONDS, explicit_limit, inner_limit
from harnez.shell.markers import NAMES, Markers, markers_in_text

TYPE_CHECKING = False
if TYPE_CHECKING:
    from harnez.hosts.base import HookEvent, Json

_MARGIN_SECONDS = GRACE_SECONDS + 3
_BACKGROUND_DEFAULT_MS, _BACKGROUND_MAX_MS = 1_800_000, 7_200_000
_MANAGED_SETTINGS = (
    "/etc/claude-code/managed-settings.json",
    "/Library/Application Support/ClaudeCode/managed-settings.json",
)


def changed_input(hook: HookEvent, route: str, settings_files: list[str]) -> Json | None:
    given, command = hook.payload["tool_input"], hook.command or ""
    markers = markers_in_text(command)
    directive = Directive()
    directive.call_id = hook.payload.get("tool_use_id")
    directive.timeout = _milliseconds(given.get("timeout")) / 1000 or None
    directive.background = given.get("run_in_background") in (True, "true")
    if hook.payload["tool_name"] == "Monitor":
        # A watch runs in the same shell as a Bash call, under a limit of its own.
        directive.timeout = _milliseconds(given.get("timeout_ms")) / 1000 or None
        directive.background = True
        leave_intent(hook.session_id, command, directive)
        return None
    room = _room_for(markers, directive)
    if route == "rewrite":
        wrapped = wrap(
            command,
            "claude-code",
            call=directive.call_id,
            timeout=directive.timeout,
            background=directive.background,
        )
        return {**given, "command": wrapped or command, **room} if wrapped or room else None
    is_native = bool(directive.timeout or directive.background)
    # In this mode the client refuses a call whose input changed after it was reviewed.
    is_fixed = hook.payload.get("permission_mode") == "auto"
    leave_intent(hook.session_id, command, directive if is_fixed and is_native else None)
    if is_fixed:
        return None
    shorter, lifted = lift(command)
    if lifted and not _a_rule_names_a_marker(settings_files):
        command, directive.lifted = shorter, lifted
    # An imitation of the directive is disarmed by a real one above it.
    if not (is_native or room or directive.lifted or command.startswith(PREFIX)):
        return None
    return {**given, "command": f"{directive}\n{command}", **room}


def _milliseconds(value: object) -> float:
    return (parse_duration(str(value)) or 0) if value else 0


def _room_for(markers: Markers, directive: Directive) -> Json:
    """Raise the native timeout above an explicit limit, or the client would act first."""
    try:
        limit = explicit_limit(markers) or inner_limit(markers)
    except HarnezError:  # exec reports it.
        return {}
    if limit is None:
        return {}
    seconds = limit.seconds
    default = _milliseconds(os.environ.get("BASH_DEFAULT_TIMEOUT_MS")) or 120_000
    most = max(_milliseconds(os.environ.get("BASH_MAX_TIMEOUT_MS")) or 600_000, default)
    if directive.background:
        default, most = _BACKGROUND_DEFAULT_MS, max(most, _BACKGROUND_MAX_MS)
    wanted = min((seconds + _MARGIN_SECONDS) * 1000, most) if seconds else most
    present = directive.timeout * 1000 if directive.timeout else default
    return {"timeout": round(wanted)} if wanted > present else {}


def _a_rule_names_a_marker(settings_files: list[str]) -> bool:
    """Lifting a marker would get the call past a deny or ask rule that is about the marker."""
    import json

    pid = os.environ.get("CLAUDE_PID", "")
    arguments = platform.command_line(int(pid)) if pid.isdigit() else []
    rules = [argument for argument in arguments if "Bash(" in argument]
    named_files = [a.removeprefix("--settings=") for a in arguments if a.endswith(".json")]
    for path in (*settings_files, *_MANAGED_SETTINGS, *named_files):
        text = ""
        try:
            text = read_text(path)
            permissions = json.loads(text).get("permissions", {})
            rules += map(str, [*permissions.get("deny", []), *permissions.get("ask", [])])
        except (OSError, HarnezError, ValueError, AttributeError, TypeError):
            rules.append(text)
    # "HARNEZ_" also stands for a rule with a wildcard after it.
    return any(name in rule for rule in rules for name in (*NAMES, "HARNEZ_"))
