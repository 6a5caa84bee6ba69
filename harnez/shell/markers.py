"""Find `HTO=`, `HARNEZ_EXPECT_FAILURE=` and their kin where a shell would see an assignment."""

from __future__ import annotations

from harnez.core.environment import is_true
from harnez.shell.parse import Command, is_assignment, parse
from harnez.shell.words import peel, shell_text

LIMIT_NAMES = ("HTO", "HARNEZ_TIMEOUT")
EXPECT = "HARNEZ_EXPECT_FAILURE"
TICKET = "HARNEZ_TICKET"
NAMES = (*LIMIT_NAMES, EXPECT, TICKET)
KEYWORDS = (
    "!", "[[", "]]", "{", "}", "case", "coproc", "do", "done", "elif", "else", "end", "esac", "fi",
    "for", "foreach", "function", "if", "in", "noglob", "nocorrect", "repeat", "select", "then",
    "time", "until", "while",
)  # fmt: skip
"""After a marker these are programs, and without it they are syntax."""
_MAX_SHELL_DEPTH = 4


class Markers:
    """What a command's text declares. One marker governs the whole call."""

    def __init__(self) -> None:
        self.limits: list[tuple[str, str]] = []
        """Name and unchecked value, at most one for each simple command."""
        self.expected = False
        self.ticket: str | None = None
        self.inner_limits: list[str] = []
        """What each `harnez exec` that the command itself runs is given as its limit."""
        self.only_execs = False
        """Whether the command does nothing but run `harnez exec`, and change folder."""


def may_hold_markers(text: str) -> bool:
    """Rule out nearly every command by substrings, which spares it the parser."""
    return "HTO=" in text or "HARNEZ_" in text or ("harnez" in text and " exec" in text)


def markers_in_text(text: str) -> Markers:
    return markers_in(parse(text).commands) if may_hold_markers(text) else Markers()


def markers_in(commands: list[Command]) -> Markers:
    markers = Markers()
    _collect(commands, markers, _MAX_SHELL_DEPTH)
    launched = [[name for name, _ in peel(command.words)] for command in commands]
    steps = [names for names in launched if names != ["cd"]]
    markers.only_execs = bool(steps) and all("harnez exec" in names for names in steps)
    return markers


def _read_exec_flags(arguments: list[str | None], markers: Markers) -> None:
    words = [part for word in arguments for part in (word or "").split("=", 1)]
    values = {flag: words[at + 1] for at, flag in enumerate(words[:-1])}
    if limit := values.get("--timeout") or "0" * ("--background" in words):
        markers.inner_limits.append(limit)
    markers.expected |= "--expect-failure" in words
    markers.ticket = values.get("--ticket") or markers.ticket


def _collect(commands: list[Command], markers: Markers, depth: int) -> None:
    for command in commands:
        values = {a.name: a.value for a in command.assignments}
        layers = peel(command.words)
        for name, arguments in layers:
            if name in ("env", "export", "time", "sudo", "harnez exec"):
                pairs = (word.partition("=") for word in arguments if word and is_assignment(word))
                values.update((key, value) for key, _, value in pairs)
            if name == "harnez exec":
                _read_exec_flags(arguments, markers)
        markers.limits += [(name, value) for name in LIMIT_NAMES if (value := values.get(name))][:1]
        markers.expected |= is_true(values.get(EXPECT))
        markers.ticket = values.get(TICKET) or markers.ticket
        script = shell_text(*layers[-1])
        if script and depth and may_hold_markers(script):
            _collect(parse(script).commands, markers, depth - 1)
