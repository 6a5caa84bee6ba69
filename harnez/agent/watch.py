"""The watchdog's decision about a command that has run for a while: wait, leave it, or stop it.

hooks/shell/watchdog.sh runs this as `_watch HOST SESSION PID [BEGAN]`. It prints `SECONDS BEGAN`
to be asked again after that long, and nothing when it is done. Each time it decides anew, since
the person may have moved the command to the background, or raised the limit.

PID is the command's shell, if that started the watchdog. For a `WatchedHost` it is the client.
"""

from __future__ import annotations

import os
import time
from contextlib import suppress

from harnez.core import paths, platform
from harnez.core.durations import now
from harnez.core.environment import is_disabled
from harnez.core.files import read_text, write_atomically
from harnez.core.log import log_error
from harnez.hosts import adapter
from harnez.hosts.reading import as_object
from harnez.hosts.watched import WatchedHost, call_owner
from harnez.journal import writer
from harnez.journal.calls import SHELL_TOOL, call_event
from harnez.journal.context import ProjectContext
from harnez.journal.sessions import Session
from harnez.runner import watchdog
from harnez.runner.execute import inherited_marker_warning
from harnez.runner.limits import TIMED_OUT

TYPE_CHECKING = False
if TYPE_CHECKING:
    from harnez.hosts.base import HookEvent, Host, RunningCall
    from harnez.journal.event import Observation

_MAX_OWN_WAIT_SECONDS = 3.0
_TRANSCRIPT_TIMEOUT = 1.0
_SLEEP_DRIFT = 0.02
_APPROVAL_TIMEOUT = 86_400
_CALL_FILE = "harnez_call"
_TURN_END = "turn-end"


def main(arguments: list[str]) -> int:
    host_id, session_id, pid, *rest = arguments
    host, watched = adapter(host_id), platform.process(int(pid))
    if is_disabled() or watched is None:
        return 0
    began = float(rest[0]) if rest else 0.0
    if isinstance(host, WatchedHost):
        seconds, began = _watch_from_outside(host, watched, began)
    else:
        watch = _InsideWatch(host, session_id, watched, ProjectContext())
        seconds, began = watch.run(began, _age_of(platform.process(os.getppid()))), watch.began
    if seconds:
        os.write(1, f"{seconds} {began}\n".encode())
    return 0


def stop_at_limit(host: WatchedHost, hook: HookEvent) -> str | None:
    """For a shim, which keeps the time itself. Returns the message, if the command was stopped."""
    if host.call_variable:
        stop_leftovers(host, hook)
        return str(host.limit_of(hook, ProjectContext(hook.cwd).settings).expired())
    shell = host.shell_of(hook, _children_of(platform.process(hook.payload["pid"])), 0.0)
    if shell is None:
        return None
    watch = _OutsideWatch(host, hook, shell)
    watch.run(0.0, _age_of(shell))
    return watch.message


def stop_leftovers(host: WatchedHost, hook: HookEvent) -> None:
    """A host's own timeout reaches only the process group. Its shim has marked the others."""
    if host.call_variable and (mark := hook.payload.get("mark")):
        watchdog.stop_marked(host.call_variable, mark)


def note_end_of_turn(session_id: str) -> None:
    """A call that has not started by now was refused, so its watchdog need not look any longer."""
    write_atomically(paths.session_file(session_id, _TURN_END), "", sync=False)


def _watch_from_outside(
    host: WatchedHost, client: platform.Process, began: float
) -> tuple[int, float]:
    """`began` is 0 until the command has been found."""
    hook = host.read_hook(as_object(os.environ.get(watchdog.SCRIPT_VARIABLE)))
    sh, call_file = platform.process(os.getppid()), os.environ[_CALL_FILE]
    if hook is None or sh is None:
        return 0, began
    if shell := host.shell_of(hook, _children_of(client), sh.started):
        watch = _OutsideWatch(host, hook, shell, call_file)
        return watch.run(began, _age_of(shell)), watch.began
    limit, waited = host.limit_of(hook, ProjectContext(hook.cwd).settings), _age_of(sh)
    if began or not limit.seconds or limit.is_hosts or _has_turn_ended(hook.session_id, waited):
        return 0, began
    # It may be waiting for approval. Whenever it starts, its process will tell since when.
    return max(1, int(min(waited, limit.seconds)), int(waited / 10)), 0.0


def _has_turn_ended(session_id: str, within_seconds: float) -> bool:
    try:
        ended = os.path.getmtime(paths.session_file(session_id, _TURN_END))
    except OSError:
        ended = 0.0
    return ended > time.time() - within_seconds or within_seconds > _APPROVAL_TIMEOUT


def _children_of(client: platform.Process | None) -> list[platform.Process]:
    everyone = platform.processes() if client else []
    children = [p for p in everyone if client and p.parent == client.id and p.is_running]
    return sorted(children, key=lambda child: (child.started, child.id))


class _Watch:
    has_trap: bool

    def __init__(
        self, host: Host, session_id: str, shell: platform.Process, context: ProjectContext
    ) -> None:
        self.host = host
        self.session = Session(host.id, session_id, os.environ.get("HARNEZ_SESSION"))
        self.shell = shell
        self.context = context
        self.began = 0.0
        """On the monotonic clock, which stands still while the machine sleeps."""

    def _call(self) -> RunningCall | None:
        raise NotImplementedError

    def run(self, began: float, age: float) -> int:
        """Returns the seconds after which to ask again, or 0. `began` is 0 the first time."""
        self.began = began or time.monotonic() - age
        call = self._call()
        # A host writes its transcript a moment late.
        while not call and time.monotonic() < self.began + _TRANSCRIPT_TIMEOUT:
            time.sleep(0.1)
            call = self._call()
        if call and not began:
            if warning := inherited_marker_warning():
                watchdog.say(self.shell, str(warning), has_trap=self.has_trap)
            self._record(call, {})
        while call and call.limit.seconds and not call.limit.is_hosts and self._is_running():
            left = self.began + call.limit.seconds - time.monotonic()
            if left > _MAX_OWN_WAIT_SECONDS:
                return int(left * (1 - _SLEEP_DRIFT)) - 1
            if left <= 0:
                self._stop(call)
                break
            self._wait(left)
            call = self._call()
        return 0

    def _started_at(self) -> int:
        return now() - round((time.monotonic() - self.began) * 1e6)

    def _is_running(self) -> bool:
        present = platform.process(self.shell.pid)
        return present is not None and present.key == self.shell.key and present.is_running

    def _wait(self, seconds: float) -> None:
        deadline = time.monotonic() + seconds
        while (left := deadline - time.monotonic()) > 0 and platform.exists(self.shell.pid):
            time.sleep(min(left, 0.1))

    def _stop(self, call: RunningCall) -> None:
        message = str(call.limit.expired())
        # First, since a sandbox ends with the shell.
        ending: Observation = {"status": "timeout", "exit_code": TIMED_OUT, "error": message}
        self._record(call, {"ended_at": now(), **ending})
        watchdog.stop_shell(self.shell, message, call.mark, has_trap=self.has_trap)

    def _record(self, call: RunningCall, ending: Observation) -> None:
        """This knows when the command really started; a host's own time includes the approval."""
        if not self.context.is_recorded or not (call.call_id or ending):
            return
        seen: Observation = {
            "host_call_id": call.call_id,
            "started_at": self._started_at(),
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


class _InsideWatch(_Watch):
    """The shell started the watchdog, after it had read its start-up files."""

    has_trap = True

    def _call(self) -> RunningCall | None:
        script, session_id = os.environ.get(watchdog.SCRIPT_VARIABLE, ""), self.session.own or ""
        return self.host.running_call(
            script, self.shell.id, session_id, self._started_at(), self.context
        )


class _OutsideWatch(_Watch):
    """`call_file` is the one of hooks/shell/call.sh. A shim has none."""

    has_trap = False

    def __init__(
        self, host: WatchedHost, hook: HookEvent, shell: platform.Process, call_file: str = ""
    ) -> None:
        super().__init__(host, hook.session_id, shell, ProjectContext(hook.cwd))
        self.call = host.watched_call(hook, self.context.settings)
        self.call_file = call_file
        self.message: str | None = None

    def _call(self) -> RunningCall | None:
        try:
            is_ours = not self.call_file or read_text(self.call_file).split()[:1] == [call_owner()]
        except OSError:
            return None
        return self.call if is_ours else None

    def _stop(self, call: RunningCall) -> None:
        self.message = str(call.limit.expired())
        if self.call_file:
            with suppress(OSError):
                write_atomically(self.call_file, f"{call_owner()}\n{self.message}\n", sync=False)
        super()._stop(call)


def _age_of(process: platform.Process | None) -> float:
    ours = platform.process(os.getpid())
    return ours.started - process.started + time.process_time() if process and ours else 0.0
