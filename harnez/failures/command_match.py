"""Tell whether a command that passed did the same job as one that failed."""

from difflib import SequenceMatcher
from functools import lru_cache

from harnez.failures.invocations import Invocation
from harnez.shell.effects import DRY_OPTIONS
from harnez.shell.programs import program_named

CODE_FAILURES = ("test_failure", "compile_error", "lint")
"""Classes of failure that another way to run the command cannot fix, only hide."""
OPEN_TO_ANY_PROGRAM = ("missing_program", "usage")
"""Then another program may do the job: a stand-in, or the one that a wrapper was to start."""

_SKIPPING_OPTIONS = (
    *("--deselect", "--ignore", "--exclude", "--skip", "--passWithNoTests", "--exit-zero"),
    *("--no-verify", "--if-present", "-DskipTests"),
)
_MIN_SIMILARITY = 0.7
_MAX_LINES_COMPARED = 200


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
