"""Apply a fix to a command, and say it as a sentence that ends with the whole command to run.

A model copies a command, and misreads a description of one. bench/model measures the words.
"""

import re
from functools import lru_cache

from harnez.failures.invocations import Invocation, invocation_of_task
from harnez.shell.effects import TEST
from harnez.shell.safe_fixes import INSIDE, INSTEAD, Fix, is_harmless, is_launcher, may_pass_on
from harnez.shell.steps import steps_of

_VARIABLES_IN_FRONT = re.compile(r"""(?:\w+=(?:"[^"]*"|'[^']*'|[^\s"'])* +)*""")


def with_fix(command: str, fix: Fix) -> str | None:
    """Return a simple command as the fix changes it, or None if the fix does not apply to it."""
    right, _, wrong = fix.text.partition(INSTEAD)
    match fix.kind:
        case "command" | "setup":
            # The set-up's `cd` must not move the command.
            has_cd = " && cd " in f" && {fix.value}"
            fixed = f"({fix.value}) && {command}" if has_cd else f"{fix.value} && {command}"
        case "folder":
            fixed = f"cd {fix.value.rstrip('/')} && {command}"
        case "variable":
            fixed = command if fix.value in command else f"{fix.value} {command}"
        case "add_wrapper" if not wrong:
            variables = _VARIABLES_IN_FRONT.match(command)
            at = variables.end() if variables else 0
            fixed = command if fix.value in command else f"{command[:at]}{fix.value} {command[at:]}"
        case "add_wrapper" | "program" | "argument":
            fixed = re.sub(rf"(?<!\S){re.escape(wrong)}(?!\S)", lambda _: right, command, count=1)
        case "drop_wrapper":
            # A number, as in `timeout 60`, is the wrapper's. Where its options end is not known.
            wrapper = rf"(?<!\S){re.escape(fix.value)} +(?:\d\S* +)?(?=[^\d\s-])"
            fixed = re.sub(wrapper, "", command, count=1)
        case "drop_option":
            options = "|".join(map(re.escape, fix.value.split()))
            fixed = re.sub(rf""" +(?:{options})(?:=[^\s"']*)?(?!\S)""", "", command)
        case _:
            return None
    return None if fixed == command else fixed


@lru_cache(maxsize=1024)
def is_allowed_for(command: str, fix: Fix) -> bool:
    """Tell whether a fix applies to a simple command, and is on the allow-list for it."""
    if not (fixed := with_fix(command, fix)):
        return fix.kind == "variable_name" and may_pass_on(fix, command)
    if fix.kind == "drop_wrapper":  # Its text may name the task that it was learned from.
        fix = fix._replace(text=f"dropping {fix.value}")
    return may_pass_on(fix, command if fix.kind == "folder" else fixed)


def has_fix(run: Invocation, fix: Fix) -> bool:
    """Tell whether a run was made with a fix that adds something to a command."""
    if fix.kind in ("command", "setup"):
        return all(step in run.before for step in fix.value.split(" && ") if step[:3] != "cd ")
    if fix.kind == "folder":
        return f"{run.folder}/".endswith(f"/{fix.value}")
    text = run.step.command.text
    return fix.value in text if fix.kind in ("variable", "add_wrapper") else False


def short_form(run: Invocation, fix: Fix | None = None) -> str:
    """Return how a task was started, without its operands, but with what `fix` changes."""
    changed = (fix.text if fix and fix.kind != "drop_wrapper" else fix.value if fix else "").split()
    wrapper = run.wrapper.split()
    if not (is_launcher(wrapper) or set(wrapper) <= set(changed)):
        wrapper = []
    is_portable = re.fullmatch(rf"(?:\./)?{INSIDE}", run.launcher) or run.launcher in changed
    words = [*wrapper, run.launcher if is_portable else run.program, *run.step.verbs]
    if fix and fix.kind in ("argument", "drop_option"):
        wrong = (fix.text.partition(INSTEAD)[2] or fix.value).split()
        words += [word for word in wrong if word not in words]
    return " ".join(words)


def fix_sentence(failing: str, fix: Fix) -> tuple[str, str | None]:
    """Return the sentence for a command in its short form, and the command that it ends with."""
    if fix.kind == "variable_name":
        return f"If `{failing}` fails, it may need a value for `{fix.value}`: ask for it.", None
    if not (fixed := with_fix(failing, fix)):
        return f"If `{failing}` fails, try this change: {fix.text}", None
    if fix.kind == "drop_option":
        return f"`{failing}` fails here, so leave out `{fix.value}` and run `{fixed}`", fixed
    # Named beside its cure, the failing command is what a small model often copies.
    if fix.kind != "drop_wrapper" and _is_plain_test(failing):
        when = " the first time" if fix.kind == "command" else ""
        return f"To run the tests{when}, use `{fixed}`", fixed
    # A sentence must not read as an order to run a task of which nothing is known.
    is_known = any(map(is_harmless, steps_of(failing).own))
    if fix.kind == "command":
        lead = "Instead of" if is_known else "If you need"
        return f"{lead} `{failing}`, run this the first time: `{fixed}`", fixed
    if not is_known:
        return f"Do not use `{failing}`, which fails here. In its place, use `{fixed}`", fixed
    return f"Instead of `{failing}`, run `{fixed}`", fixed


def _is_plain_test(command: str) -> bool:
    """Tell whether a command runs all tests, as `pytest` and `npm test` do, and not one suite."""
    return any(
        step.check == TEST and is_harmless(step) and set(step.verbs) <= {"run", "test"}
        for step in steps_of(command).own
    )


def sentence_for(
    command: str | None, task: str | None, kind: str | None, value: str | None, text: str | None
) -> str | None:
    """Word the fix in the columns of a resolved failure. Return None where it has none."""
    if not (text and task):
        return None
    fix = Fix(text, kind, value or "")  # type: ignore[arg-type]
    run = invocation_of_task(command or task, task, None)
    return fix_sentence(short_form(run, fix) if run else task, fix)[0]
