"""The limit of a Bash call, from its input and the client's own timeouts."""

import os

from harnez.config.cached import Settings
from harnez.core.durations import parse_duration
from harnez.hosts.base import Json
from harnez.runner.limits import GRACE_SECONDS, Limit, choose_limit, native_limit
from harnez.shell.markers import markers_in_text

SHELL_TOOLS = ("Bash", "Monitor")
_MARGIN_SECONDS = GRACE_SECONDS + 3
_DEFAULT_SECONDS, _MAX_SECONDS = 120, 600
_BACKGROUND_DEFAULT_SECONDS, _BACKGROUND_MAX_SECONDS = 1800, 7200


def limit_of(tool: str, given: Json, settings: Settings) -> Limit:
    command = str(given.get("command") or "")
    return choose_limit(command, markers_in_text(command), native_of(tool, given), settings)


def native_of(tool: str, given: Json) -> Limit | None:
    if tool == "Monitor":  # A watch runs in the same shell as a Bash call.
        return native_limit(_seconds(given.get("timeout_ms")), True, is_hosts=True)
    seconds = _seconds(given.get("timeout"))
    if not is_background(given):
        seconds = seconds or _seconds(os.environ.get("BASH_DEFAULT_TIMEOUT_MS"))
    return native_limit(seconds, is_background(given), is_hosts=True)


def is_background(given: Json) -> bool:
    return given.get("run_in_background") in (True, "true")


def room_for(limit: Limit, given: Json) -> Json:
    """Return the native timeout that a limit needs, or the client would act first."""
    if not limit.is_for_this_command:
        return {}
    default = _seconds(os.environ.get("BASH_DEFAULT_TIMEOUT_MS")) or _DEFAULT_SECONDS
    maximum = max(_seconds(os.environ.get("BASH_MAX_TIMEOUT_MS")) or _MAX_SECONDS, default)
    if is_background(given):
        default, maximum = _BACKGROUND_DEFAULT_SECONDS, max(maximum, _BACKGROUND_MAX_SECONDS)
    wanted = min(limit.seconds + _MARGIN_SECONDS, maximum) if limit.seconds else maximum
    present = _seconds(given.get("timeout")) or default
    return {"timeout": round(wanted * 1000)} if wanted > present else {}


def _seconds(milliseconds: object) -> float | None:
    number = parse_duration(str(milliseconds)) if milliseconds else None
    return number / 1000 if number else None
