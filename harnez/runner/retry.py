"""Word the command that an agent is to run after its own has reached the time limit."""

import re

from harnez.calls.context import MAX_COMMAND_CHARS, ProjectContext
from harnez.calls.observation import LISTENING_SIGN
from harnez.core.durations import format_duration, parse_duration
from harnez.runner.limits import STOPPED_AFTER
from harnez.shell.markers import KEYWORDS, LIMIT_NAMES, markers_in_text
from harnez.shell.parse import parse

_MIN_SECONDS = 600
_MAX_QUOTED_CHARS = 400
_IN_BACKGROUND = ">>server.log 2>&1 &"


def retry_line(
    message: str, command: str, context: ProjectContext, launcher: str = "", escaped_chars: str = ""
) -> str:
    """Return the line that follows a limit's `message`. It ends in the whole command to run.

    `launcher` is what the agent typed in front of the command: `harnez exec` and its flags. The
    line goes into logs and transcripts, so a command that holds a secret is not repeated. Nor is a
    long one, one of several lines, or one with `escaped_chars`, which the host would alter.
    """
    command = command.strip()
    whole = launcher + command
    is_quotable = (
        0 < len(command) <= _MAX_QUOTED_CHARS
        and whole.isprintable()
        and set(escaped_chars).isdisjoint(whole)
        and context.redact(whole, MAX_COMMAND_CHARS) == whole
    )
    if LISTENING_SIGN in message:
        how = "Run it in the background, with your tool's option for that"
        if not set(escaped_chars).isdisjoint(_IN_BACKGROUND):
            return f"{how}."
        if is_quotable and "#" not in command:  # A comment would swallow the ending.
            return f"{how} or as: {_as_one_step(command)} {_IN_BACKGROUND}"
        return f"{how} or by ending its line with: {_IN_BACKGROUND}"
    seconds = parse_duration(message.partition(STOPPED_AFTER)[2].partition(",")[0]) or 0
    marker = f"HTO={format_duration(max(2 * seconds, _MIN_SECONDS))}"
    if is_quotable:
        again = launcher + _with_marker(command, marker, bool(launcher))
        # Told only "for more time, run", a small model repeats its call as it was.
        return f"Do not repeat it. If it needs more time, run this instead: {again}"
    if launcher:
        return f"If it needs more time, run it with this right after `harnez exec --`: {marker}"
    return f"If it needs more time, run the same command again with this line above it: {marker}"


def _with_marker(command: str, marker: str, is_argv: bool) -> str:
    """Put `marker` in place of the command's own limit, or else in front. It governs every step."""
    assignments = (each for step in parse(command).commands for each in step.assignments)
    if own := [each for each in assignments if each.name in LIMIT_NAMES]:
        source = command.encode()
        return source[: own[-1].start].decode() + marker + source[own[-1].end :].decode()
    program = re.match(r"([\w./-]+)(?! *\()(?:[ =]|$)", command)
    takes_prefix = program and program[1] not in KEYWORDS and not markers_in_text(command).limits
    if not (is_argv or takes_prefix):
        return f"{marker}; {command}"
    # Its reader would take a marker before `cd` for a mistake.
    folder = re.match(r"cd [\w./~-]+ && ", command)
    rest = command[folder.end() :] if folder else ""
    if folder and _with_marker(rest, marker, is_argv).startswith(f"{marker} "):
        return f"{folder[0]}{marker} {rest}"
    return f"{marker} {command}"


def _as_one_step(command: str) -> str:
    """Group several steps, so that none of them keeps the call's output open."""
    return (
        command
        if [step.text for step in parse(command).commands] == [command]
        else f"( {command} )"
    )
