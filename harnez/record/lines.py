"""Record calls from JSON Lines, each as it arrives. A bad line costs only itself."""

import json
import os
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from functools import lru_cache
from typing import Annotated, BinaryIO, Literal

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    StringConstraints,
    ValidationError,
)

from harnez.calls.context import MAX_NAME_CHARS, ProjectContext
from harnez.calls.event import Observation
from harnez.calls.observation import SHELL_TOOL
from harnez.core import paths
from harnez.core.durations import now
from harnez.core.errors import HarnezError, Instruction
from harnez.core.text import closest, lower_text
from harnez.record.calls import Outcome, named_session, status_of, write_call

MAX_LINE_LENGTH = 8 << 20
_SOURCE = "harnez schema record"
_CONTEXT_CACHE_SECONDS = 5
_VERSION = 1
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_MAX_DURATION_MS = 365 * 86_400_000


def _in_range(moment: datetime) -> datetime:
    if not 2000 <= moment.year < 2100:
        raise ValueError("Input should be a time from the year 2000 to 2099")
    return moment if moment.tzinfo else moment.replace(tzinfo=UTC)


def _microseconds(moment: datetime | None) -> int | None:
    return None if moment is None else (moment - _EPOCH) // timedelta(microseconds=1)


_Name = Annotated[str, StringConstraints(strip_whitespace=True, max_length=MAX_NAME_CHARS)]
_Time = Annotated[datetime, AfterValidator(_in_range)]


class ReportedCall(BaseModel):
    """A tool call, or its start or its end. It needs `tool` or `command`."""

    model_config = ConfigDict(
        title="Recorded call",
        extra="forbid",
        coerce_numbers_to_str=True,
        allow_inf_nan=False,
        use_attribute_docstrings=True,
    )

    version: Literal[1] = 1
    """The version of this format."""
    tool: _Name | None = None
    """The tool's name. A call with a command is always stored under Bash."""
    command: str | None = None
    """The text of a shell call."""
    id: _Name | None = None
    """Your id for the call. Lines with one agent, session and id make one row."""
    session_id: _Name | None = None
    """The conversation; by default --session, HARNEZ_SESSION, then the terminal's session."""
    agent: _Name | None = None
    """The name of your agent or framework; by default --agent."""
    subagent_id: _Name | None = None
    """The subagent that made the call."""
    model: _Name | None = None
    """The model that asked for the call."""
    cwd: Annotated[str, StringConstraints(max_length=4096, pattern=r"^[^\x00]*$")] | None = None
    """Where it ran, which decides its project; by default the working folder."""
    started_at: _Time | None = None
    """ISO 8601 (UTC without a zone), or Unix time in seconds or milliseconds."""
    ended_at: _Time | None = None
    """In the same form."""
    duration_ms: Annotated[float, Field(ge=0, le=_MAX_DURATION_MS)] | None = None
    """By default the time from start to end."""
    outcome: Annotated[Outcome, BeforeValidator(lower_text)] | None = None
    """By default from exit_code, else failed if there is an error, else it is still running."""
    exit_code: Annotated[int, Field(ge=-(2**31), lt=2**31)] | None = None
    """A process's exit status."""
    error: str | None = None
    """What went wrong. A redacted excerpt is stored."""
    expected: bool | None = None
    """True if a failure was expected, so that it is not counted."""
    timeout_s: Annotated[float, Field(gt=0)] | None = None
    """The time limit that you gave the call."""
    ticket: _Name | None = None
    """The ticket that the call is for."""


class _BadLine(Exception):
    """Its arguments are the field and the problem. Neither quotes a value, which may be secret."""


def record_lines(stream: BinaryIO, agent: str, session_id: str | None) -> Iterator[Instruction]:
    """Yield an instruction for each line that was not stored."""
    # A stream may last for days, in which the branch and the settings change.
    context_at = lru_cache(maxsize=64)(
        lambda cwd, _period: ProjectContext(os.path.abspath(cwd) if cwd else os.curdir)
    )
    for number, line in enumerate(_lines(stream), start=1):
        try:
            if call := _parse(line):
                session = named_session(call.session_id or session_id)
                _check(call, session)
                context = context_at(call.cwd, now() // (_CONTEXT_CACHE_SECONDS * 1_000_000))
                if not write_call(_observation(call), context, call.agent or agent, session):
                    problem = f"line {number} and those after it were not stored. Make it writable."
                    raise HarnezError(Instruction(paths.store(), "store", problem))
        except _BadLine as bad:
            field, problem = bad.args
            yield Instruction(f"line {number}", field, f"{problem}; it was not stored.", _SOURCE)


def _lines(stream: BinaryIO) -> Iterator[bytes]:
    """Yield the input's lines, each cut at the limit."""
    while line := stream.readline(MAX_LINE_LENGTH + 1):
        rest = line
        while len(rest) > MAX_LINE_LENGTH and not rest.endswith(b"\n"):
            rest = stream.readline(MAX_LINE_LENGTH + 1)
        yield line


def _parse(line: bytes) -> ReportedCall | None:
    if len(line) > MAX_LINE_LENGTH:
        raise _BadLine("size", f"it is over {MAX_LINE_LENGTH >> 20} MiB. Shorten `error`")
    if not (text := line.decode("utf-8-sig", errors="replace").strip()):
        return None
    try:
        fields = json.loads(text)
    except (ValueError, RecursionError):
        fields = None
    if not isinstance(fields, dict):
        raise _BadLine(
            "syntax", 'it is not a JSON object. Write one a line, as in {"tool": "search"}'
        )
    if isinstance(version := fields.get("version"), int) and version > _VERSION:
        raise _BadLine("version", f"this harnez reads version {_VERSION}. Upgrade harnez")
    # Output that was cut to length may end in half a surrogate pair.
    whole = {
        key: value.encode(errors="replace").decode() if isinstance(value, str) else value
        for key, value in fields.items()
    }
    try:
        return ReportedCall.model_validate(whole)
    except ValidationError as error:
        first = error.errors()[0]
        field = str(next(iter(first["loc"]), "syntax"))[:80]
        if first["type"] == "extra_forbidden":
            known = ", ".join(closest(field, ReportedCall.model_fields))
            problem = f"there is no such field. Drop it, or use one of: {known}"
            raise _BadLine(field, problem) from None
        raise _BadLine(
            field, first["msg"].removeprefix("Value error, ").replace("Input", "it")
        ) from None


def _check(call: ReportedCall, session: str | None) -> None:
    if not (call.tool or call.command):
        raise _BadLine("tool", "it is missing. Name the tool, or give a shell call's `command`")
    if call.id and not session:
        problem = "an id needs a session, or two runs' calls could merge. Add it, or use --session"
        raise _BadLine("session_id", problem)
    if call.started_at and call.ended_at and call.ended_at < call.started_at:
        raise _BadLine("ended_at", "it is before started_at. Check that both have their zone")


def _observation(call: ReportedCall) -> Observation:
    status = status_of(call.outcome, call.exit_code, call.error)
    started, ended = _microseconds(call.started_at), _microseconds(call.ended_at)
    if call.duration_ms is not None:
        length = round(call.duration_ms * 1000)
        ended = ended or (started + length if started else now())
        started = started or ended - length
    elif status and call.id and not started:  # Its start may have come in an earlier line.
        ended = ended or now()
    return {
        "host_call_id": call.id,
        "tool": SHELL_TOOL if call.command else call.tool,
        "command": call.command,
        "subagent_id": call.subagent_id,
        "model": call.model,
        "started_at": started,
        "ended_at": ended,
        "duration_ms": None if call.duration_ms is None else round(call.duration_ms),
        "status": status,
        "exit_code": call.exit_code,
        "error": call.error,
        "expected": call.expected,
        "timeout_s": call.timeout_s,
        "timeout_source": "native" if call.timeout_s else None,
        "ticket": call.ticket,
    }
