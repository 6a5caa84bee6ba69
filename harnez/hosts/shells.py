"""Find a call's shell among a client's children. It may have replaced itself with its last step.

macOS shows no environment for Apple's own programs, the shells among them. So a variable counts
where it can be read, and otherwise the arguments must fit the command.
"""

from __future__ import annotations

import os

from harnez.core import platform
from harnez.core.platform import Process
from harnez.hosts.markers import split_markers
from harnez.shell.parse import parse
from harnez.shell.words import peel


def marked_shell(
    command: str, mark: tuple[str, str], children: list[Process], asked: float
) -> Process | None:
    """Return the child that has a call's variable. `asked` is when that call's hook ran."""
    name, value = mark
    shown = [(child, environment_of(child)) for child in children]
    if marked := [child for child, variables in shown if variables.get(name) == value]:
        return marked[0]
    unknown = [child for child, variables in shown if not variables and child.started >= asked]
    return one_that_runs(command, unknown)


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
    """A script has its interpreter in front, and a program may have made one word of them all."""
    steps, running = parse(command).commands, " ".join(platform.command_line(shell.id)).strip()
    if not steps or not steps[-1].words or None in steps[-1].words:
        return False
    name, arguments = peel(steps[-1].words)[-1]
    return running.endswith(" ".join([name, *filter(None, arguments)]))


def _has_program(shell: Process, command: str) -> bool:
    """bash leaves the program that it replaces itself with in `_`."""
    steps, program = parse(command).commands, platform.environment(shell.id).get("_", "")
    first = steps[-1].words[0] if steps and steps[-1].words else None
    return os.path.basename(program) == os.path.basename(first or "/") != ""
