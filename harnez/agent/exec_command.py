"""`harnez exec`: choose the limit, record the start, run the command, record the end."""

from __future__ import annotations

import os

from harnez.calls.context import ProjectContext
from harnez.calls.observation import SHELL_TOOL, call_event
from harnez.core.durations import now, parse_duration
from harnez.core.environment import is_disabled, is_true
from harnez.core.errors import HarnezError, Instruction, warn
from harnez.core.flags import read_flags
from harnez.core.hashing import random_id
from harnez.core.platform import original_environment
from harnez.core.text import shell_quote
from harnez.hosts import HOSTS
from harnez.hosts.base import current_session
from harnez.journal.writer import is_first_today, record, warn_about_config
from harnez.runner import limits
from harnez.runner.child import Result, Runner, pass_on_interrupt
from harnez.shell.markers import EXPECT, TICKET, markers_in, markers_in_text
from harnez.shell.parse import from_argv
from harnez.shell.words import name_of, shell_text

TYPE_CHECKING = False
if TYPE_CHECKING:
    from harnez.calls.event import Event, Observation

# --host and --call are private: the `rewrite` route writes them.
FLAGS = {
    "--timeout": True,
    "--background": False,
    "--expect-failure": False,
    "--ticket": True,
    "--session": True,
    "--host": True,
    "--call": True,
}


class Request:
    """The arguments of `exec`. With `host` set, it stands in for that host's own shell call."""

    def __init__(self, arguments: list[str]) -> None:
        self.flags, words = read_flags("exec", arguments, FLAGS, exit_code=limits.NOT_RUN)
        self.host = self.flags.get("--host")
        command = from_argv(words)
        self.argv = words[len(command.assignments) :]
        self.env = {a.name: a.value or "" for a in command.assignments}
        """The leading `NAME=value` words, which are added to the child's environment."""
        script = shell_text(name_of(command.words), command.words[1:])
        if script is not None and len(words) == 3 and not self.env:  # bash -c SCRIPT
            self.command, self.markers = script, markers_in_text(script)
        else:
            self.command, self.markers = self.words_as_text(), markers_in([command])
        if not self.argv:
            problem = (
                "there is no command to run. Put one after --, as in: harnez exec -- make test"
            )
            raise _error("COMMAND", problem)
        timeout = self.flags.get("--timeout")
        seconds = _seconds("--timeout", timeout) if timeout else None
        is_background = "--background" in self.flags
        self.native_limit = limits.native_limit(seconds, is_background, is_hosts=bool(self.host))

    def words_as_text(self) -> str:
        prefix = [f"{name}={shell_quote(value)}" for name, value in self.env.items()]
        return " ".join([*prefix, *map(shell_quote, self.argv)])


def main(arguments: list[str]) -> int:
    """Run the command. Only a bad flag or marker, as a `HarnezError`, keeps it from running."""
    request = Request(arguments)
    env = {**original_environment(), **request.env}
    if is_disabled():
        Runner().become(request.argv, env)
    _check_markers(request)
    runner = Runner()
    try:
        context = ProjectContext()
        warn_about_config(context)
        limit = limits.choose_limit(
            request.command, request.markers, request.native_limit, context.settings
        )
        start = _record_start(request, limit, context) if context.is_recorded else None
    except Exception as error:
        _warn_of_own_error(error)
        runner.become(request.argv, env)
    try:
        result = runner.run(request.argv, env, limit, request.command)
    except Exception as error:
        # The command has started, so this must not reach a fallback that would start it again.
        problem = f"harnez lost track of the command ({error!r}). Check whether it still runs."
        raise _error("internal", problem) from None
    if result.status == "timeout" and result.error:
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
            _record_end(start, result, context)
        except Exception as error:
            _warn_of_own_error(error)
    pass_on_interrupt(result)
    return result.exit_code


def _error(field: str, problem: str) -> HarnezError:
    return HarnezError(Instruction("harnez exec", field, problem), exit_code=limits.NOT_RUN)


def _seconds(name: str, value: str) -> float:
    """Return the duration in a flag or marker, or refuse to run the command."""
    if (seconds := parse_duration(value)) is None:
        raise _error(name, limits.not_a_duration(name, value, "the command was not run").text)
    return seconds


def _check_markers(request: Request) -> None:
    """Refuse a marker that is not a duration. Only warn of one that an agent inherits."""
    is_in_agent = request.host or any(map(os.environ.get, HOSTS.values()))
    inherited = [] if is_in_agent else limits.inherited_markers()
    for name, value in request.markers.limits or inherited:
        _seconds(name, value)
    if warning := limits.inherited_marker_warning():
        warn(warning)


def _retry_line(message: str, request: Request, context: ProjectContext) -> str:
    from harnez.core.launcher import typed_name
    from harnez.runner.retry import retry_line

    if request.host:  # A hook has wrapped the agent's command.
        return retry_line(message, request.command, context)
    words = [typed_name(), "exec"]
    for flag in ("--ticket", "--session", "--expect-failure"):
        if flag in request.flags:
            words += [flag, shell_quote(request.flags[flag])] if FLAGS[flag] else [flag]
    # Quoting a script could hide a secret in it from the redaction.
    command = "" if context.values_in(request.command) else request.words_as_text()
    return retry_line(message, command, context, " ".join([*words, "-- "]))


def _record_start(request: Request, limit: limits.Limit, context: ProjectContext) -> Event:
    flags, markers = request.flags, request.markers
    session = current_session(flags.get("--session"), request.host)
    is_expected = "--expect-failure" in flags or markers.expected
    seen: Observation = {
        "host_call_id": flags.get("--call"),
        "tool": SHELL_TOOL,
        "command": request.command,
        "started_at": now(),
        "timeout_s": limit.seconds,
        "timeout_source": limit.source,
        "expected": is_expected or is_true(os.environ.get(EXPECT)),
        "ticket": flags.get("--ticket") or markers.ticket or os.environ.get(TICKET),
        "branch": context.project.branch,
    }
    event = call_event(seen, context, session, "wrapper" if request.host else "exec")
    record(event)
    return event


def _record_end(start: Event, result: Result, context: ProjectContext) -> None:
    # It repeats the start, so that either line alone makes a row.
    ended_at = now()
    end = start.replaced(id=random_id(), ts=ended_at, ended_at=ended_at)
    end.duration_ms = round(result.seconds * 1000)
    end.status, end.exit_code = result.status, result.exit_code
    end.error = result.error and context.redact_error(result.error)
    record(end)


def _warn_of_own_error(error: Exception) -> None:
    if is_first_today("exec", type(error).__name__):
        detail = error if isinstance(error, OSError | HarnezError) else type(error).__name__
        problem = f"harnez failed ({detail}). Run `harnez doctor`; the command runs regardless."
        warn(Instruction("harnez exec", "internal", problem))
