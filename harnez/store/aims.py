"""Tell whether a command that passed had the same aim as one that failed."""

import os
from dataclasses import dataclass
from difflib import SequenceMatcher
from functools import lru_cache

from harnez.capture.effects import ONLY_ASKS, operands
from harnez.capture.launchers import peel, shell_text
from harnez.capture.shell import parse

ABOUT_THE_CODE = ("test_failure", "compile_error", "lint")
"""Classes of failure that another way to run the command cannot fix, only hide."""

_HIDING = (
    *("--deselect", "--ignore", "--exclude", "--skip", "--passWithNoTests", "--exit-zero"),
    *("--no-verify", "--if-present", "-DskipTests"),
)
_TEST_RUNNERS = {"pytest": 0, "unittest": 0, "jest": 0, "vitest": 0, "mocha": 0, "rspec": 0}
_TEST_RUNNERS |= {"cargo": 1, "npm": 1, "pnpm": 1, "yarn": 1}
"""Each with the number of its operands that choose no tests."""
_STAND_INS = ({"npm", "pnpm", "yarn", "bun"}, {"rg", "grep", "ag"}, {"docker", "podman"})
_LIKE = 0.7


@dataclass(frozen=True, slots=True)
class Aim:
    program: str
    operands: tuple[str, ...]
    options: frozenset[str]
    folder: str
    manner: tuple[str, ...]
    """How it was started: the variables, launchers and commands in front of it."""


@lru_cache(maxsize=8192)
def aim_of(command: str, program: str, cwd: str | None) -> Aim | None:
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
            found = Aim(name, tuple(operands(arguments)), options, folder, (*before, *launch))
        elif inner := shell_text(name, arguments):
            found = aim_of(inner, program, folder) or found
        if name == "cd":
            folder = os.path.normpath(os.path.join(folder, *operands(arguments)[:1]))
        else:
            before += [word or "$" for word in step.words]
    return found


def may_share_aim(failed: Aim, command: str, failure_class: str) -> bool:
    """Rule out most commands without parsing them: they lack an operand that must be kept."""
    if failure_class == "usage" or failure_class in ABOUT_THE_CODE:
        return True
    return "\\" in command or all(word in command or word == "$" for word in failed.operands)


def is_same_aim(failed: Aim, passed: Aim, failure_class: str) -> bool:
    """Doing less is no success: fewer tests, another file, `--help`."""
    added = passed.options - failed.options
    if not ONLY_ASKS.isdisjoint(added) or any(option.startswith(_HIDING) for option in added):
        return False
    if failed.program != passed.program:
        same_job = (failed.operands, failed.options) == (passed.operands, passed.options)
        return same_job and stands_in(failed.program, passed.program)
    if failure_class in ABOUT_THE_CODE:
        return failed.folder == passed.folder and _covers(passed, failed)
    if failed.operands == passed.operands:
        return True
    if failure_class == "usage" and len(failed.operands) == len(passed.operands):
        return all(map(_alike, failed.operands, passed.operands))
    # `git push`, then `git push -u origin main`.
    extends = passed.operands[: len(failed.operands)] == failed.operands
    return extends and bool(failed.operands) and failure_class in ("usage", "version_control")


@lru_cache(maxsize=1024)
def stands_in(missing: str, other: str) -> bool:
    """Tell whether `other` can do the job of a program that is missing: `python3` for `python`."""
    return _alike(missing, other) or any({missing, other} <= group for group in _STAND_INS)


def _covers(passed: Aim, failed: Aim) -> bool:
    """A run of a whole suite, or of a folder in it, covers a run of one test."""
    if passed.operands == failed.operands:
        return True
    fixed = _TEST_RUNNERS.get(failed.program)
    if fixed is None or passed.operands[:fixed] != failed.operands[:fixed]:
        return False
    wide, narrow = passed.operands[fixed:], failed.operands[fixed:]
    if not wide:
        return not fixed or failed.operands[0] == "test"
    parents = tuple(f"{path.rstrip('/')}{joint}" for path in wide for joint in ("/", "::"))
    return bool(narrow) and all(path in wide or path.startswith(parents) for path in narrow)


def _alike(one: str, other: str) -> bool:
    return one == other or SequenceMatcher(None, one[:100], other[:100]).ratio() >= _LIKE
