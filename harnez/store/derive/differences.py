"""State what mattered between a command that failed and its variant that passed."""

import os
import re

from harnez.shell.effects import DRY_OPTIONS
from harnez.shell.tasks import is_plain_word
from harnez.store.derive.command_match import CODE_FAILURES, is_unwrapped
from harnez.store.derive.invocations import Invocation
from harnez.store.derive.safe_fixes import (
    MAX_FIX_CHARS,
    Fix,
    command_fix,
    is_destructive,
    is_safe_word,
)

_MAX_OPTIONS = 2
_COSMETIC_OPTIONS = {"-v", "-vv", "--verbose", "-q", "--quiet", "--silent", "--no-color", "--"}
_COSMETIC_VARIABLES = ("NO_COLOR=", "FORCE_COLOR=", "DEBUG=", "VERBOSE=", "HARNEZ_TICKET=")
# A letter does not say what it does, and these often force, clear, overwrite or skip.
_FORCING_LETTERS = re.compile(r"-[a-zA-Z]{0,3}[fFcCDkony][a-zA-Z]{0,3}")
_ONLY_TRIES = re.compile(r"(?i)dry|no-?op|what-?if|simulate|pretend|^--check|^-n$")
_GIVES_OPTIONS = re.compile(r"""(?<!NODE_OPTIONS)=["']?-""")
_NO_REMEDY = ("sudo", "doas", "timeout", "gtimeout", "xargs")


def difference(old: Invocation, new: Invocation, failure_class: str, error: str) -> Fix | None:
    """Return the one difference, if it is safe to pass on. `error` is the signature's text."""
    if is_destructive(new.step) or old.script != new.script:
        return None
    fix = _difference(old, new, failure_class, error)
    if not fix or len(fix.text) > MAX_FIX_CHARS or "\n" in fix.text:
        return None
    words = fix.value.split()
    if fix.kind == "drop_option" and all(_names(error, word) and "=" not in word for word in words):
        return fix  # It was refused, whatever it would have done.
    return fix if all(map(is_safe_word, words)) else None


def _difference(old: Invocation, new: Invocation, failure_class: str, error: str) -> Fix | None:
    if is_unwrapped(old, new):
        return _without_unknown_wrapper(old.launcher, new)
    dropped = sorted(old.options - new.options)
    if any(option in DRY_OPTIONS or _ONLY_TRIES.search(option) for option in dropped):
        return None  # Without it, the command does what was only to be tried.
    added = sorted(new.options - old.options - _COSMETIC_OPTIONS)
    refused = [option for option in dropped if _names(error, option)]
    if failure_class == "usage" and refused:
        is_replaced = refused == dropped and old.operands == new.operands
        return _other_options(refused, added if is_replaced else [])
    if changes := _changes_in_front(old, new, failure_class):
        return changes[0] if len(changes) == 1 else None
    # Quieter output makes no test pass, and a step that was left out may be the one that failed.
    if failure_class in (*CODE_FAILURES, "network") or old.start != new.start:
        return None
    if old.operands != new.operands:
        return _other_word(old, new)
    if dropped and failure_class != "usage":
        return None
    return _other_options(dropped, added)


def _names(error: str, option: str) -> bool:
    name = option.partition("=")[0].lstrip("-")
    return name in (word.strip("'`\".,:-").partition("=")[0] for word in error.split()[1:])


def _changes_in_front(old: Invocation, new: Invocation, failure_class: str) -> list[Fix | None]:
    """None stands for a change that cannot be passed on."""
    changes: list[Fix | None] = []
    added = sorted(new.variables - old.variables)
    if variables := " ".join(each for each in added if not each.startswith(_COSMETIC_VARIABLES)):
        # One that gets a commit past its hooks, or gives options to a check, switches it off.
        is_commit = new.step.task == "git commit" and not variables.startswith("GIT_")
        hides = is_commit or (failure_class in CODE_FAILURES and _GIVES_OPTIONS.search(variables))
        changes.append(None if hides else Fix(f"{variables} in front", "variable", variables))
    if steps := [command for command in new.before if command not in old.before]:
        setup = command_fix(" && ".join(steps), failure_class)
        changes.append(setup and Fix(f"{setup.value} first", "setup", setup.value))
    if old.wrapper != new.wrapper:
        changes.append(_other_wrapper(old, new))
    elif old.launcher != new.launcher:
        changes.append(Fix(f"{new.launcher} instead of {old.launcher}", "program", new.launcher))
    if old.folder != new.folder:
        folder = os.path.relpath(new.folder, old.folder) + "/"
        # The way up depends on where an agent happens to be.
        is_below = not folder.startswith("..") and "$" not in folder and "~" not in folder
        changes.append(Fix(f"running it in {folder}", "folder", folder) if is_below else None)
    return changes


def _other_wrapper(old: Invocation, new: Invocation) -> Fix | None:
    if not new.wrapper:
        return Fix(f"dropping {old.wrapper}", "drop_wrapper", old.wrapper)
    if new.wrapper.startswith(_NO_REMEDY):
        return None
    where = f"instead of {old.wrapper}" if old.wrapper else "in front"
    return Fix(f"{new.wrapper} {where}", "add_wrapper", new.wrapper)


def _without_unknown_wrapper(wrapper: str, new: Invocation) -> Fix:
    """Where all that is left is a task such as `bun run test`, that shows what was wrapped."""
    is_bare = new.step.command.text == new.step.task and bool(new.step.verbs)
    return Fix(new.step.task if is_bare else f"dropping {wrapper}", "drop_wrapper", wrapper)


def _other_options(dropped: list[str], added: list[str]) -> Fix | None:
    old, new = " ".join(dropped), " ".join(added)
    if old.lower() != new.lower() and any(map(_FORCING_LETTERS.fullmatch, added)):
        return None
    if len(dropped) == len(added) == 1:
        return Fix(f"{new} instead of {old}", "argument", new)
    if 0 < len(dropped) <= _MAX_OPTIONS:
        return Fix(f"dropping {old}", "drop_option", old)
    if not dropped and 0 < len(added) <= _MAX_OPTIONS:
        return Fix(f"adding {new}", "add_option", new)
    return None


def _other_word(old: Invocation, new: Invocation) -> Fix | None:
    if len(old.operands) != len(new.operands):
        return None
    pairs = [pair for pair in zip(old.operands, new.operands, strict=True) if pair[0] != pair[1]]
    wrong, right = pairs[0]
    if len(pairs) == 1 and is_plain_word(wrong) and is_plain_word(right):
        return Fix(f"{right} instead of {wrong}", "argument", right)
    return None
