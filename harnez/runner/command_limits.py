"""Find the entries of `[exec.limits]` that apply to the steps of a command."""

from __future__ import annotations

from harnez.shell.parse import parse
from harnez.shell.words import Words, name_of, peel, shell_text, verbs_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from harnez.config.cached import CommandLimit

_MAX_SHELL_DEPTH = 4


def entries_for(command: str, entries: list[CommandLimit]) -> list[CommandLimit]:
    """Return, for each step that has any, the first of `entries` that fits it."""
    found = []
    for forms in _steps(command, _MAX_SHELL_DEPTH):
        fitting = (entry for entry in entries if any(_starts(f, entry["words"]) for f in forms))
        if entry := next(fitting, None):
            found.append(entry)
    return found


def _steps(command: str, depth: int) -> Iterator[list[Words]]:
    """Yield each step's words, with and without each wrapper: `uv run pytest` is `pytest` too."""
    for step in parse(command).commands:
        layers, forms, words = peel(step.words), [], step.words
        for name, arguments in layers:
            forms.append(words)
            words = words[len(name.split()) + len(arguments) :]
        if verbs := verbs_of(*layers[-1]):  # `make -C sub test` is `make test`.
            forms.append([layers[-1][0], *verbs])
        yield forms
        if depth and (script := shell_text(*layers[-1])):
            yield from _steps(script, depth - 1)


def _starts(words: Words, leading: list[str]) -> bool:
    return name_of(words) == name_of([*leading]) and words[1 : len(leading)] == leading[1:]
