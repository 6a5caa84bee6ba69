"""Choose the time limit for one command."""

from __future__ import annotations

import os

from harnez.config.cached import Settings
from harnez.core import paths
from harnez.core.durations import format_duration, parse_duration
from harnez.core.errors import HarnezError, Instruction
from harnez.core.text import quoted
from harnez.shell.markers import LIMIT_NAMES, Markers

GRACE_SECONDS = 2.0
TIMED_OUT = 124
NOT_RUN = 125


class Limit:
    """`seconds` is None for no limit. `origin` says where it was set, for people."""

    __slots__ = ("origin", "seconds", "source")

    def __init__(self, seconds: float | None, source: str | None, origin: str) -> None:
        self.seconds = seconds or None
        self.source = source
        self.origin = origin

    def expired(self, program: str) -> Instruction:
        problem = (
            f"stopped after {format_duration(self.seconds or 0)}, the time limit from "
            f"{self.origin}. Put HTO=10m before the command for more time, or HTO=0 for no limit."
        )
        return Instruction(program, "timeout", problem)


def seconds_in(name: str, value: str) -> float:
    seconds = parse_duration(value)
    if seconds is None:
        problem = (
            f"{quoted(value)} is not a duration. Use a form like 90, 500ms, 10m or 1h30m, or 0 "
            "for no limit; the command was not run."
        )
        raise HarnezError(Instruction("harnez exec", name, problem), exit_code=NOT_RUN)
    return seconds


def explicit_limit(markers: Markers) -> Limit | None:
    """Return the longest limit in the command's text, else the one in the environment."""
    inherited = [(name, value) for name in LIMIT_NAMES if (value := os.environ.get(name))]
    limits = [
        Limit(seconds_in(name, value), "prefix", f"{name}={value}")
        for name, value in markers.limits or inherited[:1]
    ]
    return longest(*limits)


def inner_limit(markers: Markers) -> Limit | None:
    """Return the longest limit that the command gives to a `harnez exec` of its own."""
    given = [parse_duration(text) for text in markers.inner_limits]
    return longest(
        *(Limit(seconds, "native", "--timeout") for seconds in given if seconds is not None)
    )


def longest(*limits: Limit | None) -> Limit | None:
    return max(filter(None, limits), key=lambda limit: limit.seconds or float("inf"), default=None)


def native_limit(seconds: float | None, background: bool) -> Limit | None:
    return Limit(seconds, "native", "--timeout") if background or seconds is not None else None


def configured_limit(settings: Settings) -> Limit:
    seconds, path = settings["exec.timeout"], settings.sources.get("exec.timeout")
    if path is None:
        return Limit(seconds, "default", "harnez's default")
    source = "user" if path == paths.user_config() else "repo"
    return Limit(seconds, source, f"exec.timeout in {path}")
