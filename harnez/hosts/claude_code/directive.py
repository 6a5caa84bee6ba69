"""The comment line that carries a call's intent from PreToolUse to `exec`.

    # harnez id=toolu_01 timeout=300 background HTO=10m@8

A marker in front of a command would keep the command from matching its permission rule. So the
hook lifts the marker into this line, with the byte offset where it stood, and after the
permission check `exec` puts it back: the shell runs exactly what the agent wrote.
"""

from __future__ import annotations

from harnez.core.durations import format_duration, parse_duration
from harnez.shell.markers import EXPECT, LIMIT_NAMES, NAMES, may_hold_markers
from harnez.shell.parse import Assignment, Command, parse, to_bytes

PREFIX = "# harnez "
# After an assignment these are programs, and without it they are syntax.
_KEYWORDS = (
    "! [[ ]] { } case coproc do done elif else end esac fi for foreach function if in noglob "
    "nocorrect repeat select then time until while"
)
_QUOTES = {'"': "%22", "'": "%27"}


class Directive:
    def __init__(self) -> None:
        self.call_id: str | None = None
        self.timeout: float | None = None
        self.background = False
        self.lifted: list[tuple[int, str]] = []

    def __str__(self) -> str:
        words = [f"id={self.call_id}"] if self.call_id and _is_plain(self.call_id) else []
        words += [f"timeout={format_duration(self.timeout)}"] if self.timeout else []
        words += ["background"] * self.background
        escaped = str.maketrans(_QUOTES)
        words += [f"{text.translate(escaped)}@{offset}" for offset, text in self.lifted]
        return PREFIX + " ".join(words)


def read_directive(line: str) -> Directive | None:
    """Return None for a line that is not exactly what the hook would write."""
    if not line.startswith(PREFIX) or not line.isascii():
        return None
    directive = Directive()
    for word in line.removeprefix(PREFIX).split():
        key, _, value = word.partition("=")
        text, _, offset = word.rpartition("@")
        if key == "id":
            directive.call_id = value
        elif key == "timeout":
            directive.timeout = parse_duration(value)
        elif key == "background":
            directive.background = True
        elif key in NAMES and text and offset.isdigit() and len(offset) < 10:
            for quote, escape in _QUOTES.items():
                text = text.replace(escape, quote)
            directive.lifted.append((int(offset), text))
    return directive if str(directive) == line else None


def split_directive(command: str) -> tuple[Directive | None, str]:
    """Return the directive on the first line, if any, and the command as the agent wrote it."""
    line, newline, rest = command.partition("\n")
    directive = read_directive(line) if newline else None
    if not directive:
        return None, command
    if not directive.lifted:
        return directive, rest
    source = to_bytes(rest)
    for offset, text in directive.lifted:
        source = source[:offset] + f"{text} ".encode() + source[offset:]
    try:
        original = source.decode(errors="surrogatepass")
    except UnicodeDecodeError:
        return None, command
    # The rules judged `rest`. A forged line must not make anything else of it.
    return (directive, original) if lift(original) == (rest, directive.lifted) else (None, command)


def lift(command: str) -> tuple[str, list[tuple[int, str]]]:
    """Take out each marker that is a literal prefix of a simple command."""
    if not may_hold_markers(command):
        return command, []
    script, source = parse(command), to_bytes(command)
    chosen = [
        assignment
        for simple in script.commands
        if simple.inside != "substitution" and _is_program(simple)
        for assignment in simple.assignments
        if _can_lift(assignment, source)
    ]
    rest = source
    for assignment in reversed(chosen):
        rest = rest[: assignment.start] + rest[assignment.end + 1 :]
    shorter = rest.decode(errors="surrogatepass")
    if not chosen or not script.is_sound:
        return command, []
    again = parse(shorter)
    if not again.is_sound or _shape(again.commands) != _shape(script.commands):
        return command, []
    return shorter, [(a.start, source[a.start : a.end].decode()) for a in chosen]


def _is_program(command: Command) -> bool:
    return bool(command.words and command.words[0]) and command.words[0] not in _KEYWORDS.split()


def _can_lift(assignment: Assignment, source: bytes) -> bool:
    name, value = assignment.name, assignment.value
    if name not in NAMES or not value or not _is_plain(value):
        return False
    written = source[assignment.start : assignment.end + 1].decode(errors="replace")
    if written not in (f"{name}={mark}{value}{mark} " for mark in ("", *_QUOTES)):
        return False
    if name in LIMIT_NAMES:
        return parse_duration(value) is not None
    return name != EXPECT or value.isalnum()


def _is_plain(text: str) -> bool:
    return len(text) < 200 and text.isascii() and all(c.isalnum() or c in "._/-" for c in text)


def _shape(commands: list[Command]) -> list[object]:
    return [(command.words, command.then, command.inside) for command in commands]
