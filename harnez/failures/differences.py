"""State what made a failed command pass, where the allow-list lets that be passed on."""

import os
import re
from functools import lru_cache

from harnez.failures.causes import is_refused_by_the_shell
from harnez.failures.invocations import OPEN_TO_ANY_PROGRAM, Invocation, is_unwrapped
from harnez.shell.effects import BUILD
from harnez.shell.safe_fixes import (
    COSMETIC_OPTIONS,
    INSTEAD,
    Fix,
    is_harmless,
    is_launcher,
    is_locating,
    is_misspelling,
    may_pass_on,
)
from harnez.shell.steps import Step, steps_of
from harnez.shell.words import operands

_COSMETIC_VARIABLES = ("NO_COLOR=", "FORCE_COLOR=", "DEBUG=", "VERBOSE=", "HARNEZ_TICKET=")
_LACKS_SOMETHING = ("missing_module", "missing_file", "missing_program", "environment")
REFUSES_A_WORD = ("usage", "not_found")
_MIN_SHORTENED_CHARS = 3
_SWITCH = re.compile(r"""(?i)\w+=["']?(?:\d?|true|false|y|n|yes|no|on|off|always|never)["']?""")


@lru_cache(maxsize=1024)
def command_fix(command: str, failure_class: str) -> Fix | None:
    """Return the steps of `command` that did the work, if all of them are set-up tasks."""
    script = steps_of(command)
    if not script.is_sound or not script.script.is_flat:
        return None
    working = [step for step in script.own if step.effect]
    if not working or not all(_can_have_helped(step, failure_class) for step in working):
        return None
    last = script.own.index(working[-1])
    # An absolute folder is the project's on that day's machine.
    kept = [step for step in script.own[: last + 1] if step.effect or _is_relative_cd(step)]
    text = " && ".join(step.command.text for step in kept)
    fix = Fix(text, "command", text)
    return fix if may_pass_on(fix, "") else None


def _is_relative_cd(step: Step) -> bool:
    return step.name == "cd" and not "".join(operands(step.arguments)).startswith(("/", "~", "$"))


def _can_have_helped(step: Step, failure_class: str) -> bool:
    if step.command.then == "||" or step.command.clause or step.pipeline[0] is not step:
        return False
    # A check only looks, but a build may make what was missing.
    return not step.check or (step.check == BUILD and failure_class in _LACKS_SOMETHING)


def difference(old: Invocation, new: Invocation, failure_class: str, error: str) -> Fix | None:
    """Return the one difference, if it may be passed on. `error` is the signature's text."""
    # Where the shell refused a word, the program never ran, so no change to its start helped.
    if old.script != new.script or is_refused_by_the_shell(error):
        return None
    fix = _difference(old, new, failure_class, error)
    return fix if fix and may_pass_on(fix, new.step.command.text) else None


def _difference(old: Invocation, new: Invocation, failure_class: str, error: str) -> Fix | None:
    if is_unwrapped(old, new):
        is_refused = failure_class in OPEN_TO_ANY_PROGRAM
        return _without_unknown_wrapper(old.program, new.step) if is_refused else None
    dropped = _option_names(old.options - new.options)
    refused = [option for option in dropped if is_named_by(error.partition(": ")[2], option)]
    if failure_class in REFUSES_A_WORD and refused:
        added = _option_names(new.options - old.options - COSMETIC_OPTIONS)
        return _without_options(refused, added)
    if old.start != new.start:
        return change_in_front(old, new, failure_class)
    if failure_class not in REFUSES_A_WORD:
        return None
    if old.options == new.options:
        return _other_word(old, new)
    # The error does not name the option, but nothing else has changed.
    is_only_change = (
        len(dropped) == 1 and new.options < old.options and old.operands == new.operands
    )
    return _without_options(dropped, []) if is_only_change else None


def change_in_front(old: Invocation, new: Invocation, failure_class: str) -> Fix | None:
    """Return the one change before the arguments. It is not yet held against the allow-list."""
    if _skips_the_path(old, new) and not (
        failure_class in _LACKS_SOMETHING or is_harmless(new.step)
    ):
        return None  # The program that was found may have been put there to guard this one.
    changes = _changes_in_front(old, new, failure_class)
    return changes[0] if len(changes) == 1 else None


def _skips_the_path(old: Invocation, new: Invocation) -> bool:
    has_own_path = any(each.startswith("PATH=") for each in new.variables - old.variables)
    return has_own_path or (new.launcher != old.launcher and new.launcher.startswith("/"))


def _option_names(options: frozenset[str]) -> list[str]:
    return sorted({option.partition("=")[0] for option in options})


def is_named_by(error: str, option: str) -> bool:
    """Tell whether an error names an option, with or without its dashes, or written out."""
    words = [word.strip("'`\".,:-").partition("=")[0] for word in error.split()]
    name = option.lstrip("-")
    is_shortened = option.startswith("--") and len(name) >= _MIN_SHORTENED_CHARS
    return bool(name) and any(w.startswith(name) if is_shortened else w == name for w in words)


def _changes_in_front(old: Invocation, new: Invocation, failure_class: str) -> list[Fix | None]:
    """Return each change before the arguments; None for one that cannot be put into words."""
    changes: list[Fix | None] = []
    added = sorted(new.variables - old.variables)
    if variables := [each for each in added if not each.startswith(_COSMETIC_VARIABLES)]:
        changes.append(_with_variables(variables, new.program == "git" or failure_class == "lint"))
    if steps := [command for command in new.before if command not in old.before]:
        setup = command_fix(" && ".join(steps), failure_class)
        changes.append(setup and Fix(f"{setup.value} first", "setup", setup.value))
    if (old.wrapper, old.launcher) != (new.wrapper, new.launcher):
        changes.append(_other_start(old, new, failure_class))
    if old.folder != new.folder:
        folder = os.path.relpath(new.folder, old.folder) + "/"
        changes.append(Fix(f"running it in {folder}", "folder", folder))
    return changes


def _with_variables(variables: list[str], is_guard: bool) -> Fix | None:
    """Give the variables whole if they only locate things, and otherwise only their names."""
    if all(map(is_locating, variables)):
        return Fix(f"{' '.join(variables)} in front", "variable", " ".join(variables))
    # A switch's name gives its value away, and what gets past a hook or a linter turns it off.
    if is_guard or any(map(_SWITCH.fullmatch, variables)):
        return None
    names = " ".join(dict.fromkeys(each.partition("=")[0] for each in variables))
    return Fix(f"a value for {names}", "variable_name", names)


def _other_start(old: Invocation, new: Invocation, failure_class: str) -> Fix | None:
    """Describe another wrapper or path. The old wrapper is named without its arguments."""
    was_launched = is_launcher(old.wrapper.split())
    wrapper = old.wrapper if was_launched else old.wrapper and " ".join(old.step.wrappers)
    if old.wrapper == new.wrapper:
        return Fix(f"{new.launcher}{INSTEAD}{old.launcher}", "program", new.launcher)
    if wrapper and not was_launched and failure_class not in OPEN_TO_ANY_PROGRAM:
        return None  # It was not refused, so it may have been doing its job.
    if new.wrapper and old.launcher != new.launcher:
        wrong = f"{wrapper} {old.launcher}".strip()
        return Fix(f"{new.wrapper} {new.launcher}{INSTEAD}{wrong}", "add_wrapper", new.wrapper)
    if new.wrapper:
        where = f"{INSTEAD}{wrapper}" if wrapper else " in front"
        return Fix(f"{new.wrapper}{where}", "add_wrapper", new.wrapper)
    if old.launcher != new.launcher:
        return Fix(f"{new.launcher}{INSTEAD}{wrapper} {old.launcher}", "program", new.launcher)
    return Fix(f"dropping {wrapper}", "drop_wrapper", wrapper)


def _without_unknown_wrapper(wrapper: str, step: Step) -> Fix:
    """Describe dropping a wrapper. If a plain task such as `bun run test` is left, name that."""
    is_bare = step.command.text == step.task and bool(step.verbs) and is_harmless(step)
    return Fix(step.task if is_bare else f"dropping {wrapper}", "drop_wrapper", wrapper)


def _without_options(refused: list[str], added: list[str]) -> Fix | None:
    old, new = " ".join(refused), " ".join(added)
    if old == new:  # Its value was wrong.
        return None
    if len(refused) == len(added) == 1 and is_misspelling(old, new):
        return Fix(f"{new}{INSTEAD}{old}", "argument", new)
    return Fix(f"dropping {old}", "drop_option", old)


def _other_word(old: Invocation, new: Invocation) -> Fix | None:
    if len(old.operands) != len(new.operands):
        return None
    pairs = [pair for pair in zip(old.operands, new.operands, strict=True) if pair[0] != pair[1]]
    if len(pairs) != 1:
        return None
    wrong, right = pairs[0]
    return Fix(f"{right}{INSTEAD}{wrong}", "argument", right)
