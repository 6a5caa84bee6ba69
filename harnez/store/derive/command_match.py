"""Tell whether a command that passed did the same job as one that failed."""

import os
from dataclasses import dataclass
from difflib import SequenceMatcher
from functools import lru_cache

from harnez.shell.effects import DRY_OPTIONS, operands
from harnez.shell.parse import parse
from harnez.shell.programs import program_named
from harnez.shell.wrappers import peel, shell_text

CODE_FAILURES = ("test_failure", "compile_error", "lint")
"""Classes of failure that another way to run the command cannot fix, only hide."""

_SKIPPING_OPTIONS = (
    *("--deselect", "--ignore", "--exclude", "--skip", "--passWithNoTests", "--exit-zero"),
    *("--no-verify", "--if-present", "-DskipTests"),
)
_MIN_SIMILARITY = 0.7


@dataclass(frozen=True, slots=True)
class Invocation:
    program: str
    operands: tuple[str, ...]
    options: frozenset[str]
    folder: str
    prefix: tuple[str, ...]
    """How it was started: the variables, wrappers and commands in front of it."""


@lru_cache(maxsize=8192)
def invocation_of(command: str, program: str, cwd: str | None) -> Invocation | None:
    """Describe the last run of `program` in `command`; None if there is none."""
    folder, before, found = cwd or "/", [], None
    for step in parse(command).commands:
        if step.inside == "substitution":
            continue
        name, arguments = peel(step.words)[-1]
        before += [f"{given.name}={given.value}" for given in step.assignments]
        if name == program:
            launch = [word or "$" for word in step.words[: len(step.words) - len(arguments)]]
            options = frozenset(word for word in arguments if word and word.startswith("-"))
            found = Invocation(
                name, tuple(operands(arguments)), options, folder, (*before, *launch)
            )
        elif inner := shell_text(name, arguments):
            found = invocation_of(inner, program, folder) or found
        if name == "cd":
            folder = os.path.normpath(os.path.join(folder, *operands(arguments)[:1]))
        else:
            before += [word or "$" for word in step.words]
    return found


def may_be_same_job(failed: Invocation, command: str, failure_class: str) -> bool:
    """Rule out most commands without parsing them: they lack an operand that must be kept."""
    if failure_class == "usage" or failure_class in CODE_FAILURES:
        return True
    return "\\" in command or all(word in command or word == "$" for word in failed.operands)


def is_same_job(failed: Invocation, passed: Invocation, failure_class: str) -> bool:
    """Doing less is no success: fewer tests, another file, `--help`."""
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


@lru_cache(maxsize=1024)
def can_substitute(missing: str, other: str) -> bool:
    """Tell whether `other` can do the job of a program that is missing: `python3` for `python`."""
    family = program_named(missing).family
    return _alike(missing, other) or (family is not None and family == program_named(other).family)


def _covers(passed: Invocation, failed: Invocation) -> bool:
    """A run of a whole suite, or of a folder in it, covers a run of one test."""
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
