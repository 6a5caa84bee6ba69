"""Describe how a command runs a program: with what, where, and after what."""

import os
import re
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import dropwhile

from harnez.shell.parse import is_assignment
from harnez.shell.steps import Step, Steps, main_step
from harnez.shell.tasks import operands

_CHECK_OF_CLASS = {"test_failure": "test", "compile_error": "build", "lint": "lint"}
# These change nothing about how a program runs.
_IDLE_WRAPPERS = ("env", "time", "nice", "nohup", "command", "exec")
WORD = re.compile(r"""(?:"(?:\\.|[^"\\])*"|'[^']*'|`[^`]*`|\$\([^)]*\)|\\.|\S)+""", re.DOTALL)


@dataclass(frozen=True, slots=True)
class Invocation:
    program: str
    operands: tuple[str, ...]
    options: frozenset[str]
    script: str
    """What it is given that its words do not show: a heredoc, or text that the shell expands."""
    folder: str
    variables: frozenset[str]
    """Each as `NAME=value`."""
    wrapper: str
    launcher: str
    """The program as it was named, such as `.venv/bin/pytest`."""
    before: tuple[str, ...]
    """The commands in front of it that may change something."""
    step: Step = field(compare=False)

    @property
    def start(self) -> tuple[object, ...]:
        """Return the folder, variables, wrapper, launcher and earlier commands."""
        return self.folder, self.variables, self.wrapper, self.launcher, self.before

    @property
    def form(self) -> tuple[object, ...]:
        """Return the variables, wrapper and launcher, and last the task."""
        return self.variables, self.wrapper, self.launcher, self.step.task


def invocations_of(command: str, program: str, cwd: str | None) -> list[Invocation]:
    """Describe each run of `program` in `command`."""
    return [run for run in invocations_in(command, cwd) if run.program == program]


def invocation_of_task(command: str, task: str, cwd: str | None) -> Invocation | None:
    return next((run for run in invocations_in(command, cwd) if run.step.task == task), None)


@lru_cache(maxsize=2048)
def invocations_in(command: str, cwd: str | None) -> tuple[Invocation, ...]:
    """Describe each step of `command` that names a program."""
    folder, found = cwd or "/", []
    exported: set[str] = set()
    before: list[str] = []
    script = Steps(command)
    for step in script.flattened()[len(script.captured) :]:
        if step.name:
            found.append(_invocation(step, folder, exported, before))
        if step.name == "cd":
            folder = os.path.normpath(os.path.join(folder, *operands(step.arguments)[:1]))
        elif step.name == "export" or not step.command.words:
            exported |= _variables(step.command.text)
        elif step.effect and not step.is_filter:
            before.append(step.command.text)
    return tuple(found)


@lru_cache(maxsize=64)
def failed_invocation(
    command: str, program: str, cwd: str | None, failure_class: str
) -> Invocation | None:
    """Of several runs of one program, return the one that a failure of this class is from."""
    runs = invocations_of(command, program, cwd)
    fitting = [run for run in runs if run.step.check == _CHECK_OF_CLASS.get(failure_class, "")]
    main = main_step([run.step for run in fitting or runs])
    return next((run for run in runs if run.step is main), None)


def _invocation(step: Step, folder: str, exported: set[str], before: list[str]) -> Invocation:
    words = [word or "$" for word in step.command.words]
    *front, launcher = words[: len(words) - len(step.arguments)] or [""]
    wrapper = dropwhile(lambda word: is_assignment(word) or word in _IDLE_WRAPPERS, front)
    inputs = [redirect for redirect in step.command.redirects if redirect.startswith("<")]
    in_front, _, rest = f" {step.command.text} ".partition(f" {launcher} ")
    expanded = [rest.strip()] if None in step.arguments else []
    return Invocation(
        program=step.name,
        operands=tuple(operands(step.arguments)),
        options=frozenset(word for word in step.arguments if word and word.startswith("-")),
        script="\n".join(filter(None, (step.command.heredoc, *inputs, *expanded))),
        folder=folder,
        variables=frozenset(exported | _variables(in_front)),
        wrapper=" ".join(wrapper),
        launcher=launcher,
        before=tuple(before),
        step=step,
    )


def _variables(text: str) -> set[str]:
    """Return the assignments as they were written, since a value may hold `$PWD`."""
    return set(filter(is_assignment, WORD.findall(text)))
