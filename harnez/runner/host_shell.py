"""Stop a command that runs in a host's shell, and so is not harnez's child.

hooks/claude-code/start.sh sets a trap in that shell. One that is watched from outside has none.
"""

import os
import signal
import stat
import time
from contextlib import suppress

from harnez.core import platform
from harnez.core.platform import Process, send_signal
from harnez.runner.limits import GRACE_SECONDS
from harnez.runner.process_tree import ProcessTree, kill, stop, wait_until_gone
from harnez.shell.programs import program_named

_COMMAND_LINE = ["harnez", "-p"]
"""That of hooks/watchdog.sh."""
_STDERR = 3
"""The command's stderr, if that is a file."""


def tree_of(shell: Process, mark: tuple[str, str] | None) -> ProcessTree:
    """Return the processes that are known to be a call's: what is in doubt is left running.

    They are the shell's descendants, and the orphans that are still in its session, write to the
    call's own file of output, or have `mark`, a variable and a value that only this call was given.
    """
    try:
        output = os.fstat(_STDERR)
    except OSError:
        output = None

    def is_ours(process: Process, everyone: list[Process]) -> bool:
        if process.session == shell.session == shell.id:
            return True
        if output and stat.S_ISREG(output.st_mode) and platform.writes_to(process, output):
            return True
        if not _is_orphan(process, shell, everyone):
            return False
        # A provider may repeat a call's id. What an earlier call left has an older neighbour.
        is_new = all(p.started >= shell.started for p in everyone if p.session == process.session)
        is_marked = mark and is_new and platform.environment(process.id).get(mark[0]) == mark[1]
        return process.group == shell.group or bool(is_marked)

    return ProcessTree(shell, lambda p, everyone: is_ours(p, everyone) and not _is_watchdog(p.id))


def stop_shell(tree: ProcessTree, message: str, *, has_trap: bool, not_before: float = 0) -> None:
    """End the shell's command with all that it started. With our trap the shell exits with 124.

    The shell itself is held until `not_before`, on the monotonic clock.
    """
    shell = tree.root
    is_ready = not has_trap or platform.handles(shell, signal.SIGVTALRM) is not False
    is_shell = is_ready and program_named(platform.program_name(shell.id)).kind == "shell"
    # Held, the shell can neither start its next step nor exit. Its exit would end a sandbox, and
    # any clean-up in it.
    send_signal(shell.pid, signal.SIGSTOP)
    try:
        if is_shell:
            stop(lambda: [process for process in tree.running() if process.key != shell.key])
        say(shell, message, has_trap=has_trap)
        time.sleep(max(not_before - time.monotonic(), 0))
        if is_shell:
            send_signal(shell.pid, signal.SIGVTALRM if has_trap else signal.SIGTERM)
        else:  # It has replaced itself with `exec`.
            stop(tree.running)
    finally:
        send_signal(shell.pid, signal.SIGCONT)
    if not wait_until_gone(tree.running, GRACE_SECONDS):
        kill(tree.running)


def stop_marked(name: str, value: str) -> None:
    """End each process that has this variable, which only one call has handed out."""

    def running() -> list[Process]:
        everyone = platform.processes()
        return [
            p for p in everyone if p.is_running and platform.environment(p.id).get(name) == value
        ]

    stop(running)


def say(shell: Process, message: str, *, has_trap: bool) -> None:
    """Write a line to the command's stderr. Only a shell with our trap has handed that over."""
    line = f"{message}\n".encode(errors="replace")
    if has_trap:
        with suppress(OSError):
            os.write(_STDERR, line)
            return
    if (stderr := platform.open_stderr_of(shell)) is not None:
        with suppress(OSError), open(stderr, "wb", buffering=0) as file:
            file.write(line)


def _is_watchdog(pid: int) -> bool:
    """Tell whether a process is a watchdog. Two installs each start one, and both must live."""
    words = platform.command_line(pid)
    return words == _COMMAND_LINE or " ".join(words).endswith("/harnez/entry.py _limit")


def _is_orphan(process: Process, shell: Process, everyone: list[Process]) -> bool:
    """Tell whether a process has lost its parent, which shows in who has adopted it."""
    parent = next((other for other in everyone if other.id == process.parent), None)
    if parent is None or parent.pid == 1:
        return True
    if parent.id == shell.parent == shell.session:  # The first process of the shell's sandbox.
        return True
    # The watchdog's bash is an orphan itself, so its parent is one that adopts them.
    ours = next((other for other in everyone if other.pid == os.getppid()), None)
    return ours is not None and parent.id == ours.parent
