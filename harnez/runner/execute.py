"""`harnez exec`: choose the limit, record the start, run the command, record the end."""

from __future__ import annotations

import os
import time

from harnez.core.durations import now
from harnez.core.environment import is_disabled, is_true
from harnez.core.errors import HarnezError, Instruction, warn
from harnez.core.hashing import random_id
from harnez.core.platform import original_environment
from harnez.core.text import shell_quote
from harnez.journal.calls import SHELL_TOOL, call_event
from harnez.journal.context import ProjectContext
from harnez.journal.recording import is_first_today, record, warn_about_config
from harnez.runner import limits
from harnez.runner.child import Result, Runner
from harnez.shell.markers import EXPECT, TICKET, Markers, markers_in, markers_in_text
from harnez.shell.parse import from_argv
from harnez.shell.wrappers import name_of, shell_text

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from harnez.journal.event import Event, Observation
    from harnez.journal.sessions import Session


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
            prefix = [f"{name}={shell_quote(value)}" for name, value in self.env.items()]
            self.command = " ".join([*prefix, *map(shell_quote, self.argv)])
            self.markers = markers_in([command])


def execute(request: Request, find_session: Callable[[], Session]) -> Result:
    """Run the request. Only a bad marker, as a `HarnezError`, keeps the command from running."""
    env = {**original_environment(), **request.env}
    if is_disabled():
        Runner().become(request.argv, env)
    explicit = limits.explicit_limit(request.markers)
    runner = Runner()
    try:
        context = ProjectContext()
        warn_about_config(context)
        limit = _choose_limit(request, explicit, context)
        start = _start(request, limit, context, find_session()) if context.is_recorded else None
    except Exception as error:
        _warn_of_own_error(error)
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
        raise HarnezError(lost, exit_code=limits.NOT_RUN) from None
    if result.status == "timeout":
        result.error = str(limit.expired("harnez exec"))
        warn(result.error)
    if start:
        try:
            record(_end(start, result, round((time.monotonic() - began) * 1000), context))
        except Exception as error:
            _warn_of_own_error(error)
    return result


def _choose_limit(
    request: Request, explicit: limits.Limit | None, context: ProjectContext
) -> limits.Limit:
    if explicit:
        return explicit
    native = limits.native_limit(request.timeout, request.background)
    # A limit that the agent could not lift with HTO, or one beside the command's own, is unfair.
    if not request.knows_intent or (request.markers.only_execs and (request.host or not native)):
        return limits.Limit(None, None, "")
    usual = native or limits.configured_limit(context.settings)
    return limits.longest(usual, limits.inner_limit(request.markers)) or usual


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
