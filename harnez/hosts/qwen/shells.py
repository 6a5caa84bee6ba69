"""Find a call's shell. Nothing names its call, and bash often replaces itself with the last step.

But Qwen Code runs the hook after its permission check, just before it starts the command.
"""

from __future__ import annotations

import os

from harnez.core import platform
from harnez.core.platform import Process
from harnez.hosts.base import HookEvent
from harnez.hosts.qwen import SHELL_VARIABLE, transcript
from harnez.hosts.reading import last_lines
from harnez.hosts.watched import inside_sandbox
from harnez.shell.parse import parse
from harnez.shell.wrappers import peel

_MAX_START_SECONDS = 10
"""Other hooks may hold a command up."""


def find_shell(hook: HookEvent, children: list[Process], asked: float) -> Process | None:
    command = (hook.command or "").strip()
    started = [
        shell
        for child in children
        if 0 <= child.started - asked < _MAX_START_SECONDS
        and _is_from_the_same_agent(child, hook)
        and (shell := inside_sandbox(child, ("bwrap",)))
    ]
    if not started or _is_answered(hook):
        return None
    # Commands that only read are run side by side, so there may be several.
    for fits in (_has_script, _has_arguments, _has_program):
        if found := [shell for shell in started if fits(shell, command)]:
            return found[0] if len(found) == 1 else None
    return None


def _is_from_the_same_agent(process: Process, hook: HookEvent) -> bool:
    variables = platform.environment(process.id)
    return (
        process.session == process.id
        and variables.get(SHELL_VARIABLE) == hook.session_id
        and variables.get("QWEN_CODE_AGENT_ID", "") == hook.payload.get("agent_id", "")
    )


def _is_answered(hook: HookEvent) -> bool:
    """If another hook blocks a call, no hook follows it."""
    result = f'"functionResponse":{{"id":"{hook.payload.get("tool_call_id")}"'
    paths = [hook.transcript, *transcript.files_beside(hook.transcript or "")]
    return any(line for path in paths for line in last_lines(path, result, limit=1))


def _has_script(shell: Process, command: str) -> bool:
    return platform.command_line(shell.id)[-2:] == ["-c", command]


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
