"""Find the arguments of a command that sets a password, as in `rabbitmqctl add_user NAME WORD`.

Programs differ in which argument is the password, so all that could be it are masked.
"""

from __future__ import annotations

import re

from harnez.redact.names import COMMON_WORDS
from harnez.redact.shell import ShellText, Span
from harnez.redact.values import is_placeholder, read_value

_MAX_ARGUMENTS = 12
_MAX_LEAD_CHARS = 80
_ONLY_NAMES_IT = r"\b(?:grep|rg|which|install) [^\n;|&]*+\Z"
_NEXT_ARGUMENT = r"(?:[ \t]|\\\n)++(?![#;|&<>)\n]|\d[<>]|\Z)"
_OPTION_OR_PLACE = r"-.*|/[a-z]++(?:[:/].*)?|\w{0,20}+:?//.*|[\w./-]*(?:/|\.[a-z]{1,4})|[A-Z]:"


def find_arguments(shell: ShellText, command: re.Pattern[str]) -> list[Span]:
    """Return the arguments after each `command` but for options, places and a leading name."""
    text, spans, at = shell.text, [], 0
    while found := command.search(text, at):
        arguments, at = _arguments(shell, found.end())
        if re.search(_ONLY_NAMES_IT, text[max(found.start() - _MAX_LEAD_CHARS, 0) : found.start()]):
            continue
        is_value = [not re.fullmatch(_OPTION_OR_PLACE, text[start:end]) for start, end in arguments]
        values = [number for number, is_one in enumerate(is_value) if is_one]
        if values[1:] and values[1] == values[0] + 1:
            del values[0]  # The user's name.
        spans += [arguments[number] for number in values]
    return [span for span in spans if not is_placeholder(shell, span)]


def _arguments(shell: ShellText, at: int) -> tuple[list[Span], int]:
    """Return the words up to the end of a command, and that end. A sentence has none."""
    text, gap = shell.text, re.compile(_NEXT_ARGUMENT)
    arguments: list[Span] = []
    while len(arguments) < _MAX_ARGUMENTS and (found := gap.match(text, at)):
        start, at = read_value(shell, found.end())
        if len(arguments) < 2 and at - start > 1 and text[found.end() : at] in COMMON_WORDS:
            return [], at
        arguments.append((start, at))
        if start > found.end():
            at += text.startswith("\\", at) + 1  # The closing quote.
    return arguments, at
