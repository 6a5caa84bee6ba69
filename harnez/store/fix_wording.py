"""Say a fix as a sentence that can stand in an agent's instructions."""

_SENTENCES = {
    "command": "If {task} fails, run `{value}` first.",
    "setup": "Run `{value}` before {task}.",
    "variable": "Run {task} with `{value}` in front.",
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
        return sentence.format(task=named, value=fix_value)
    right, replaced, wrong = fix.partition(" instead of ")
    if not replaced:
        return f"If {named} fails, try: {fix}"
    if fix_kind == "program":
        return f"Run `{right}`, not `{wrong}`."
    return f"With {named}, use `{right}`, not `{wrong}`."
