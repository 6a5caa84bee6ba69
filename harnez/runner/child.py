"""Run one command as if harnez were not there, but for its time limit.

The child gets this process's own streams and stays in its process group, so terminals, job
control and group-wide signals treat it as they would without a wrapper.
"""

from __future__ import annotations

import os
import time

from harnez.core import platform
from harnez.core.platform import send_signal
from harnez.runner.limits import TIMED_OUT, Limit

TYPE_CHECKING = False
if TYPE_CHECKING:
    import signal
    from typing import NoReturn

    from harnez.calls.event import Status
else:
    import _signal as signal  # The public module imports enum, and so doubles the start-up time.


_CANCELLING = (signal.SIGTERM, signal.SIGINT, signal.SIGHUP, signal.SIGQUIT)
_PASSED_ON = (*_CANCELLING, signal.SIGUSR1, signal.SIGUSR2)
_STOPPING = (signal.SIGTSTP, signal.SIGTTIN, signal.SIGTTOU)
_ENOENT, _ENOEXEC = 2, 8


class Result:
    def __init__(self, exit_code: int, status: Status, error: str | None = None) -> None:
        self.exit_code = exit_code
        self.status = status
        self.error = error
        self.killed_by: int | None = None
        self.is_still_running = False
        """The limit was reached, but some of its processes could not be stopped."""
        self.seconds = 0.0
        """How long it ran, without the time for which it was suspended."""


class SignalSentinel:
    """Tells a signal to the whole process group from one to harnez alone.

    Ctrl-C and killpg reach the child by themselves, and it must not get them a second time. No
    system call says how a signal was addressed, but one to the group also kills an idle sentinel.
    """

    def __init__(self) -> None:
        self.pid = 0
        self._start()

    def _start(self) -> None:
        pipe, self._pipe_in = os.pipe()  # It reads this pipe, so it never outlives harnez.
        streams = [
            (os.POSIX_SPAWN_DUP2, pipe, 0),
            (os.POSIX_SPAWN_OPEN, 1, os.devnull, os.O_WRONLY, 0),
            (os.POSIX_SPAWN_DUP2, 1, 2),
        ]
        program = "/bin/cat" if os.path.exists("/bin/cat") else "cat"
        try:
            # QUIT would make it dump core.
            self.pid = os.posix_spawnp(
                program, ["cat"], {}, file_actions=streams, setsigmask=[signal.SIGQUIT]
            )
        except OSError:
            self.pid = 0
        os.close(pipe)

    def also_got(self, number: int) -> bool:
        """Tell whether a signal that harnez just got went to the whole group."""
        if number == signal.SIGQUIT:
            return _is_in_foreground()
        time.sleep(0.02)  # A host that signals a whole tree does so one process at a time.
        # A process keeps the first fatal signal that it got, so a KILL now shows an earlier one.
        ended_by = self.dismiss()
        self._start()
        return ended_by == number

    def dismiss(self) -> int | None:
        """End the sentinel, and return the signal that it died of."""
        pid, self.pid = self.pid, 0
        if not pid:
            return None
        send_signal(pid, signal.SIGKILL)
        os.close(self._pipe_in)  # Where a sandbox forbids signals, this ends it.
        return os.WTERMSIG(os.waitpid(pid, 0)[1])


class Runner:
    """Runs the command.

    It holds signals from its creation on, so that none falls between the record and the child.
    """

    def __init__(self) -> None:
        # What the caller ignores, as under nohup, stays ignored and is not passed on.
        self._passed_on = [n for n in _PASSED_ON if signal.getsignal(n) != signal.SIG_IGN]
        stopping = [n for n in _STOPPING if signal.getsignal(n) != signal.SIG_IGN]
        self._awaited = {*self._passed_on, *stopping, signal.SIGCHLD, signal.SIGALRM}
        self._suspended_s = 0.0
        self._caller_mask = signal.pthread_sigmask(signal.SIG_BLOCK, self._awaited)
        # Without a handler, macOS discards a blocked SIGCHLD. Python ignores the other two, which
        # the child would inherit; a handler shields harnez as well, and ends at the exec.
        for number in (signal.SIGCHLD, signal.SIGPIPE, signal.SIGXFSZ):
            signal.signal(number, lambda *_: None)
        if signal.SIGINT in self._passed_on:
            signal.signal(signal.SIGINT, signal.SIG_DFL)

    def run(self, argv: list[str], env: dict[str, str], limit: Limit, command: str) -> Result:
        """Run `argv`, whose text is `command`, until it ends or reaches the limit."""
        began, seconds = time.monotonic(), limit.own_seconds
        if seconds:
            platform.adopt_orphans()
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
        result = self._wait(child, sentinel, limit, command)
        sentinel.dismiss()
        result.error = result.error or error or None
        result.seconds = time.monotonic() - began - self._suspended_s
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

    def _wait(self, child: int, sentinel: SignalSentinel, limit: Limit, command: str) -> Result:
        """Pass signals on to the child until it ends, or until the limit ends it."""
        cancelled = False
        while True:
            number, sender = platform.next_signal(self._awaited)
            if number in self._passed_on:
                # A command that cleans up with `kill 0` was not stopped by anyone.
                cancelled |= number in _CANCELLING and sender != child
                if not sentinel.also_got(number):
                    send_signal(child, number)
            elif number in _STOPPING:
                # A terminal signals the whole group, and the child may need time to tidy it.
                if number == signal.SIGTSTP and not _is_in_foreground():
                    send_signal(child, number)
            elif (status := _reap(child, sentinel)) is not None:
                if not os.WIFSTOPPED(status):
                    break
                if _foreground_group() is not None:
                    self._suspend(os.WSTOPSIG(status))
                if number == signal.SIGALRM:  # It has yet to be dealt with.
                    os.kill(os.getpid(), number)
            elif number == signal.SIGALRM:
                if not limit.own_seconds or signal.getitimer(signal.ITIMER_REAL)[0]:
                    send_signal(child, number)  # Someone else's alarm.
                    continue
                from harnez.runner.process_tree import stop_child

                sentinel.dismiss()
                is_gone, port = stop_child(child, command)
                result = Result(TIMED_OUT, "timeout", limit.expired(port))
                result.is_still_running = not is_gone
                _reap(child, sentinel)
                return result
        code = os.waitstatus_to_exitcode(status)
        cancelled |= not signal.sigpending().isdisjoint(_CANCELLING)
        ending: Status = "ok" if code == 0 else "failed"
        result = Result(code if code >= 0 else 128 - code, "cancelled" if cancelled else ending)
        result.killed_by = -code if code < 0 else None
        return result

    def _suspend(self, number: int) -> None:
        """Stop as the child did, so that the shell takes the terminal back. The limit waits."""
        left, _ = signal.setitimer(signal.ITIMER_REAL, 0)
        began = time.monotonic()
        # Unlike STOP, TSTP is dropped where no shell could resume this process.
        number = signal.SIGTSTP if number == signal.SIGSTOP else number
        os.kill(os.getpid(), number)
        signal.pthread_sigmask(signal.SIG_UNBLOCK, {number})
        signal.pthread_sigmask(signal.SIG_BLOCK, self._awaited)
        self._suspended_s += time.monotonic() - began
        signal.setitimer(signal.ITIMER_REAL, left)


def pass_on_interrupt(result: Result) -> None:
    """Die of Ctrl-C if the command did. Only then does a shell leave its loop.

    It reports 130 either way.
    """
    if result.killed_by == signal.SIGINT and os.getsid(0) != os.getpid() and _is_in_foreground():
        signal.signal(signal.SIGINT, signal.SIG_DFL)
        signal.pthread_sigmask(signal.SIG_UNBLOCK, {signal.SIGINT})
        os.kill(os.getpid(), signal.SIGINT)


def _foreground_group() -> int | None:
    """Return the process group that has the terminal, or None without a terminal."""
    try:
        with open("/dev/tty", "rb", buffering=0) as terminal:
            return os.tcgetpgrp(terminal.fileno())
    except OSError:
        return None


def _is_in_foreground() -> bool:
    return _foreground_group() == os.getpgrp()


def _reap(child: int, sentinel: SignalSentinel) -> int | None:
    """Collect all that has ended, adopted orphans too. Returns the child's status if it changed."""
    found = None
    try:
        while (change := os.waitpid(-1, os.WNOHANG | os.WUNTRACED))[0]:
            pid, status = change
            if pid == child:
                found = status
            elif pid == sentinel.pid and not os.WIFSTOPPED(status):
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
    """Replace this process with the program, or return the error that prevented it."""
    try:
        os.execve(path, [argv[0] or "-", *argv[1:]], env)
    except OSError as error:
        if error.errno == _ENOEXEC:  # A script without a #! line.
            os.execve("/bin/sh", ["sh", path, *argv[1:]], env)
        return error
