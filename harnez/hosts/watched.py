"""A host whose commands are watched from outside their shell, on the `shell` route.

Its hook starts the watchdog, which finds the command among the client's processes. So the command
has nothing of harnez's in its text, its shell or its sandbox, and its time starts when it does.
"""

import os

from harnez.calls.context import ProjectContext
from harnez.config.cached import Settings
from harnez.core.platform import Process
from harnez.hosts import intents, usual_limit
from harnez.hosts.base import Json
from harnez.hosts.hooks import HookEvent, Hooks, RunningCall
from harnez.hosts.markers import Removed, markers_to_remove
from harnez.hosts.reading import as_object
from harnez.runner.limits import Limit, choose_limit, native_limit
from harnez.shell.markers import markers_in_text

_OWNER, _STOPPED = "harnez_owner", "harnez_stopped"


class ProbeCall:
    """For `harnez doctor`: a call's payload, and how the client would run its command."""

    def __init__(self, payload: Json, script: str, variables: dict[str, str]) -> None:
        self.payload = payload
        self.script = script
        self.variables = variables


class WatchedHooks(Hooks):
    call_variable: str | None = None
    """A variable in which each command has its call's id, or the mark that a shim gave it."""

    own_timeout_delay = 0.0
    """For a host that drops a command's output unless its own timeout has ended the shell: the
    seconds after the limit by which that has come."""

    def call_id(self, hook: HookEvent) -> str | None:
        return None

    def own_seconds(self, hook: HookEvent) -> float | None:
        """Return the timeout that the agent gave the tool, which the host enforces."""
        return None

    def limit_of(self, hook: HookEvent, settings: Settings) -> Limit:
        command = hook.command or ""
        is_background = bool(as_object(hook.payload.get("tool_input")).get("is_background"))
        native = native_limit(self.own_seconds(hook), is_background, is_hosts=True)
        return choose_limit(command, markers_in_text(command), native, settings)

    def keep_limit(self, hook: HookEvent, context: ProjectContext) -> None:
        """Before a call: save its limit for the watchdog."""
        intent = self._intent(hook, context.settings, [])
        intents.leave(hook, intent, context)
        usual_limit.save(hook, intent.limit, context)

    def limit_at_start(self, hook: HookEvent, settings: Settings) -> Limit:
        present = self._intent(hook, settings, [])
        return intents.limit_at_start(hook.session_id, hook.command or "", present)

    def watched_call(self, hook: HookEvent, settings: Settings) -> RunningCall:
        call_ids = list(filter(None, [self.call_id(hook)]))
        return RunningCall(hook.command or "", self.limit_at_start(hook, settings), call_ids)

    def _intent(self, hook: HookEvent, settings: Settings, removed: Removed) -> intents.Intent:
        call_id, limit = self.call_id(hook) or call_owner(), self.limit_of(hook, settings)
        return intents.Intent(call_id, limit, removed, call_owner())

    def mark_of(self, hook: HookEvent) -> tuple[str, str] | None:
        """Return a variable and its value, which only this call's processes have."""
        value = hook.payload.get("mark") or self.call_id(hook)
        return (self.call_variable, value) if self.call_variable and value else None

    def before_call(self, hook: HookEvent, route: str, context: ProjectContext) -> Json | None:
        shorter = self.without_markers(hook, context)
        return {**hook.payload["tool_input"], "command": shorter} if shorter else None

    def restricting_rules(self, hook: HookEvent, context: ProjectContext) -> list[str]:
        """Return its deny and ask rules for commands, as regular expressions."""
        return []

    def without_markers(self, hook: HookEvent, context: ProjectContext) -> str | None:
        """Return the command that the host's rules are to judge, if it has markers to take out.

        Behind one it would match no rule, not even one that denies it.
        """
        command = hook.command or ""
        shorter, removed = markers_to_remove(command, lambda: self.restricting_rules(hook, context))
        if not removed:
            return None
        try:
            intents.leave(hook, self._intent(hook, context.settings, removed), context)
        except OSError:
            pass  # The limit does not depend on it.
        return shorter

    def shell_of(self, hook: HookEvent, children: list[Process], asked: float) -> Process | None:
        """Return the process of a call's shell, or of the program that has replaced it.

        `children` are the client's, the oldest first. The hook ran at `asked`, on their clock.
        When in doubt return None: no limit is better than stopping another command.
        """
        from harnez.hosts.shells import marked_shell

        mark = self.mark_of(hook)
        return mark and marked_shell(hook.command or "", mark, children, asked)

    def probe_watched(self, command: str, session_id: str, folder: str) -> ProbeCall | None:
        return None


def call_owner() -> str | None:
    """Return the pid of the hook before this call, which serves as an id where there is none."""
    return os.environ.get(_OWNER)


def stop_message() -> str | None:
    """In the hook after a call: return what the watchdog said, if it stopped the command."""
    return os.environ.get(_STOPPED)
