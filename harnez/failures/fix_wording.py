"""Say a fix as a sentence that can stand in an agent's instructions."""

from harnez.shell.known_tasks import is_harmless
from harnez.shell.steps import Steps

_SENTENCES = {
    "command": "If {task} fails, run `{value}` first.",
    "setup": "Run `{value}` before {task}.",
    "variable": "Run {task} with `{value}` in front.",
    "variable_name": "If {task} fails, it may need a value for `{value}`: ask which one is right.",
    "add_wrapper": "Run {task} with `{value}` in front.",
    "drop_wrapper": "Run {task} without `{value}` in front.",
    "folder": "Run {task} in `{value}`.",
    "add_option": "Run {task} with `{value}`.",
    "drop_option": "Run {task} without `{value}`.",
}


def sentence_for(
    task: str | None, fix_kind: str | None, fix_value: str | None, fix: str | None
) -> str | None:
    """The arguments are columns of a resolved failure. Return None where it has no fix."""
    if not fix:
        return None
    named = f"`{task}`" if task else "the command"
    if fix_value and (sentence := _SENTENCES.get(fix_kind or "")):
        # A sentence must not read as an order to run a task of which nothing is known.
        if task and sentence.startswith("Run") and not any(map(is_harmless, Steps(task).own)):
            return f"If you need {named}, r{sentence[1:].format(task='it', value=fix_value)}"
        return sentence.format(task=named, value=fix_value)
    right, replaced, wrong = fix.partition(" instead of ")
    if not replaced:
        return f"If {named} fails, try: {fix}"
    if fix_kind == "program":
        return f"Run `{right}`, not `{wrong}`."
    return f"With {named}, use `{right}`, not `{wrong}`."
