"""Find all that a command started, and stop it so that its own clean-up can run."""

import os
import signal
import time
from collections.abc import Callable

from harnez.core import platform
from harnez.core.platform import Process, send_signal
from harnez.runner.limits import GRACE_SECONDS
from harnez.shell.programs import program_named

_KILL_TIMEOUT = 2.0
_FILTERS = {"cat", "head", "tail", "grep", "egrep", "fgrep", "cut", "tr", "nl", "tac", "wc", "jq"}
"""These can only print. Another program, even `sort -o`, could act on input that was cut short."""
_FILTER_TIMEOUT = 1.0
_POLL_SECONDS = 0.02
_MAX_HOLD_ROUNDS = 5


class ProcessTree:
    """A process, its descendants, and the orphans that `is_ours` claims for it.

    An orphan is offered only if it is younger than `root`. A member stays one when its parent ends.
    """

    def __init__(self, root: Process, is_ours: Callable[[Process, list[Process]], bool]) -> None:
        self.root = root
        self._is_ours = is_ours
        self._members = {root.key}

    def running(self) -> list[Process]:
        everyone = platform.processes(since_pid=self.root.pid)
        children: dict[int, list[Process]] = {}
        for process in everyone:
            children.setdefault(process.parent, []).append(process)
        found = [p for p in everyone if p.key in self._members or self._claims(p, everyone)]
        for process in found:
            found += children.pop(process.id, [])
        self._members.update(process.key for process in found)
        return [process for process in {p.key: p for p in found}.values() if process.is_running]

    def _claims(self, process: Process, everyone: list[Process]) -> bool:
        is_younger = (process.started, process.id) > (self.root.started, self.root.id)
        return (
            is_younger
            and process.pid != os.getpid()
            and self._is_ours(process, everyone)
            and platform.shares_our_numbers(process)
        )


def stop(running: Callable[[], list[Process]]) -> bool:
    """End the processes, and return whether all are gone.

    A filter such as `tail` prints only at the end of its input, so it gets a moment after the rest.
    """
    filters = {process.key for process in running() if _is_filter(process)}
    if filters:
        _end(lambda: [process for process in running() if process.key not in filters])
        wait_until_gone(running, _FILTER_TIMEOUT)
    return _end(running)


def _is_filter(process: Process) -> bool:
    return platform.program_name(process.id) in _FILTERS and platform.may_read_a_pipe(process)


def served_port(command: str, processes: list[Process]) -> int | None:
    """Return the port of a command that is a server. A running test or build may listen too."""
    ports = [port for process in processes for port in platform.listening_ports(process.id)]
    if not ports:
        return None
    from harnez.shell.steps import steps_of

    checks = [step.task.split() for step in steps_of(command).all if step.check]
    # A shell has the whole command among its arguments, whichever step it has reached.
    lines = [platform.command_line(process.id) for process in processes]
    running = [" ".join(words) for words in lines if {"-c", "-lc"}.isdisjoint(words)]
    is_checking = any(all(w in line for w in task) for task in checks for line in running)
    return None if is_checking else min(ports)


def _end(running: Callable[[], list[Process]]) -> bool:
    """Ask the processes to end, and kill what outlives the grace.

    What they start meanwhile is their clean-up, and is not asked.
    """
    # Held until each has its signal, none can take the end of another as the cue for its next step.
    asked = _hold(running)
    signals = {process.key: _polite_signal(process) for process in asked}
    reached = [send_signal(process.pid, signals[process.key] or signal.SIGINT) for process in asked]
    if asked and not any(reached):
        return not running()  # A sandbox may forbid signals, and then waiting would not help.
    for process in reversed(asked):
        send_signal(process.pid, signal.SIGCONT)
    if wait_until_gone(running, GRACE_SECONDS / 2):
        return True
    for process in running():
        # Nothing told how it takes INT, and it may be ignoring it.
        if process.key in signals and signals[process.key] is None:
            send_signal(process.pid, signal.SIGTERM)
    return wait_until_gone(running, GRACE_SECONDS / 2) or kill(running)


def _hold(running: Callable[[], list[Process]]) -> list[Process]:
    """Suspend the processes, and return them. It takes rounds, since they may be forking."""
    held: list[Process] = []
    for _ in range(_MAX_HOLD_ROUNDS):
        known = {process.key for process in held}
        if not (new := [process for process in running() if process.key not in known]):
            break
        for process in sorted(new, key=lambda process: (process.started, process.id)):
            send_signal(process.pid, signal.SIGSTOP)
            held.append(process)
    return held


def _polite_signal(process: Process) -> int | None:
    """Return INT for a process that is ready only for that, else TERM; None if that is unknown.

    Many programs clean up on Ctrl-C and not on TERM: pre-commit then puts back the edits that it
    had set aside. A shell is different. It runs its TERM trap, and after INT it may go on.
    """
    program = os.path.basename((platform.command_line(process.id) or [""])[0]).lstrip("-")
    if program_named(program).kind == "shell":
        return signal.SIGTERM
    handles_term = platform.handles(process, signal.SIGTERM)
    if handles_term is None:
        return None
    handles_only_int = not handles_term and platform.handles(process, signal.SIGINT)
    return signal.SIGINT if handles_only_int else signal.SIGTERM


def wait_until_gone(running: Callable[[], object], seconds: float) -> bool:
    """Wait while `running` finds anything. Return False if `seconds` pass first."""
    deadline = time.monotonic() + seconds
    while running():
        is_late = time.monotonic() > deadline
        time.sleep(_POLL_SECONDS)
        if is_late:
            return not running()  # This process may have been kept waiting since its last look.
    return True


def kill(running: Callable[[], list[Process]]) -> bool:
    """Kill processes until none is left, and tell whether that happened in time.

    It takes rounds, since they may be forking, and a timeout, since some cannot be killed.
    """
    return wait_until_gone(
        lambda: [send_signal(process.pid, signal.SIGKILL) for process in running()], _KILL_TIMEOUT
    )


def stop_child(pid: int, command: str) -> tuple[bool, int | None]:
    """Stop this process's child with its tree. Return whether all is gone, and the served port."""
    root, us = platform.process(pid), platform.process(os.getpid())
    if root is None or us is None:
        return _stop_unseen(pid), None

    def is_ours(process: Process, everyone: list[Process]) -> bool:
        # Where this process cannot adopt orphans, they are known only by its process group.
        in_our_group = us.group == us.id == process.group
        return process.parent == us.id or (process.parent == 1 and in_our_group)

    tree = ProcessTree(root, is_ours)
    port = served_port(command, tree.running())
    return stop(tree.running), port


def _stop_unseen(pid: int) -> bool:
    """Stop only the child itself, in a sandbox that hides every process."""
    for number in (signal.SIGTERM, signal.SIGKILL):
        if not send_signal(pid, number):
            return False
        if wait_until_gone(lambda: not os.waitpid(pid, os.WNOHANG)[0], GRACE_SECONDS):
            return True
    return False
