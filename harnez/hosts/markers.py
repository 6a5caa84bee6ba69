"""Take markers out of a command, so that it matches the same permission rules as without them."""

from __future__ import annotations

from harnez.core.durations import parse_duration
from harnez.shell.markers import EXPECT, LIMIT_NAMES, NAMES, may_hold_markers
from harnez.shell.parse import Assignment, Command, parse, to_bytes
from harnez.shell.wrappers import name_of

Removed = list[tuple[int, str]]
"""Each marker's byte offset in the whole command, and its text."""

# After an assignment these are programs, and without it they are syntax.
_KEYWORDS = (
    "! [[ ]] { } case coproc do done elif else end esac fi for foreach function if in noglob "
    "nocorrect repeat select then time until while"
)


def split_markers(command: str) -> tuple[str, Removed]:
    """Take out each marker that is a literal prefix of a simple command."""
    if not may_hold_markers(command):
        return command, []
    script, source = parse(command), to_bytes(command)
    chosen = [
        assignment
        for simple in script.commands
        if simple.inside != "substitution" and _is_program(simple)
        for assignment in simple.assignments
        if _can_remove(assignment, source)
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
    return shorter, [(a.start, source[a.start : a.end + 1].decode()) for a in chosen]


def with_markers(shorter: str, removed: Removed) -> str:
    """Return the command as the agent wrote it."""
    source = to_bytes(shorter)
    for offset, text in removed:
        source = source[:offset] + text.encode() + source[offset:]
    return source.decode(errors="replace")


def _is_program(command: Command) -> bool:
    """A marker in front of harnez itself stays, since that reads it from its environment."""
    first = command.words[0] if command.words else None
    return bool(first) and first not in _KEYWORDS.split() and name_of(command.words) != "harnez"


def _can_remove(assignment: Assignment, source: bytes) -> bool:
    name, value = assignment.name, assignment.value
    if name not in NAMES or not value or not _is_plain(value):
        return False
    written = source[assignment.start : assignment.end + 1].decode(errors="replace")
    if written not in (f"{name}={mark}{value}{mark} " for mark in ("", "'", '"')):
        return False
    if name in LIMIT_NAMES:
        return parse_duration(value) is not None
    return name != EXPECT or value.isalnum()


def _is_plain(text: str) -> bool:
    return len(text) < 200 and text.isascii() and all(c.isalnum() or c in "._/-" for c in text)


def _shape(commands: list[Command]) -> list[object]:
    return [(command.words, command.then, command.inside) for command in commands]
