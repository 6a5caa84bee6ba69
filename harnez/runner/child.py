"""Run one command as if harnez were not there, but for its time limit.

The child gets this process's own streams and stays in its process group, so terminals, job
control and group-wide signals treat it as they would without a wrapper.
"""

from __future__ import annotations

import os
import sys

from harnez.runner.limits import GRACE_SECONDS, TIMED_OUT
from harnez.runner.signal_sentinel import SignalSentinel, send_signal

TYPE_CHECKING = False
if TYPE_CHECKING:
    import signal
    from typing import NoReturn

    from harnez.journal.event import Status
else:
    import _signal as signal  # The public module imports enum, and so doubles the start-up time.

_CANCELLING = (signal.SIGTERM, signal.SIGINT, signal.SIGHUP, signal.SIGQUIT)
_PASSED_ON = (*_CANCELLING, signal.SIGUSR1, signal.SIGUSR2)
_ENOENT, _ENOEXEC = 2, 8
_PR_SET_CHILD_SUBREAPER = 36


class Result:
    __slots__ = ("error", "exit_code", "killed_by", "status")

    def __init__(self, exit_code: int, status: Status, error: str | None = None) -> None:
        self.exit_code = exit_code
        self.status = status
        self.error = error
        self.killed_by: int | None = None


class Runner:
    """Holds signals from its creation on, so that none falls between the record and the child."""

    def __init__(self) -> None:
        # What the caller ignores, as under nohup, stays ignored and is not passed on.
        self._passed_on = [n for n in _PASSED_ON if signal.getsignal(n) != signal.SIG_IGN]
        self._awaited = {*self._passed_on, signal.SIGCHLD, signal.SIGALRM}
        self._caller_mask = signal.pthread_sigmask(signal.SIG_BLOCK, self._awaited)
        # Without a handler, macOS discards a blocked SIGCHLD. Python ignores the other two, which
        # the child would inherit; a handler shields harnez as well, and ends at the exec.
        for number in (signal.SIGCHLD, signal.SIGPIPE, signal.SIGXFSZ):
            signal.signal(number, lambda *_: None)
        if signal.SIGINT in self._passed_on:
            signal.signal(signal.SIGINT, signal.SIG_DFL)

    def run(self, argv: list[str], env: dict[str, str], seconds: float | None) -> Result:
        if seconds:
            _adopt_orphans()
        path = _find(argv[0], env)  # Every step that the forked child takes copies memory.
        try:
            sentinel = SignalSentinel()
            errors, errors_in = os.pipe()
            child = os.fork()
        except OSError:  # No pipe or process is to be had, so the command takes this one.
            self.become(argv, env)
        if not child:
            self.become(argv, env, path, errors_in)
        os.close(errors_in)
        if seconds:
            signal.setitimer(signal.ITIMER_REAL, max(seconds, 0.001))
        error = os.read(errors, 4096).decode(errors="replace")
        result = self._wait(child, sentinel, limited=bool(seconds))
        sentinel.dismiss()
        result.error = error or None
        return result

    def become(
        self,
        argv: list[str],
        env: dict[str, str],
        path: str | None = None,
        errors: int | None = None,
    ) -> NoReturn:
        """Replace this process with the command, or exit 126 or 127 as a shell would."""
        code = 126
        try:
            signal.pthread_sigmask(signal.SIG_SETMASK, self._caller_mask)
            error = _execute(path or _find(argv[0], env), argv, env)
            code = 127 if error.errno == _ENOENT else 126
            reason = error.strerror if code == 126 or "/" in argv[0] else "command not found"
            message = os.fsencode(f"{argv[0][:1000]}: {reason}")
            if errors is not None:
                os.write(errors, message)
            os.write(2, b"harnez: " + message + b"\n")
        finally:
            os._exit(code)

    def _wait(self, child: int, sentinel: SignalSentinel, limited: bool) -> Result:
        cancelled = False
        while True:
            number, sender = _next_signal(self._awaited)
            if number in self._passed_on:
                # A command that cleans up with `kill 0` was not stopped by anyone.
                cancelled |= number in _CANCELLING and sender != child
                if not sentinel.also_got(number):
                    send_signal(child, number)
            elif (status := _reap(child, sentinel)) is not None:
                break
            elif number == signal.SIGALRM:
                if not limited or signal.getitimer(signal.ITIMER_REAL)[0]:
                    send_signal(child, number)  # Someone else's alarm.
                    continue
                from harnez.runner.process_tree import stop_tree

                sentinel.dismiss()
                stop_tree(child, GRACE_SECONDS)
                _reap(child, sentinel)
                return Result(TIMED_OUT, "timeout")
        code = os.waitstatus_to_exitcode(status)
        cancelled |= not signal.sigpending().isdisjoint(_CANCELLING)
        verdict: Status = "ok" if code == 0 else "failed"
        result = Result(code if code >= 0 else 128 - code, "cancelled" if cancelled else verdict)
        result.killed_by = -code if code < 0 else None
        return result


def _next_signal(awaited: set[signal.Signals]) -> tuple[int, int | None]:
    """Wait for a signal, and return it with its sender where the system tells that."""
    if sys.platform == "darwin":
        return signal.sigwait(awaited), None
    info = signal.sigwaitinfo(awaited)
    return info.si_signo, info.si_pid


def die_of(number: int) -> None:
    """End this process by the signal that ended the command, leaving no core of its own."""
    import resource

    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    if number != signal.SIGKILL:
        signal.signal(number, signal.SIG_DFL)
    signal.pthread_sigmask(signal.SIG_UNBLOCK, {number})
    os.kill(os.getpid(), number)


def _reap(child: int, sentinel: SignalSentinel) -> int | None:
    """Collect all that has ended, adopted orphans too; return the child's status if it has."""
    found = None
    try:
        while (ended := os.waitpid(-1, os.WNOHANG))[0]:
            if ended[0] == child:
                found = ended[1]
            elif ended[0] == sentinel.pid:
                sentinel.pid = 0
    except ChildProcessError:
        pass
    return found


def _find(name: str, env: dict[str, str]) -> str:
    """Search PATH as a shell does. Without a match, the result is a path that cannot exist."""
    if "/" in name:
        return name
    folders = env.get("PATH", "/usr/local/bin:/usr/bin:/bin").split(":")
    not_executable = ""
    for path in (f"{folder or '.'}/{name}" for folder in folders):
        if os.path.isfile(path):
            if os.access(path, os.X_OK):
                return path
            not_executable = not_executable or path
    return not_executable


def _execute(path: str, argv: list[str], env: dict[str, str]) -> OSError:
    """Returns only on failure."""
    try:
        os.execve(path, [argv[0] or "-", *argv[1:]], env)
    except OSError as error:
        if error.errno == _ENOEXEC:  # A script without a #! line.
            os.execve("/bin/sh", ["sh", path, *argv[1:]], env)
        return error


def _adopt_orphans() -> None:
    """Become the parent of the command's orphans, so that a timeout finds `(setsid x &)`."""
    if sys.platform != "linux":
        return
    try:
        import _ctypes  # The ctypes package takes four times as long to load.

        class Function(_ctypes.CFuncPtr):
            _flags_ = _ctypes.FUNCFLAG_CDECL

        prctl = _ctypes.dlsym(_ctypes.dlopen(None), "prctl")  # type: ignore[arg-type]
        Function(prctl)(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    except (ImportError, OSError):
        pass
