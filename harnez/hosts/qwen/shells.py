"""Find a call's shell. Nothing names its call, and bash often replaces itself with the last step.

But Qwen Code runs the hook after its permission check, just before it starts the command.
"""

from __future__ import annotations

from harnez.core.platform import Process
from harnez.hosts.base import HookEvent
from harnez.hosts.qwen import SHELL_VARIABLE, transcript
from harnez.hosts.reading import last_lines
from harnez.hosts.shells import environment_of, inside_sandbox, one_that_runs

_MAX_START_SECONDS = 10
"""Other hooks may hold a command up."""


def find_shell(hook: HookEvent, children: list[Process], asked: float) -> Process | None:
    started = [
        shell
        for child in children
        if 0 <= child.started - asked < _MAX_START_SECONDS
        and _may_be_from_the_same_agent(child, hook)
        and (shell := inside_sandbox(child, ("bwrap",)))
    ]
    if not started or _is_answered(hook):
        return None
    # Commands that only read are run side by side, so there may be several.
    return one_that_runs(hook.command or "", started)


def _may_be_from_the_same_agent(process: Process, hook: HookEvent) -> bool:
    variables = environment_of(process)
    is_same = variables.get(SHELL_VARIABLE) == hook.session_id
    is_same &= variables.get("QWEN_CODE_AGENT_ID", "") == hook.payload.get("agent_id", "")
    return process.session == process.id and (is_same or not variables)


def _is_answered(hook: HookEvent) -> bool:
    """If another hook blocks a call, no hook follows it."""
    result = f'"functionResponse":{{"id":"{hook.payload.get("tool_call_id")}"'
    paths = [hook.transcript, *transcript.files_beside(hook.transcript or "")]
    return any(line for path in paths for line in last_lines(path, result, limit=1))
