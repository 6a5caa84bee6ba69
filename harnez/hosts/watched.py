"""A host whose commands are watched from outside their shell, on the `shell` route.

Its hook starts the watchdog, which finds the command among the client's processes. So the command
has nothing of harnez's in its text, its shell or its sandbox, and its time starts when it does.
"""

from __future__ import annotations

import os

from harnez.core import platform
from harnez.hosts.base import Host, RunningCall
from harnez.hosts.reading import as_object
from harnez.runner.limits import TIMED_OUT, TIMEOUT_SIGN

TYPE_CHECKING = False
if TYPE_CHECKING:
    from harnez.config.cached import Settings
    from harnez.core.platform import Process
    from harnez.hosts.base import HookEvent, Json
    from harnez.journal.context import ProjectContext
    from harnez.journal.event import Observation
    from harnez.runner.limits import Limit

_OWNER, _STOPPED = "harnez_owner", "harnez_stopped"
_STOP_TIP = "harnez tip: stopped after "
_SIGNALLED = (130, 137, 143)


class ProbeCall:
    """For `harnez doctor`: a call's payload, and how the client would run its command."""

    def __init__(self, payload: Json, script: str, variables: dict[str, str]) -> None:
        self.payload = payload
        self.script = script
        self.variables = variables


class WatchedHost(Host):
    shell_caveat = "It cannot say that a command is meant to keep running, so a server needs HTO=0."
    call_variable: str | None = None
    """A variable in which each command has its call's id, or the mark that a shim gave it."""

    def call_id(self, hook: HookEvent) -> str | None:
        return None

    def own_seconds(self, hook: HookEvent) -> float | None:
        """Return the timeout that the agent gave the tool, which the host enforces."""
        return None

    def limit_of(self, hook: HookEvent, settings: Settings) -> Limit:
        from harnez.runner.limits import choose_limit, native_limit
        from harnez.shell.markers import markers_in_text

        command = hook.command or ""
        is_background = bool(as_object(hook.payload.get("tool_input")).get("is_background"))
        native = native_limit(self.own_seconds(hook), is_background, is_hosts=True)
        return choose_limit(command, markers_in_text(command), native, settings)

    def watched_call(self, hook: HookEvent, settings: Settings) -> RunningCall:
        call = RunningCall(hook.command or "", self.limit_of(hook, settings), self.call_id(hook))
        if self.call_variable and call.call_id:
            call.mark = (self.call_variable, call.call_id)
        return call

    def before_call(self, hook: HookEvent, route: str, context: ProjectContext) -> Json | None:
        shorter = self.without_markers(hook, context) if route == "shell" else None
        if shorter:
            return {**hook.payload["tool_input"], "command": shorter}
        return self.changed_input(hook, route)

    def has_rule_for_markers(self, hook: HookEvent, context: ProjectContext) -> bool:
        """Tell whether a permission rule names a marker, and so must see it."""
        return False

    def without_markers(self, hook: HookEvent, context: ProjectContext) -> str | None:
        """Return the command that the host's rules are to judge, if it has markers to take out.

        Behind one it would match no rule, not even one that denies it.
        """
        from harnez.hosts import intents
        from harnez.hosts.markers import split_markers

        shorter, removed = split_markers(hook.command or "")
        if not removed or self.has_rule_for_markers(hook, context):
            return None
        call, limit = self.call_id(hook) or call_owner(), self.limit_of(hook, context.settings)
        try:
            intents.leave(hook.session_id, shorter, intents.Intent(call, limit, removed))
        except OSError:
            pass  # The limit does not depend on it.
        return shorter

    def shell_of(self, hook: HookEvent, children: list[Process], asked: float) -> Process | None:
        """Return the process of a call's shell, or of the program that has replaced it.

        `children` are the client's, the oldest first. The hook ran at `asked`, on their clock.
        When in doubt return None: no limit is better than stopping another command.
        """
        name, call_id = self.call_variable, self.call_id(hook)
        if not (name and call_id):
            return None
        return next((p for p in children if platform.environment(p.id).get(name) == call_id), None)

    def probe_watched(self, command: str, session_id: str, folder: str) -> ProbeCall | None:
        return None


def call_owner() -> str | None:
    """Return the pid of the hook before this call, which serves as an id where there is none."""
    return os.environ.get(_OWNER)


def stop_message() -> str | None:
    """In the hook after a call: return what the watchdog said, if it stopped the command."""
    return os.environ.get(_STOPPED)


def as_stopped(ending: Observation, text: str) -> Observation:
    """A history knows of the watchdog only by what the agent was told, which is in `text`."""
    if ending.get("exit_code") in _SIGNALLED and (_STOP_TIP in text or TIMEOUT_SIGN in text):
        ending["status"], ending["exit_code"] = "timeout", TIMED_OUT
    return ending


def inside_sandbox(process: Process, helpers: tuple[str, ...]) -> Process | None:
    """Return what a chain of `helpers` runs. Ending one of them would kill it with no clean-up."""
    everyone = sorted(platform.processes(), key=lambda each: (each.started, each.id))
    found: Process | None = process
    while found and os.path.basename((platform.command_line(found.id) or [""])[0]) in helpers:
        found = next((each for each in everyone if each.parent == found.id), None)
    return found
