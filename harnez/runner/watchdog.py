"""Enforce a limit on a command that runs in someone else's shell.

hooks/shell/start.sh sets a trap in that shell. One that is watched from outside has none.
"""

from __future__ import annotations

import os
import signal
from contextlib import suppress

from harnez.core import platform
from harnez.core.platform import Process, send_signal
from harnez.runner.limits import GRACE_SECONDS
from harnez.runner.process_tree import ProcessTree, kill, stop, wait_until_gone
from harnez.shell.programs import program_named

SCRIPT_VARIABLE = "HARNEZ_SCRIPT"
"""Holds the shell's script, or else a hook's payload, in the watchdog's processes alone."""
_STDERR = 3
"""The command's stderr, if that is a file."""


def stop_shell(
    shell: Process, message: str, mark: tuple[str, str] | None, *, has_trap: bool
) -> None:
    """End the shell's command with all that it started. With our trap the shell exits with 124.

    `mark` is a variable and its value. A process that has it, and has left the shell's session,
    is taken for the command's; pass None when other commands with that mark may be running.
    """

    def is_ours(process: Process, everyone: list[Process]) -> bool:
        return _is_orphan_of(shell, process, everyone, mark) and not _is_watchdog(process)

    tree = ProcessTree(shell, is_ours)
    is_ready = not has_trap or platform.handles(shell, signal.SIGVTALRM) is not False
    if not (_is_still_the_shell(shell) and is_ready):  # It has replaced itself with `exec`.
        say(shell, message, has_trap=has_trap)
        stop(tree.running)
        return
    # Held, the shell can neither start its next step nor exit. Its exit would end a sandbox, and
    # any clean-up in it.
    send_signal(shell.pid, signal.SIGSTOP)
    try:
        stop(lambda: [process for process in tree.running() if process.key != shell.key])
        say(shell, message, has_trap=has_trap)
    finally:
        send_signal(shell.pid, signal.SIGVTALRM if has_trap else signal.SIGTERM)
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


def _is_still_the_shell(process: Process) -> bool:
    words = platform.command_line(process.id) or [""]
    is_shell = program_named(os.path.basename(words[0]).lstrip("-")).kind == "shell"
    return is_shell and not {"-c", "-lc"}.isdisjoint(words)


def _is_watchdog(process: Process) -> bool:
    return process.pid == os.getppid() or SCRIPT_VARIABLE in platform.environment(process.id)


def _is_orphan_of(
    shell: Process, process: Process, everyone: list[Process], mark: tuple[str, str] | None
) -> bool:
    if process.session == shell.session and shell.session == shell.id:
        return True
    parent = next((other for other in everyone if other.id == process.parent), None)
    if parent and not (_adopts_orphans(parent, everyone) or _is_sandbox_of(shell, parent)):
        return False
    if process.group == shell.group:
        return True
    # It has left with setsid. What an earlier call left running has an older process beside it.
    is_new = all(p.started >= shell.started for p in everyone if p.session == process.session)
    return bool(mark and is_new and platform.environment(process.id).get(mark[0]) == mark[1])


def _is_sandbox_of(shell: Process, process: Process) -> bool:
    """A sandbox's first process leads the shell's session, and adopts its orphans."""
    return process.id == shell.parent == shell.session


def _adopts_orphans(parent: Process, everyone: list[Process]) -> bool:
    """This process's own parent, the watchdog's sh, is an orphan too, and shows who does."""
    ours = next((p for p in everyone if p.pid == os.getppid()), None)
    return parent.pid == 1 or (ours is not None and parent.id == ours.parent)
