"""`harnez exec`: choose the limit, record the start, run the command, record the end."""

from __future__ import annotations

import os
import time

from harnez.capture import limits
from harnez.capture.ancestry import original_environment
from harnez.capture.calls import SHELL_TOOL, call_event
from harnez.capture.events import Place, is_disabled, is_true, now
from harnez.capture.launchers import name_of, shell_text
from harnez.capture.markers import EXPECT, TICKET, Markers, markers_in, markers_in_text
from harnez.capture.notices import is_news, record, report_config
from harnez.capture.run import Result, Runner
from harnez.capture.session import current_session
from harnez.capture.shell import from_argv, quote
from harnez.hashing import random_id
from harnez.instruction import Instruction, Refusal, warn

TYPE_CHECKING = False
if TYPE_CHECKING:
    from harnez.capture.events import Event, Sighting


class Request:
    """A command to run. With `host` set, exec stands in for that host's own shell call."""

    def __init__(self) -> None:
        self.argv: list[str] = []
        self.env: dict[str, str] = {}
        """Added to the child's environment."""
        self.command: str | None = None
        """The text to record."""
        self.markers = Markers()
        self.timeout: float | None = None
        self.background = False
        self.expect_failure = False
        self.ticket: str | None = None
        self.session: str | None = None
        self.host: str | None = None
        self.host_call_id: str | None = None
        self.knows_intent = True
        """False when the command could not be told from the host's script, nor its markers read."""

    def set_command(self, words: list[str]) -> None:
        """Take the words after `--`, of which leading `NAME=value` ones go to the environment."""
        command = from_argv(words)
        self.argv = words[len(command.assignments) :]
        self.env = {a.name: a.value or "" for a in command.assignments}
        script = shell_text(name_of(command.words), command.words[1:])
        if script is not None and len(words) == 3 and not self.env:
            self.command, self.markers = script, markers_in_text(script)
        else:
            prefix = [f"{name}={quote(value)}" for name, value in self.env.items()]
            self.command = " ".join([*prefix, *map(quote, self.argv)])
            self.markers = markers_in([command])


def execute(request: Request) -> Result:
    """Run the request. Only a bad marker, as a `Refusal`, keeps the command from running."""
    env = {**original_environment(), **request.env}
    if is_disabled():
        Runner().become(request.argv, env)
    explicit = limits.explicit_limit(request.markers)
    runner = Runner()
    try:
        place = Place()
        report_config(place)
        limit = _choose_limit(request, explicit, place)
        start = _start(request, limit, place) if place.recorded else None
    except Exception as error:
        _apologise(error)
        runner.become(request.argv, env)
    # A host acts on its own timeout, often by moving the call to the background.
    is_the_hosts = request.host and not explicit and (request.timeout or request.background)
    enforced = None if is_the_hosts else limit.seconds
    began = time.monotonic()
    try:
        result = runner.run(request.argv, env, enforced)
    except Exception as error:
        # The command has started, so this must not reach a fallback that would start it again.
        problem = f"harnez lost track of the command ({error!r}). Check whether it still runs."
        lost = Instruction("harnez exec", "internal", problem)
        raise Refusal(lost, exit_code=limits.NOT_RUN) from None
    if result.status == "timeout":
        result.error = str(limit.expired("harnez exec"))
        warn(result.error)
    if start:
        try:
            record(_end(start, result, round((time.monotonic() - began) * 1000), place))
        except Exception as error:
            _apologise(error)
    return result


def _choose_limit(request: Request, explicit: limits.Limit | None, place: Place) -> limits.Limit:
    if explicit:
        return explicit
    native = limits.native_limit(request.timeout, request.background)
    # A limit that the agent could not lift with HTO, or one beside the command's own, is unfair.
    if not request.knows_intent or (request.markers.only_execs and (request.host or not native)):
        return limits.Limit(None, None, "")
    usual = native or limits.configured_limit(place.settings)
    return limits.longest(usual, limits.inner_limit(request.markers)) or usual


def _start(request: Request, limit: limits.Limit, place: Place) -> Event:
    markers = request.markers
    seen: Sighting = {
        "host_call_id": request.host_call_id,
        "tool": SHELL_TOOL,
        "command": request.command,
        "started_at": now(),
        "timeout_s": limit.seconds,
        "timeout_source": limit.source,
        "expected": request.expect_failure or markers.expected or is_true(os.environ.get(EXPECT)),
        "ticket": request.ticket or markers.ticket or os.environ.get(TICKET),
        "branch": place.project.branch,
    }
    session = current_session(request.session, request.host)
    event = call_event(seen, place, session, "wrapper" if request.host else "exec")
    record(event)
    return event


def _end(start: Event, result: Result, duration_ms: int, place: Place) -> Event:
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
        "error": result.error and place.clean_error(result.error),
    }


def _apologise(error: Exception) -> None:
    if is_news("exec", type(error).__name__):
        detail = error if isinstance(error, OSError | Refusal) else type(error).__name__
        problem = f"harnez failed ({detail}). Run `harnez doctor`; the command runs regardless."
        warn(Instruction("harnez exec", "internal", problem))
