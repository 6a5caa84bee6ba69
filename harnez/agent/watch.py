"""The watchdog's decision about a command that has run for a while: wait, leave it, or stop it.

hooks/shell/watchdog.sh runs this as `_watch HOST SESSION PID [BEGAN]`. It prints `SECONDS BEGAN`
to be asked again after that long, and nothing when it is done. Each time it decides anew, since
the person may have moved the command to the background, or raised the limit.
"""

from __future__ import annotations

import os
import time

from harnez.core import platform
from harnez.core.durations import now
from harnez.core.environment import is_disabled
from harnez.core.log import log_error
from harnez.hosts import adapter, shell_variable
from harnez.journal import writer
from harnez.journal.calls import SHELL_TOOL, call_event
from harnez.journal.context import ProjectContext
from harnez.journal.sessions import Session
from harnez.runner import watchdog
from harnez.runner.execute import inherited_marker_warning
from harnez.runner.limits import TIMED_OUT

TYPE_CHECKING = False
if TYPE_CHECKING:
    from harnez.hosts.base import RunningCall
    from harnez.journal.event import Observation

_MAX_OWN_WAIT_SECONDS = 3.0
_TRANSCRIPT_TIMEOUT = 1.0
_SLEEP_DRIFT = 0.02


def main(arguments: list[str]) -> int:
    host_id, session_id, pid, *began = arguments
    shell = platform.process(int(pid))
    if is_disabled() or shell is None:
        return 0
    watch = _Watch(host_id, session_id, shell)
    if seconds := watch.run(float(began[0]) if began else None):
        os.write(1, f"{seconds} {watch.began}\n".encode())
    return 0


class _Watch:
    def __init__(self, host_id: str, session_id: str, shell: platform.Process) -> None:
        self.host = adapter(host_id)
        self.session = Session(host_id, session_id, os.environ.get("HARNEZ_SESSION"))
        self.shell = shell
        self.context = ProjectContext()
        self.began = 0.0
        """On the monotonic clock, which stands still while the machine sleeps."""

    def run(self, began: float | None) -> int:
        """Returns the seconds after which to ask again, or 0."""
        self.began = began or time.monotonic() - _age_of_watchdog()
        call = self._call()
        # A host writes its transcript a moment late.
        while not call and time.monotonic() < self.began + _TRANSCRIPT_TIMEOUT:
            time.sleep(0.1)
            call = self._call()
        if call and began is None:
            if warning := inherited_marker_warning():
                watchdog.say(self.shell, str(warning))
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

    def _call(self) -> RunningCall | None:
        script, session_id = os.environ.get(watchdog.SCRIPT_VARIABLE, ""), self.session.own or ""
        return self.host.running_call(
            script, self.shell.id, session_id, self._started_at(), self.context
        )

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
        mark = (shell_variable(self.host.id), self.session.own or "")
        watchdog.stop_shell(self.shell, message, mark if call.is_alone else None)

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


def _age_of_watchdog() -> float:
    """Its sh started just before the command, and after the shell had read its start-up files."""
    sh, ours = platform.process(os.getppid()), platform.process(os.getpid())
    return ours.started - sh.started + time.process_time() if sh and ours else 0.0
