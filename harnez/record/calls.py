"""Record a call that another agent reports. One that is written in Python uses `tool_call`."""

from __future__ import annotations

import functools
import inspect
import os
import subprocess
import time
import traceback
from collections.abc import Callable
from contextlib import suppress
from typing import Any, Literal, Self, TypeVar, cast, get_args, overload

from harnez.calls.context import ProjectContext
from harnez.calls.event import Observation
from harnez.calls.observation import SHELL_TOOL, call_event, call_id
from harnez.calls.sessions import Session, call_file, write_call_file
from harnez.core.durations import now
from harnez.core.environment import is_disabled
from harnez.core.errors import HarnezError
from harnez.core.files import read_text
from harnez.core.hashing import random_id
from harnez.core.log import log_error
from harnez.journal.writer import record
from harnez.shell.markers import TICKET

_Function = TypeVar("_Function", bound=Callable[..., Any])
Outcome = Literal["ok", "benign", "failed", "timeout", "denied", "cancelled"]
"""An event's `Status`, whose values are not there at run time to check input against."""
_OUTCOMES = (None, *get_args(Outcome))


class ToolCall:
    """What `tool_call` returns: a context manager, sync or async, and a decorator.

    Inside the block, set `exit_code`, `error` or `outcome` for a failure that raises nothing.
    """

    def __init__(self, seen: Observation, agent: str, session_id: str | None) -> None:
        self._seen, self._agent, self._session_id = seen, agent, session_id
        self.id = ""
        """Once the block is entered: the row's id, which `harnez rate --call` takes."""
        self.exit_code: int | None = None
        self.error: str | None = None
        self.outcome: Outcome | None = None

    def __enter__(self) -> Self:
        if not self._seen["tool"]:
            raise TypeError('name the tool, as in: with harnez.tool_call("search")')
        self.id, self.exit_code, self.error, self.outcome = random_id(), None, None, None
        self._context: ProjectContext | None = None
        self._started_at = now()
        # If the process dies, the call is still there, as unknown.
        self._write(lambda: {"status": None})
        self._began = time.monotonic()
        return self

    def __exit__(self, kind: object, raised: BaseException | None, trace: object) -> None:
        duration_ms = round((time.monotonic() - self._began) * 1000)
        self._write(lambda: {"ended_at": now(), "duration_ms": duration_ms, **self._ending(raised)})

    async def __aenter__(self) -> Self:
        return self.__enter__()

    async def __aexit__(self, kind: object, raised: BaseException | None, trace: object) -> None:
        self.__exit__(kind, raised, trace)

    def __call__(self, function: _Function) -> _Function:
        if inspect.isgeneratorfunction(function) or inspect.isasyncgenfunction(function):
            raise TypeError("a generator returns before it runs. Use `with tool_call(…)` inside it")
        name = self._seen["tool"] or getattr(function, "__name__", type(function).__name__)

        def new_call() -> ToolCall:
            return ToolCall({**self._seen, "tool": name}, self._agent, self._session_id)

        @functools.wraps(function)
        def run(*arguments: Any, **keywords: Any) -> Any:
            with new_call():
                return function(*arguments, **keywords)

        @functools.wraps(function)
        async def run_async(*arguments: Any, **keywords: Any) -> Any:
            with new_call():
                return await function(*arguments, **keywords)

        return cast(_Function, run_async if inspect.iscoroutinefunction(function) else run)

    def _ending(self, raised: BaseException | None) -> Observation:
        outcome = self.outcome if self.outcome in _OUTCOMES else "failed"
        code = self.exit_code if isinstance(self.exit_code, int) else None
        error = str(self.error) if self.error else None
        if isinstance(raised, SystemExit):
            code = int(raised.code) if isinstance(raised.code, int) else int(bool(raised.code))
        elif isinstance(raised, subprocess.CalledProcessError):
            said = raised.stderr or raised.output or ""
            said = said.decode(errors="replace") if isinstance(said, bytes) else said
            code, error = raised.returncode, error or said or str(raised)
        elif isinstance(raised, Exception):
            is_late = isinstance(raised, TimeoutError | subprocess.TimeoutExpired)
            outcome = outcome or ("timeout" if is_late else "failed")
            error = error or "".join(traceback.format_exception_only(raised))
        elif raised is not None:  # Ctrl-C, or a task that was cancelled.
            outcome = outcome or "cancelled"
        return {
            "status": status_of(outcome, code, error) or "ok",
            "exit_code": code,
            "error": error,
        }

    def _write(self, more: Callable[[], Observation]) -> None:
        try:
            self._context = self._context or ProjectContext()
            seen: Observation = {**self._seen, "ref": self.id, "started_at": self._started_at}
            write_call({**seen, **more()}, self._context, self._agent, self._session_id)
        except Exception as error:  # Recording is never worth a call.
            log_error("tool_call", error)


@overload
def tool_call(tool: _Function, /) -> _Function: ...
@overload
def tool_call(
    tool: str | None = None,
    /,
    *,
    command: str | None = None,
    agent: str = "custom",
    session_id: str | None = None,
    subagent_id: str | None = None,
    model: str | None = None,
    ticket: str | None = None,
    expected: bool = False,
) -> ToolCall: ...
def tool_call(
    tool: str | Callable[..., Any] | None = None,
    /,
    *,
    command: str | None = None,
    agent: str = "custom",
    session_id: str | None = None,
    subagent_id: str | None = None,
    model: str | None = None,
    ticket: str | None = None,
    expected: bool = False,
) -> Any:
    """Record a `with` block, or each call of the decorated function, as one tool call.

    An exception makes it a failure, and is raised on unchanged. Arguments and results are never
    stored. The keywords are the fields of `harnez record`.
    """
    seen: Observation = {
        "tool": SHELL_TOOL if command else None if callable(tool) else tool,
        "command": command and str(command),
        "subagent_id": subagent_id,
        "model": model,
        "ticket": ticket and str(ticket),
        "expected": bool(expected),
    }
    call = ToolCall(seen, str(agent), session_id and str(session_id))
    return call(tool) if callable(tool) else call


def named_session(session_id: str | None) -> str | None:
    return session_id or os.environ.get("HARNEZ_SESSION") or None


def status_of(outcome: Outcome | None, exit_code: int | None, error: str | None) -> Outcome | None:
    """Return how a call ended, by the most telling of the three that is given."""
    if outcome is None and exit_code is not None:
        return "failed" if exit_code else "ok"
    return outcome or ("failed" if error else None)


def write_call(
    seen: Observation, context: ProjectContext, agent: str, session_id: str | None
) -> bool:
    """Record a call. Return False if it should have been stored and could not be."""
    if is_disabled() or not context.is_recorded:
        return True
    # A host that this process happens to run in is another agent, so its session is not used.
    session = Session(context.redact_name(agent), None, named_session(session_id))
    seen = {
        **seen,
        "ticket": seen.get("ticket") or os.environ.get(TICKET),
        "branch": context.project.branch,
        "error": None if seen.get("status") == "ok" else seen.get("error"),
    }
    values = _values_across_lines(seen, context, session)
    return record(call_event(seen, context, session, "record", values=values))


def _values_across_lines(seen: Observation, context: ProjectContext, session: Session) -> list[str]:
    """Return the fingerprints of a command's secrets, which an earlier line may have left.

    They wait in a file, since the line with the error may go to another process.
    """
    if not (own_id := seen.get("host_call_id")):
        return []
    session_name, name = context.session_name(session), f"values-{call_id(session, own_id)}"
    with suppress(OSError, HarnezError):
        if not (command := seen.get("command")):
            return read_text(call_file(session_name, name)).split() if seen.get("error") else []
        if values := context.values_in(command):
            write_call_file(session_name, name, "\n".join(values))
    return []
