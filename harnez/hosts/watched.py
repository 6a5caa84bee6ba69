"""A host whose commands are watched from outside their shell, on the `shell` route.

Its hook starts the watchdog, which finds the command among the client's processes. So the command
has nothing of harnez's in its text, its shell or its sandbox, and its time starts when it does.
"""

from __future__ import annotations

import os

from harnez.core import platform
from harnez.hosts.base import Host, RunningCall
from harnez.hosts.reading import as_object

TYPE_CHECKING = False
if TYPE_CHECKING:
    from harnez.config.cached import Settings
    from harnez.core.platform import Process
    from harnez.hosts.base import HookEvent, Json
    from harnez.runner.limits import Limit


class ProbeCall:
    """For `harnez doctor`: a call's payload, and how the client would run its command."""

    def __init__(self, payload: Json, script: str, variables: dict[str, str]) -> None:
        self.payload = payload
        self.script = script
        self.variables = variables


class WatchedHost(Host):
    call_variable: str | None = None
    """A variable in which each command has its call's id."""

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

    def shell_of(self, hook: HookEvent, children: list[Process], asked: float) -> Process | None:
        """Return the process of a call's shell, or of the program that has replaced it.

        `children` are the client's, the oldest first. The hook ran at `asked`, on their clock.
        When in doubt return None: no limit is better than stopping another command.
        """
        name, call_id = self.call_variable, self.call_id(hook)
        if not (name and call_id):
            return None
        return next((p for p in children if platform.environment(p.id).get(name) == call_id), None)

    def probe_watched(self, command: str, session_id: str, folder: str) -> ProbeCall:
        raise NotImplementedError


def inside_sandbox(process: Process, helpers: tuple[str, ...]) -> Process | None:
    """Return what a chain of `helpers` runs. Ending one of them would kill it with no clean-up."""
    everyone = sorted(platform.processes(), key=lambda each: (each.started, each.id))
    found: Process | None = process
    while found and os.path.basename((platform.command_line(found.id) or [""])[0]) in helpers:
        found = next((each for each in everyone if each.parent == found.id), None)
    return found
