"""Describe how a command runs a program, and tell whether two runs do the same job."""

import os
import re
from dataclasses import dataclass, field
from difflib import SequenceMatcher
from functools import lru_cache
from itertools import dropwhile

from harnez.shell.effects import DRY_OPTIONS
from harnez.shell.parse import is_assignment
from harnez.shell.programs import program_named
from harnez.shell.steps import Step, main_step, steps_of
from harnez.shell.words import operands

# These change nothing about how a program runs.
_IDLE_WRAPPERS = ("env", "time", "nice", "nohup", "command", "exec")
WORD = re.compile(r"""(?:"(?:\\.|[^"\\])*"|'[^']*'|`[^`]*`|\$\([^)]*\)|\\.|\S)+""", re.DOTALL)

_CHECK_OF_CLASS = {"test_failure": "test", "compile_error": "build", "lint": "lint"}
CODE_FAILURES = tuple(_CHECK_OF_CLASS)
"""Classes of failure that another way to run the command cannot fix, only hide."""
OPEN_TO_ANY_PROGRAM = ("missing_program", "usage")
"""Then another program may do the job: a stand-in, or the one that a wrapper was to start."""

_SKIPPING_OPTIONS = (
    *("--deselect", "--ignore", "--exclude", "--skip", "--passWithNoTests", "--exit-zero"),
    *("--no-verify", "--if-present", "-DskipTests"),
)
_MIN_SIMILARITY = 0.7
_MAX_LINES_COMPARED = 200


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
    script = steps_of(command)
    for step in script.all[len(script.captured) :]:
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
    """Return the run of a program that a failure of this class is from, where it ran twice."""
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


def may_be_same_job(failed: Invocation, command: str, failure_class: str) -> bool:
    """Rule out most commands without parsing them: they lack an operand that must be kept."""
    if failure_class == "usage" or failure_class in CODE_FAILURES:
        return True
    return "\\" in command or all(word in command or word == "$" for word in failed.operands)


def is_same_job(failed: Invocation, passed: Invocation, failure_class: str) -> bool:
    """Tell whether `passed` did the job of `failed`: not fewer tests, another file or `--help`."""
    if is_unwrapped(failed, passed):
        return True
    if not _is_same_script(failed.script, passed.script) or _sets_work_aside(failed, passed):
        return False
    added = passed.options - failed.options
    if not DRY_OPTIONS.isdisjoint(added) or any(
        option.startswith(_SKIPPING_OPTIONS) for option in added
    ):
        return False
    if failed.program != passed.program:
        same_job = (failed.operands, failed.options) == (passed.operands, passed.options)
        return same_job and can_substitute(failed.program, passed.program)
    if failure_class in CODE_FAILURES:
        return failed.folder == passed.folder and _covers(passed, failed)
    if failed.operands == passed.operands:
        return True
    if failure_class == "usage" and len(failed.operands) == len(passed.operands):
        return all(map(_alike, failed.operands, passed.operands))
    # `git push`, then `git push -u origin main`.
    extends = passed.operands[: len(failed.operands)] == failed.operands
    return extends and bool(failed.operands) and failure_class in ("usage", "version_control")


def is_unwrapped(failed: Invocation, passed: Invocation) -> bool:
    """Tell whether `failed` is `passed` behind a wrapper that harnez does not know."""
    return failed.step.arguments == passed.step.command.words and not failed.wrapper


def _is_same_script(failed: str, passed: str) -> bool:
    """Tell whether `passed` is `failed` or a mended form of it, which keeps most of its lines."""
    old, new = (text.splitlines()[:_MAX_LINES_COMPARED] for text in (failed, passed))
    return failed == passed or SequenceMatcher(None, old, new).ratio() >= _MIN_SIMILARITY


def _sets_work_aside(failed: Invocation, passed: Invocation) -> bool:
    """Tell whether `passed` runs `git stash` first, so that it is other code that passes."""
    added = [command for command in passed.before if command not in failed.before]
    return any(command.startswith("git stash") and " pop" not in command for command in added)


@lru_cache(maxsize=1024)
def can_substitute(missing: str, other: str) -> bool:
    """Tell whether `other` can do the job of a program that is missing: `python3` for `python`."""
    family = program_named(missing).family
    return _alike(missing, other) or (family is not None and family == program_named(other).family)


def _covers(passed: Invocation, failed: Invocation) -> bool:
    """Tell whether `passed` ran the tests of `failed`, as a whole suite or a folder of it does."""
    if passed.operands == failed.operands:
        return True
    fixed = program_named(failed.program).test_paths_from
    if fixed is None or passed.operands[:fixed] != failed.operands[:fixed]:
        return False
    wide, narrow = passed.operands[fixed:], failed.operands[fixed:]
    if not wide:
        return not fixed or failed.operands[0] == "test"
    parents = tuple(f"{path.rstrip('/')}{joint}" for path in wide for joint in ("/", "::"))
    return bool(narrow) and all(path in wide or path.startswith(parents) for path in narrow)


def _alike(one: str, other: str) -> bool:
    return one == other or SequenceMatcher(None, one[:100], other[:100]).ratio() >= _MIN_SIMILARITY
