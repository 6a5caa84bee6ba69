"""A host whose commands are watched from outside their shell, on the `shell` route.

Its hook starts the watchdog, which finds the command among the client's processes. So the command
has nothing of harnez's in its text, its shell or its sandbox, and its time starts when it does.

A shell may have replaced itself with its last step. And macOS shows no environment for Apple's own
programs, the shells among them. So a variable counts where it can be read, and otherwise the
arguments must fit the command.
"""

import os
from functools import partial
from typing import NamedTuple

from harnez.calls.context import ProjectContext
from harnez.config.cached import Settings
from harnez.core import platform
from harnez.core.platform import Process
from harnez.hosts import intents
from harnez.hosts.base import Json
from harnez.hosts.hooks import HookEvent, Hooks, RunningCall
from harnez.hosts.markers import Removed, markers_to_remove, split_markers
from harnez.hosts.reading import as_object
from harnez.runner.limits import Limit, choose_limit, native_limit
from harnez.shell.markers import markers_in_text
from harnez.shell.parse import parse
from harnez.shell.words import peel

_OWNER, _STOPPED = "harnez_owner", "harnez_stopped"


class ProbeCall(NamedTuple):
    """For `harnez doctor`: a call's payload, and how the client would run its command."""

    payload: Json
    script: str
    variables: dict[str, str]


class WatchedHooks(Hooks):
    call_id_field = "tool_use_id"
    """It is empty for a host whose calls have no id."""
    takes_new_input = True
    call_variable: str | None = None
    """A variable in which each command has its call's id, or the mark that a shim gave it."""

    own_timeout_delay = 0.0
    """For a host that drops a command's output unless its own timeout has ended the shell: the
    seconds after the limit by which that has come."""

    def call_id(self, hook: HookEvent) -> str | None:
        return hook.payload.get(self.call_id_field)

    def own_seconds(self, hook: HookEvent) -> float | None:
        """Return the timeout that the agent gave the tool, which the host enforces."""
        return None

    def limit_of(self, hook: HookEvent, settings: Settings) -> Limit:
        command = hook.command or ""
        is_background = bool(as_object(hook.payload.get("tool_input")).get("is_background"))
        native = native_limit(self.own_seconds(hook), is_background, is_hosts=True)
        return choose_limit(command, markers_in_text(command), native, settings)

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
        shorter = self.save_intent(hook, context, for_watchdog=route == "shell")
        return {**hook.payload["tool_input"], "command": shorter} if shorter else None

    def restricting_rules(self, hook: HookEvent, context: ProjectContext) -> list[str]:
        """Return its deny and ask rules for commands, as regular expressions."""
        return []

    def save_intent(
        self, hook: HookEvent, context: ProjectContext, *, for_watchdog: bool
    ) -> str | None:
        """Save a call's intent. Return its command without markers, if it has any to take out.

        With a marker in front, a command would match no rule, not even one that denies it.
        """
        command, rules = hook.command or "", partial(self.restricting_rules, hook, context)
        shorter, removed = markers_to_remove(command, rules) if self.takes_new_input else ("", [])
        intent = self._intent(hook, context.settings, removed)
        intents.save(hook, intent, context, for_watchdog=for_watchdog)
        return shorter if removed else None

    def shell_of(self, hook: HookEvent, children: list[Process], asked: float) -> Process | None:
        """Return the process of a call's shell, or of the program that has replaced it.

        `children` are the client's, the oldest first. The hook ran at `asked`, on their clock.
        When in doubt return None: no limit is better than stopping another command.
        """
        if not (mark := self.mark_of(hook)):
            return None
        name, value = mark
        shown = [(child, environment_of(child)) for child in children]
        if marked := [child for child, variables in shown if variables.get(name) == value]:
            return marked[0]
        unknown = [child for child, variables in shown if not variables and child.started >= asked]
        return one_that_runs(hook.command or "", unknown)

    def is_answered(self, hook: HookEvent) -> bool:
        """Tell whether a call has a result that no hook has told of, as when another blocked it."""
        return False

    def probe_watched(self, command: str, session_id: str, folder: str) -> ProbeCall | None:
        """Return a call with which `harnez doctor` can test the watchdog, if there is one."""
        events = {moment: name for name, moment in self.moments.items()}
        payload = self.probe_payload(session_id, folder) | {
            "hook_event_name": events["before"],
            "tool_name": self.shell_tools[0],
            "tool_input": {"command": command},
        }
        if self.call_id_field:
            payload[self.call_id_field] = "probe"
        variables = {self.host.shell_variable: session_id}
        if self.call_variable:
            variables[self.call_variable] = "probe"
        return ProbeCall(payload, self.script_for(command), variables)

    def script_for(self, command: str) -> str:
        """Return the script in which the client runs a command."""
        return command


def call_owner() -> str | None:
    """Return the pid of the hook before this call, which serves as an id where there is none."""
    return os.environ.get(_OWNER)


def stop_message() -> str | None:
    """Return what the watchdog said, if it stopped the call that this hook follows."""
    return os.environ.get(_STOPPED)


def environment_of(shell: Process) -> dict[str, str]:
    """Return the shell's environment, or else that of a program that it has started."""
    if own := platform.environment(shell.id):
        return own
    below = (each for each in platform.processes() if each.parent == shell.id)
    return next(filter(None, map(environment_of, below)), {})


def one_that_runs(command: str, shells: list[Process]) -> Process | None:
    """Return the one of `shells` that runs `command`; None if there are several."""
    forms = {command.strip(), split_markers(command)[0].strip()}
    for fits in (_has_script, _has_arguments, _has_program):
        if found := [shell for shell in shells if any(fits(shell, form) for form in forms)]:
            return found[0] if len(found) == 1 else None
    return None


def inside_sandbox(process: Process, helpers: tuple[str, ...]) -> Process | None:
    """Return what a chain of `helpers` runs. Ending one of them would kill it with no clean-up."""
    everyone = sorted(platform.processes(), key=lambda each: (each.started, each.id))
    found: Process | None = process
    while found and os.path.basename((platform.command_line(found.id) or [""])[0]) in helpers:
        found = next((each for each in everyone if each.parent == found.id), None)
    return found


def _has_script(shell: Process, command: str) -> bool:
    option, script = ["", "", *platform.command_line(shell.id)][-2:]
    return option in ("-c", "-lc") and script.strip() == command


def _has_arguments(shell: Process, command: str) -> bool:
    """Tell whether a process has the arguments of the command's last step."""
    steps, running = parse(command).commands, " ".join(platform.command_line(shell.id)).strip()
    if not steps or not steps[-1].words or None in steps[-1].words:
        return False
    name, arguments = peel(steps[-1].words)[-1]
    # A script has its interpreter in front, and a program may have made one word of them all.
    return running.endswith(" ".join([name, *filter(None, arguments)]))


def _has_program(shell: Process, command: str) -> bool:
    """Tell whether a process is the last step's program, which bash names in `_`."""
    steps, program = parse(command).commands, platform.environment(shell.id).get("_", "")
    first = steps[-1].words[0] if steps and steps[-1].words else None
    return os.path.basename(program) == os.path.basename(first or "/") != ""
