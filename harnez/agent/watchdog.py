"""The watchdog's decision about a command that has run for a while: wait, leave it, or stop it.

hooks/watchdog.sh runs this as `_limit`. It prints `MILLISECONDS STATE` to be asked again
after that long, and nothing when it is done. Its arguments are variables, which `pgrep -f` does not
see: `harnez_host`, `harnez_session`, `harnez_state` and `harnez_watched`. The last is the pid of
the command's shell, if that started the watchdog. For a `WatchedHooks` it is the client's.
"""

import json
import math
import os
import time
from contextlib import suppress
from typing import NamedTuple

from harnez.agent.state import SessionState
from harnez.calls.context import MAX_COMMAND_CHARS, ProjectContext
from harnez.calls.event import Observation
from harnez.calls.observation import SHELL_TOOL, call_event
from harnez.calls.sessions import Session
from harnez.core import platform
from harnez.core.durations import now
from harnez.core.environment import is_disabled
from harnez.core.files import read_text, write_atomically
from harnez.core.log import log_error
from harnez.core.platform import Process
from harnez.hosts import adapter
from harnez.hosts.base import Host, Json
from harnez.hosts.hooks import HookEvent, RunningCall
from harnez.hosts.reading import as_object
from harnez.hosts.watched import WatchedHooks, call_owner
from harnez.journal import writer
from harnez.runner import host_shell
from harnez.runner.limits import TIMED_OUT, Limit, inherited_marker_warning
from harnez.runner.process_tree import ProcessTree, served_port
from harnez.runner.retry import retry_line

_SCRIPT_VARIABLE = "HARNEZ_SCRIPT"
"""Holds the shell's script, or else a hook's payload, in the watchdog's processes alone."""
_TRANSCRIPT_TIMEOUT = 10
_APPROVAL_TIMEOUT = 86_400


class _Command(NamedTuple):
    """A running call whose shell has been found."""

    session: Session
    context: ProjectContext
    call: RunningCall
    shell: Process
    began: float
    """On the monotonic clock, which cannot be set, and stands still while the machine sleeps."""
    started_at: int

    def wait_for_limit(self) -> bool:
        """Tell whether the limit has passed. If it is yet to come, ask to be run again then."""
        call, seconds = self.call, self.call.limit.own_seconds
        if not seconds:
            return False
        if (left := self.began + seconds - time.monotonic()) > 0:
            state = {  # It has to fit in a variable.
                "call": [call.command[:MAX_COMMAND_CHARS], vars(call.limit), call.call_ids],
                "shell": [self.shell.pid, self.shell.started],
                "times": [self.began, self.started_at],
            }
            _ask_again(left, state)
        return left <= 0

    def expire(self, tree: ProcessTree) -> str:
        """Record that the limit has ended the call, and return the message for the agent."""
        message = self.call.limit.expired(served_port(self.call.command, tree.running()))
        ended_at = self.started_at + round((time.monotonic() - self.began) * 1e6)
        self.record(
            {"ended_at": ended_at, "status": "timeout", "exit_code": TIMED_OUT, "error": message}
        )
        return message

    def with_retry(self, message: str) -> str:
        # Where several calls could be this one, the command may be another's.
        command = self.call.command if len(self.call.call_ids) < 2 else ""
        return f"{message}\n{retry_line(message, command, self.context)}"

    def record(self, ending: Observation) -> None:
        """Record when the command really started; a host's own time includes the approval."""
        call = self.call
        if not self.context.is_recorded or not (call.call_id or ending):
            return
        seen: Observation = {
            "host_call_id": call.call_id,
            "started_at": self.started_at,
            "timeout_s": call.limit.seconds,
            "timeout_source": call.limit.source,
            **ending,
        }
        if not call.call_id:
            seen["tool"], seen["command"] = SHELL_TOOL, call.command
        try:
            writer.append(vars(call_event(seen, self.context, self.session, "wrapper")))
        except OSError as error:
            log_error("watchdog", error)


def main(arguments: list[str]) -> int:
    host = adapter(_argument("host"))
    watched = platform.process(int(_argument("watched")))
    watchdog = platform.process(os.getppid())
    if is_disabled() or watched is None or watchdog is None:
        return 0
    state = as_object(_argument("state"))
    if isinstance(host.hooks, WatchedHooks):
        _look_from_outside(host.hooks, watched, watchdog, state)
    else:
        _look_from_inside(host, watched, watchdog, state)
    return 0


def _look_from_inside(host: Host, shell: Process, watchdog: Process, state: Json) -> None:
    """Decide for a watchdog that the shell started, after it had read its start-up files."""
    session_id, context = _argument("session"), ProjectContext()
    session = _session(host, session_id)
    if state:
        command = _from_state(session, context, state)
    else:
        script, (began, started_at) = os.environ.get(_SCRIPT_VARIABLE, ""), _start_of(watchdog)
        if not (call := host.hooks.running_call(script, session_id, started_at, context)):
            # A host writes its transcript late, on a busy machine by seconds.
            if (waited := time.monotonic() - began) < _TRANSCRIPT_TIMEOUT:
                _ask_again(max(waited / 2, 0.1), {})
            return
        if warning := inherited_marker_warning():
            host_shell.say(shell, str(warning), has_trap=True)
        command = _Command(session, context, call, shell, began, started_at)
        command.record({})
    if command and command.wait_for_limit():
        tree = host_shell.tree_of(shell, None)
        if not host.hooks.is_in_background(session_id, command.call):
            host_shell.stop_shell(tree, command.with_retry(command.expire(tree)), has_trap=True)


def _look_from_outside(
    hooks: WatchedHooks, client: Process, watchdog: Process, state: Json
) -> None:
    """Decide for a watchdog that a hook started before the command, which may wait for approval."""
    hook = hooks.read_hook(as_object(os.environ.get(_SCRIPT_VARIABLE)))
    if hook is None:
        return
    context = ProjectContext(hook.cwd)
    if state:
        command = _from_state(_session(hooks.host, hook.session_id), context, state)
    elif command := _find_command(hooks, hook, context, client, watchdog.started):
        command.record({})
    else:
        seconds = hooks.watched_call(hook, context.settings).limit.own_seconds
        waited = _age_of(watchdog)
        if seconds and not _has_turn_ended(hook.session_id, waited):
            # Whenever it starts, its process will tell since when.
            _ask_again(max(1, min(waited, seconds), waited / 10), {})
    if command and command.wait_for_limit():
        call_file, tree = _argument("call"), host_shell.tree_of(command.shell, hooks.mark_of(hook))
        if _first_word(call_file) == call_owner() and not hooks.is_answered(hook):
            message = command.expire(tree)
            with suppress(OSError):  # The hook after the call passes this on.
                write_atomically(call_file, f"{call_owner()}\n{message}\n", sync=False)
            host_shell.stop_shell(tree, command.with_retry(message), has_trap=False)


def stop_at_limit(hooks: WatchedHooks, hook: HookEvent) -> str | None:
    """Stop a command for a shim, which keeps the time itself. Return the message, if it ran."""
    client = platform.process(hook.payload["pid"])
    if not (command := _find_command(hooks, hook, ProjectContext(hook.cwd), client, 0.0)):
        return None
    tree = host_shell.tree_of(command.shell, hooks.mark_of(hook))
    message = command.expire(tree)
    not_before = command.began + (command.call.limit.seconds or 0) + hooks.own_timeout_delay
    host_shell.stop_shell(tree, command.with_retry(message), has_trap=False, not_before=not_before)
    return message


def _find_command(
    hooks: WatchedHooks,
    hook: HookEvent,
    context: ProjectContext,
    client: Process | None,
    asked: float,
) -> _Command | None:
    """Look among the client's children for the call whose hook ran at `asked`, on their clock."""
    children = [
        p for p in platform.processes() if client and p.parent == client.id and p.is_running
    ]
    children.sort(key=lambda child: (child.started, child.id))
    if not (shell := hooks.shell_of(hook, children, asked)):
        return None
    call = hooks.watched_call(hook, context.settings)
    return _Command(_session(hooks.host, hook.session_id), context, call, shell, *_start_of(shell))


def _from_state(session: Session, context: ProjectContext, state: Json) -> _Command | None:
    """Return the command that an earlier look found, or None once it has ended."""
    (text, limit, call_ids), (pid, started) = state["call"], state["shell"]
    shell = platform.process(pid)
    if shell is None or shell.started != started or not shell.is_running:
        return None
    call = RunningCall(text, Limit.from_fields(limit), call_ids)
    return _Command(session, context, call, shell, *state["times"])


def _ask_again(seconds: float, state: Json) -> None:
    os.write(1, f"{math.ceil(seconds * 1000)} {json.dumps(state)}\n".encode())


def _has_turn_ended(session_id: str, within_seconds: float) -> bool:
    """Tell whether a call that has not started by now was refused, since its turn is over."""
    with SessionState(session_id) as state:
        ago = time.monotonic() - (state.turn_ended_at or -math.inf)
    return 0 <= ago < within_seconds or within_seconds > _APPROVAL_TIMEOUT


def _argument(name: str) -> str:
    return os.environ[f"harnez_{name}"]


def _session(host: Host, session_id: str) -> Session:
    return Session(host.id, session_id, os.environ.get("HARNEZ_SESSION"))


def _first_word(path: str) -> str:
    try:
        return "".join(read_text(path).split()[:1])
    except OSError:
        return ""


def _start_of(process: Process) -> tuple[float, int]:
    """Return when a process started: on the monotonic clock, and as a stored time."""
    age = _age_of(process)
    return time.monotonic() - age, now() - round(age * 1e6)


def _age_of(process: Process) -> float:
    ours = platform.process(os.getpid())
    return max(ours.started - process.started + time.process_time(), 0.0) if ours else 0.0
