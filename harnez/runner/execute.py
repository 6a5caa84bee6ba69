"""`harnez exec`: choose the limit, record the start, run the command, record the end."""

from __future__ import annotations

import os
import time

from harnez.calls.context import ProjectContext
from harnez.calls.observation import SHELL_TOOL, call_event
from harnez.core.durations import now
from harnez.core.environment import is_disabled, is_true
from harnez.core.errors import HarnezError, Instruction, warn
from harnez.core.hashing import random_id
from harnez.core.platform import original_environment
from harnez.core.text import shell_quote
from harnez.journal.recording import is_first_today, record, warn_about_config
from harnez.runner import limits
from harnez.runner.child import Result, Runner
from harnez.shell.markers import EXPECT, TICKET, Markers, markers_in, markers_in_text
from harnez.shell.parse import from_argv
from harnez.shell.words import name_of, shell_text

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from harnez.calls.event import Event, Observation
    from harnez.calls.sessions import Session


class Request:
    """A command to run. With `host` set, exec stands in for that host's own shell call."""

    def __init__(self) -> None:
        self.argv: list[str] = []
        self.env: dict[str, str] = {}
        """Added to the child's environment."""
        self.command = ""
        """The text to record."""
        self.markers = Markers()
        self.timeout: float | None = None
        self.background = False
        self.expect_failure = False
        self.ticket: str | None = None
        self.kept_flags: list[str] = []
        """The flags to give again when it is run with more time."""
        self.host: str | None = None
        self.host_call_id: str | None = None
        self.is_in_agent = False

    def set_command(self, words: list[str]) -> None:
        """Take the words after `--`, of which leading `NAME=value` ones go to the environment."""
        command = from_argv(words)
        self.argv = words[len(command.assignments) :]
        self.env = {a.name: a.value or "" for a in command.assignments}
        script = shell_text(name_of(command.words), command.words[1:])
        if script is not None and len(words) == 3 and not self.env:
            self.command, self.markers = script, markers_in_text(script)
        else:
            self.command, self.markers = self.words_as_text(), markers_in([command])

    def words_as_text(self) -> str:
        prefix = [f"{name}={shell_quote(value)}" for name, value in self.env.items()]
        return " ".join([*prefix, *map(shell_quote, self.argv)])


def execute(request: Request, find_session: Callable[[], Session]) -> Result:
    """Run the request. Only a bad marker, as a `HarnezError`, keeps the command from running."""
    env = {**original_environment(), **request.env}
    if is_disabled():
        Runner().become(request.argv, env)
    _check_markers(request)
    runner = Runner()
    try:
        context = ProjectContext()
        warn_about_config(context)
        native = limits.native_limit(
            request.timeout, request.background, is_hosts=bool(request.host)
        )
        limit = limits.choose_limit(request.command, request.markers, native, context.settings)
        start = _start(request, limit, context, find_session()) if context.is_recorded else None
    except Exception as error:
        _warn_of_own_error(error)
        runner.become(request.argv, env)
    began = time.monotonic()
    try:
        own_seconds = None if limit.is_hosts else limit.seconds
        result = runner.run(request.argv, env, own_seconds, request.command)
    except Exception as error:
        # The command has started, so this must not reach a fallback that would start it again.
        problem = f"harnez lost track of the command ({error!r}). Check whether it still runs."
        lost = Instruction("harnez exec", "internal", problem)
        raise HarnezError(lost, exit_code=limits.NOT_RUN) from None
    if result.status == "timeout":
        result.error = limit.expired(result.port)
        warn(result.error)
        try:
            warn(_retry_line(result.error, request, context))
        except Exception as error:
            _warn_of_own_error(error)
    if result.is_still_running:
        problem = "some of its processes could not be stopped from here. End them yourself."
        warn(Instruction("harnez exec", "signal", problem))
    if start:
        try:
            seconds = time.monotonic() - began - result.suspended_s
            record(_end(start, result, round(seconds * 1000), context))
        except Exception as error:
            _warn_of_own_error(error)
    return result


def _retry_line(message: str, request: Request, context: ProjectContext) -> str:
    from harnez.core.launcher import typed_name
    from harnez.runner.retry import retry_line

    if request.host:  # A hook has wrapped the agent's command.
        return retry_line(message, request.command, context)
    launcher = " ".join([typed_name(), "exec", *map(shell_quote, request.kept_flags), "-- "])
    # Quoting a script could hide a secret in it from the redaction.
    has_secret = bool(context.values_in(request.command))
    return retry_line(message, "" if has_secret else request.words_as_text(), context, launcher)


def _check_markers(request: Request) -> None:
    """Refuse a marker that is not a duration. Only warn of one that an agent inherits."""
    inherited = [] if request.markers.limits else limits.inherited_markers()
    for name, value in limits.bad_markers([*request.markers.limits, *inherited]):
        if not (inherited and request.is_in_agent):
            problem = limits.not_a_duration(name, value, "the command was not run")
            raise HarnezError(problem, exit_code=limits.NOT_RUN)
    if warning := inherited_marker_warning():
        warn(warning)


def inherited_marker_warning() -> Instruction | None:
    """Return, once a day, what to say of a bad limit in the environment."""
    for name, value in limits.bad_markers(limits.inherited_markers()):
        if is_first_today(name, value, urgent=False):
            return limits.not_a_duration(name, value, "until your profile is fixed, it is ignored")
    return None


def _start(
    request: Request, limit: limits.Limit, context: ProjectContext, session: Session
) -> Event:
    markers = request.markers
    seen: Observation = {
        "host_call_id": request.host_call_id,
        "tool": SHELL_TOOL,
        "command": request.command,
        "started_at": now(),
        "timeout_s": limit.seconds,
        "timeout_source": limit.source,
        "expected": request.expect_failure or markers.expected or is_true(os.environ.get(EXPECT)),
        "ticket": request.ticket or markers.ticket or os.environ.get(TICKET),
        "branch": context.project.branch,
    }
    event = call_event(seen, context, session, "wrapper" if request.host else "exec")
    record(event)
    return event


def _end(start: Event, result: Result, duration_ms: int, context: ProjectContext) -> Event:
    # It repeats the start, so that either line alone makes a row.
    ended_at = now()
    return {
        **start,
        "id": random_id(),
        "ts": ended_at,
        "ended_at": ended_at,
        "duration_ms": duration_ms,
        "status": result.status,
        "exit_code": result.exit_code,
        "error": result.error and context.redact_error(result.error),
    }


def _warn_of_own_error(error: Exception) -> None:
    if is_first_today("exec", type(error).__name__):
        detail = error if isinstance(error, OSError | HarnezError) else type(error).__name__
        problem = f"harnez failed ({detail}). Run `harnez doctor`; the command runs regardless."
        warn(Instruction("harnez exec", "internal", problem))
