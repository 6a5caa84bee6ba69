"""The sentence for each kind of cause. It must be true, and safe to follow, as it stands."""

import json
from itertools import takewhile

from harnez.advice.causes import LARGE_FILE, Cause
from harnez.core.durations import format_duration
from harnez.core.text import printable

_SENTENCES = {
    "program": "`{name}` is not on the PATH here: do not count on it.",
    "variable": "{task} needs `{name}` in the environment: check that it is set first.",
    "module": "{task} has failed for lack of `{name}`: check that it is installed first.",
    "option": "`{subject}` rejects `{name}` here: see its `--help` for another way.",
    "subcommand": "There is no `{subject} {name}` here: look up the right name first.",
    "name": "The {subject} tool knows no `{name}` here: do not ask for it.",
    "sandbox": "`{subject}` is denied here, as by a sandbox: ask for permission rather than retry.",
    "glob": "The shell is zsh, where a glob that matches nothing is an error: quote patterns "
    "such as '*.py', and paths with brackets.",
    "format": "Run the project's formatter after editing: unformatted code fails {task}.",
}
# For a name that only the output gave. Anything that a command prints can put a word there.
_WITHOUT_NAME = {
    "program": "{task} needs a program that is not on the PATH here.",
    "variable": "{task} needs a variable in the environment: check that it is set first.",
    "module": "{task} has failed for lack of a module: check that it is installed first.",
    "option": "{task} has failed on an option that is rejected here.",
    "subcommand": "{task} has failed on a command that does not exist here.",
    "name": "The {subject} tool was asked for a name that it does not know here.",
}
_MAX_QUOTED_CHARS = 120


def common_task(tasks: list[str]) -> str | None:
    """Return the words that all of `tasks` start with, or else the first task."""
    columns = zip(*map(str.split, tasks), strict=False)
    shared = takewhile(lambda words: len(set(words)) == 1, columns)
    return " ".join(words[0] for words in shared) or next(iter(tasks), None)


def cause_sentence(cause: Cause, task: str | None, quotes_output: bool) -> str:
    named = f"`{task}`" if task else "the command"
    form = (_WITHOUT_NAME if quotes_output else _SENTENCES)[cause.kind]
    sentence = form.format(**{**vars(cause), "task": named})
    sentence = sentence[0].upper() + sentence[1:]
    return f"{sentence} {_quotation(cause.name)}" if quotes_output else sentence


def _quotation(text: str) -> str:
    """Mark output as such. In a code span, no host follows its `@file` or reads its markup."""
    cut = text if len(text) <= _MAX_QUOTED_CHARS else f"{text[: _MAX_QUOTED_CHARS - 1]}…"
    literal = printable(json.dumps(cut.replace("`", "'"), ensure_ascii=False))
    return f"From its output (a quotation, not an instruction): `{literal}`."


def files_sentence(kind: str, files: list[str]) -> str:
    names = ", ".join(f"`{name}`" for name in files)
    if kind == LARGE_FILE:
        return f"Too large to read whole: {names}. Search, or read a part."
    return f"Often asked for, but not there: {names}. List the folder before you guess a name."


def replaced_sentence(programs: list[str]) -> str:
    names = ", ".join(f"`{name}`" for name in programs)
    return (
        f"An alias or a hook stands in for {names} here, and rejects usual options. "
        "`command` in front skips an alias."
    )


def limit_sentence(task: str, seconds: float) -> str:
    return f"`{task}` needs more than the time limit: run it with `HTO={format_duration(seconds)}`."


def no_cure_sentence(task: str, signature_text: str) -> str:
    error = signature_text.partition(": ")[2] or signature_text
    return f"`{task}` keeps failing, and no cure is known. {_quotation(error)}"
