"""The watchdog's decision about a command that has run for a while: wait, leave it, or stop it.

hooks/watchdog.sh runs this as `_limit`. It prints `MILLISECONDS STATE` to be asked again
after that long, and nothing when it is done. Its arguments are variables, which `pgrep -f` does not
see: `harnez_host`, `harnez_session`, `harnez_state` and `harnez_watched`. The last is the pid of
the command's shell, if that started the watchdog. For a `WatchedHooks` it is the client's.
"""

from __future__ import annotations

import json
import math
import os
import time
from contextlib import suppress

from harnez.agent.tips.state import SessionState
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
from harnez.runner import watchdog
from harnez.runner.execute import inherited_marker_warning
from harnez.runner.limits import TIMED_OUT, Limit
from harnez.runner.process_tree import served_port
from harnez.runner.retry import retry_line

_TRANSCRIPT_TIMEOUT = 1.0
_APPROVAL_TIMEOUT = 86_400


class _Watch:
    """A command that has been found. Only the monotonic clock is used after its start.

    That clock cannot be set, and stands still while the machine sleeps.
    """

    def __init__(
        self,
        session: Session,
        context: ProjectContext,
        call: RunningCall,
        shell: Process,
        age: float,
    ) -> None:
        self.session = session
        self.context = context
        self.call = call
        self.shell = shell
        self.began = time.monotonic() - age
        self.started_at = now() - round(age * 1e6)

    def state(self) -> Json:
        """Return what the next look needs. It has to fit in a variable."""
        call = self.call
        return {
            "call": [call.command[:MAX_COMMAND_CHARS], vars(call.limit), call.call_ids],
            "shell": [self.shell.pid, self.shell.started],
            "times": [self.began, self.started_at],
        }

    @classmethod
    def from_state(cls, session: Session, context: ProjectContext, state: Json) -> _Watch | None:
        """Return None once the command has ended."""
        (command, limit, call_ids), (pid, started) = state["call"], state["shell"]
        shell = platform.process(pid)
        if shell is None or shell.started != started or not shell.is_running:
            return None
        call = RunningCall(command, Limit.from_fields(limit), call_ids)
        watch = cls(session, context, call, shell, 0.0)
        watch.began, watch.started_at = state["times"]
        return watch

    def seconds_left(self) -> float | None:
        """Return None if harnez has no limit to enforce."""
        limit = self.call.limit
        if not limit.seconds or limit.is_hosts:
            return None
        return self.began + limit.seconds - time.monotonic()

    def expire(self, processes: list[Process]) -> str:
        """Record that the limit has ended the call, and return the message for the agent."""
        message = self.call.limit.expired(served_port(self.call.command, processes))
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
            writer.append(call_event(seen, self.context, self.session, "wrapper"))
        except OSError as error:
            log_error("watchdog", error)


def main(arguments: list[str]) -> int:
    host = adapter(_argument("host"))
    watched = platform.process(int(_argument("watched")))
    waiter = platform.process(os.getppid())
    if is_disabled() or watched is None or waiter is None:
        return 0
    state = as_object(_argument("state"))
    if isinstance(host.hooks, WatchedHooks):
        again = _look_from_outside(host.hooks, watched, waiter, state)
    else:
        again = _look_from_inside(host, watched, waiter, state)
    if again:
        os.write(1, f"{math.ceil(again[0] * 1000)} {json.dumps(again[1])}\n".encode())
    return 0


def _look_from_inside(
    host: Host, shell: Process, waiter: Process, state: Json
) -> tuple[float, Json] | None:
    """The shell started the watchdog, `waiter`, after it had read its start-up files."""
    session_id, context = _argument("session"), ProjectContext()
    session = _session(host, session_id)
    if state:
        watch = _Watch.from_state(session, context, state)
    else:
        script, age = os.environ.get(watchdog.SCRIPT_VARIABLE, ""), _age_of(waiter)
        began, started_at = time.monotonic() - age, now() - round(age * 1e6)
        # A host writes its transcript a moment late.
        while not (call := host.hooks.running_call(script, session_id, started_at, context)):
            if time.monotonic() > began + _TRANSCRIPT_TIMEOUT:
                return None
            time.sleep(0.1)
        watch = _Watch(session, context, call, shell, time.monotonic() - began)
        if warning := inherited_marker_warning():
            watchdog.say(shell, str(warning), has_trap=True)
        watch.record({})
    if not watch or (left := watch.seconds_left()) is None:
        return None
    if left > 0:
        return left, watch.state()
    tree = watchdog.tree_of(shell, None)
    if not host.hooks.is_in_background(session_id, watch.call):
        watchdog.stop_shell(tree, watch.with_retry(watch.expire(tree.running())), has_trap=True)
    return None


def _look_from_outside(
    hooks: WatchedHooks, client: Process, waiter: Process, state: Json
) -> tuple[float, Json] | None:
    """A hook started the watchdog, `waiter`, before the command, which may wait for approval."""
    hook = hooks.read_hook(as_object(os.environ.get(watchdog.SCRIPT_VARIABLE)))
    if hook is None:
        return None
    session, context = _session(hooks.host, hook.session_id), ProjectContext(hook.cwd)
    if state:
        watch = _Watch.from_state(session, context, state)
    elif shell := hooks.shell_of(hook, _children_of(client), waiter.started):
        call = hooks.watched_call(hook, context.settings)
        watch = _Watch(session, context, call, shell, _age_of(shell))
        watch.record({})
    else:
        limit, waited = hooks.watched_call(hook, context.settings).limit, _age_of(waiter)
        if not limit.seconds or limit.is_hosts or _has_turn_ended(hook.session_id, waited):
            return None
        # Whenever it starts, its process will tell since when.
        return max(1, min(waited, limit.seconds), waited / 10), {}
    if not watch or (left := watch.seconds_left()) is None:
        return None
    if left > 0:
        return left, watch.state()
    call_file, tree = _argument("call"), watchdog.tree_of(watch.shell, hooks.mark_of(hook))
    if _first_word(call_file) == call_owner():
        message = watch.expire(tree.running())
        with suppress(OSError):  # The hook after the call passes this on.
            write_atomically(call_file, f"{call_owner()}\n{message}\n", sync=False)
        watchdog.stop_shell(tree, watch.with_retry(message), has_trap=False)
    return None


def stop_at_limit(hooks: WatchedHooks, hook: HookEvent) -> str | None:
    """For a shim, which keeps the time itself. Returns the message, if the command was stopped."""
    shell = hooks.shell_of(hook, _children_of(platform.process(hook.payload["pid"])), 0.0)
    if shell is None:
        return None
    context, tree = ProjectContext(hook.cwd), watchdog.tree_of(shell, hooks.mark_of(hook))
    call = hooks.watched_call(hook, context.settings)
    watch = _Watch(_session(hooks.host, hook.session_id), context, call, shell, _age_of(shell))
    message = watch.expire(tree.running())
    not_before = watch.began + (call.limit.seconds or 0) + hooks.own_timeout_delay
    watchdog.stop_shell(tree, watch.with_retry(message), has_trap=False, not_before=not_before)
    return message


def stop_leftovers(hooks: WatchedHooks, hook: HookEvent) -> None:
    """A host's own timeout reaches only the process group. Its shim has marked the others."""
    if mark := hooks.mark_of(hook):
        watchdog.stop_marked(*mark)


def note_end_of_turn(session_id: str) -> None:
    """A call that has not started by now was refused, so its watchdog need not look any longer."""
    with SessionState(session_id) as state:
        state.turn_ended_at = time.monotonic()


def _has_turn_ended(session_id: str, within_seconds: float) -> bool:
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


def _children_of(client: Process | None) -> list[Process]:
    everyone = platform.processes() if client else []
    children = [p for p in everyone if client and p.parent == client.id and p.is_running]
    return sorted(children, key=lambda child: (child.started, child.id))


def _age_of(process: Process) -> float:
    ours = platform.process(os.getpid())
    return max(ours.started - process.started + time.process_time(), 0.0) if ours else 0.0
