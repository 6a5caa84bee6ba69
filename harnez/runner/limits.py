"""Choose the time limit for one command. `exec` and the watchdog both ask here."""

from __future__ import annotations

import os

from harnez.calls.observation import LISTENING_SIGN
from harnez.config.cached import Settings
from harnez.core import paths
from harnez.core.durations import format_duration, parse_duration
from harnez.core.errors import Instruction
from harnez.core.text import quoted
from harnez.journal.writer import is_first_today
from harnez.shell.markers import LIMIT_NAMES, Markers
from harnez.shell.parse import parse
from harnez.shell.words import Words, name_of, peel, shell_text, verbs_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from harnez.config.cached import CommandLimit


GRACE_SECONDS = 5.0
TIMED_OUT = 124
NOT_RUN = 125
TIMEOUT_SIGN = "harnez exec:timeout — "
"""How the message of a limit starts, by which a host's output is known to tell of one."""
STOPPED_AFTER = "stopped after "

_MAX_SHELL_DEPTH = 4


class Limit:
    """A time limit. `seconds` is None for no limit, and `origin` tells people where it was set."""

    def __init__(self, seconds: float | None, source: str | None, origin: str) -> None:
        self.seconds = seconds or None
        self.source = source
        self.origin = origin
        self.is_hosts = False
        """The host enforces it, often by moving the call to the background."""
        self.is_for_this_command = False
        """A marker or `[exec.limits]` gave it, so a host's shorter timeout should make room."""

    @property
    def own_seconds(self) -> float | None:
        """Return the seconds after which harnez itself must stop the command, if it must."""
        return None if self.is_hosts else self.seconds

    @classmethod
    def from_fields(cls, fields: dict[str, object]) -> Limit:
        """Make a limit again from its `vars`."""
        limit = cls(None, None, "")
        vars(limit).update(fields)
        return limit

    def expired(self, port: int | None = None) -> str:
        """Return the message for a stopped command. `port` is the one that it was serving.

        It has nothing of the command, so it may be stored. `retry_line` says what to run next.
        """
        stopped = f"{STOPPED_AFTER}{format_duration(self.seconds or 0)}"
        advice = "HTO=0 is no limit."
        if port:
            advice = f"{LISTENING_SIGN}{port}, so more time would not help."
        problem = f"{stopped}, the time limit from {self.origin}. {advice}"
        return str(Instruction("harnez exec", "timeout", problem))


def choose_limit(command: str, markers: Markers, native: Limit | None, settings: Settings) -> Limit:
    """Return the first that is set: a marker, `native`, then the config. Bad markers set none."""
    if explicit := _explicit_limit(markers):
        return explicit
    inner = _inner_limit(markers)
    if markers.only_execs and (native is None or native.is_hosts):
        # That `harnez exec` enforces a limit itself, and a second beside it would race.
        limit = Limit(inner.seconds if inner else None, None, "")
        limit.is_hosts, limit.is_for_this_command = True, inner is not None
        return limit
    usual = native or _configured_limit(command, settings)
    if inner and _length(inner) > _length(usual):
        inner.is_hosts = usual.is_hosts
        return inner
    return usual


def native_limit(seconds: float | None, background: bool, *, is_hosts: bool) -> Limit | None:
    if seconds is None and not background:
        return None
    limit = Limit(seconds, "native", "--timeout")
    limit.is_hosts = is_hosts
    return limit


def not_a_duration(name: str, value: str, consequence: str) -> Instruction:
    problem = (
        f"{quoted(value)} is not a duration. Use a form like 90, 500ms, 10m or 1h30m, or 0 for no "
        f"limit; {consequence}."
    )
    return Instruction("harnez exec", name, problem)


def inherited_markers() -> list[tuple[str, str]]:
    return [(name, value) for name in LIMIT_NAMES if (value := os.environ.get(name))][:1]


def bad_markers(markers: list[tuple[str, str]]) -> list[tuple[str, str]]:
    return [(name, value) for name, value in markers if parse_duration(value) is None]


def inherited_marker_warning() -> Instruction | None:
    """Return, once a day, what to say of a bad limit in the environment."""
    for name, value in bad_markers(inherited_markers()):
        if is_first_today(name, value, urgent=False):
            return not_a_duration(name, value, "until your profile is fixed, it is ignored")
    return None


def _explicit_limit(markers: Markers) -> Limit | None:
    """Return the longest limit in the command's text, else the one in the environment."""
    for given in (markers.limits, inherited_markers()):
        limits = [
            Limit(seconds, "prefix", f"{name}={value}")
            for name, value in given
            if (seconds := parse_duration(value)) is not None
        ]
        if limits:
            return _for_this_command(limits)
    return None


def _inner_limit(markers: Markers) -> Limit | None:
    """Return the longest limit that the command gives to a `harnez exec` of its own."""
    given = (parse_duration(text) for text in markers.inner_limits)
    limits = [Limit(seconds, "native", "--timeout") for seconds in given if seconds is not None]
    return _for_this_command(limits) if limits else None


def exceeds_configured(seconds: float, task: str, settings: Settings) -> bool:
    """Tell whether the config gives `task` less time than that."""
    return seconds > _length(_configured_limit(task, settings))


def would_lower(seconds: float, task: str, settings: Settings) -> Instruction | None:
    """Return a warning if this limit for `task`, in the project's config, would lower another.

    The project's entries come before the user's, however few words they have.
    """
    words = task.split()
    for entry in settings.command_limits:
        is_hidden = _source(entry["path"]) == "user" and entry["words"][: len(words)] == words
        if is_hidden and (entry["seconds"] or float("inf")) > seconds:
            other = quoted(" ".join(entry["words"]))
            problem = (
                f"a limit for {quoted(task)} would lower yours for {other}, so none is written. "
                "Add the whole slow command to [exec.limits] yourself."
            )
            return Instruction(entry["path"], "exec.limits", problem)
    return None


def _configured_limit(command: str, settings: Settings) -> Limit:
    entries = settings.command_limits
    may_fit = any(entry["sign"] in command for entry in entries)  # Spares most calls the parser.
    if may_fit and (found := entries_for(command, entries)):
        limits = [
            Limit(entry["seconds"], _source(entry["path"]), f"exec.limits in {entry['path']}")
            for entry in found
        ]
        return _for_this_command(limits)
    seconds, path = settings["exec.timeout"], settings.sources.get("exec.timeout")
    if path is None:
        return Limit(seconds, "default", "harnez's default")
    return Limit(seconds, _source(path), f"exec.timeout in {path}")


def _source(config_path: str) -> str:
    return "user" if config_path == paths.user_config() else "repo"


def _for_this_command(limits: list[Limit]) -> Limit:
    """Return the longest of the limits, marked as chosen for this one command."""
    longest = max(limits, key=_length)
    longest.is_for_this_command = True
    return longest


def _length(limit: Limit) -> float:
    return limit.seconds or float("inf")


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
