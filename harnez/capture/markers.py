"""Find `HTO=`, `HARNEZ_EXPECT_FAILURE=` and their kin where a shell would see an assignment."""

from __future__ import annotations

from harnez.capture.events import is_true
from harnez.capture.launchers import peel, shell_text
from harnez.capture.shell import Command, is_assignment, parse

LIMIT_NAMES = ("HTO", "HARNEZ_TIMEOUT")
EXPECT = "HARNEZ_EXPECT_FAILURE"
TICKET = "HARNEZ_TICKET"
NAMES = (*LIMIT_NAMES, EXPECT, TICKET)
_DEEPEST_SHELL = 4


class Markers:
    """What a command's text declares. One marker governs the whole call."""

    __slots__ = ("expected", "inner_exec", "limits", "ticket")

    def __init__(self) -> None:
        self.limits: list[tuple[str, str]] = []
        """Name and unchecked value, at most one for each simple command."""
        self.expected = False
        self.ticket: str | None = None
        self.inner_exec: list[str | None] | None = None
        """The flags of a `harnez exec` that the command itself runs."""


def may_hold_markers(text: str) -> bool:
    """The cheap test that spares nearly every call the parser."""
    return "HTO=" in text or "HARNEZ_" in text or ("harnez" in text and " exec" in text)


def markers_in_text(text: str) -> Markers:
    return markers_in(parse(text).commands) if may_hold_markers(text) else Markers()


def markers_in(commands: list[Command]) -> Markers:
    markers = Markers()
    _collect(commands, markers, _DEEPEST_SHELL)
    return markers


def _collect(commands: list[Command], markers: Markers, depth: int) -> None:
    for command in commands:
        values = {a.name: a.value for a in command.assignments}
        layers = peel(command.words)
        for name, arguments in layers:
            if name in ("env", "export", "time", "sudo", "harnez exec"):
                pairs = (word.partition("=") for word in arguments if word and is_assignment(word))
                values.update((key, value) for key, _, value in pairs)
            if name == "harnez exec":
                markers.inner_exec = arguments
                markers.expected |= "--expect-failure" in arguments
        markers.limits += [(name, value) for name in LIMIT_NAMES if (value := values.get(name))][:1]
        markers.expected |= is_true(values.get(EXPECT))
        markers.ticket = values.get(TICKET) or markers.ticket
        script = shell_text(*layers[-1])
        if script and depth and may_hold_markers(script):
            _collect(parse(script).commands, markers, depth - 1)
