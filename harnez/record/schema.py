"""One line of input to `harnez record`."""

from datetime import UTC, datetime, timedelta
from typing import Annotated, Literal

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    StringConstraints,
)

from harnez.calls.context import MAX_NAME_CHARS
from harnez.calls.event import Status
from harnez.core.text import lower_text

VERSION = 1
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_MAX_DURATION_MS = 365 * 86_400_000


def _in_range(moment: datetime) -> datetime:
    if not 2000 <= moment.year < 2100:
        raise ValueError("Input should be a time from the year 2000 to 2099")
    return moment if moment.tzinfo else moment.replace(tzinfo=UTC)


def microseconds(moment: datetime | None) -> int | None:
    return None if moment is None else (moment - _EPOCH) // timedelta(microseconds=1)


_Name = Annotated[str, StringConstraints(strip_whitespace=True, max_length=MAX_NAME_CHARS)]
_Time = Annotated[datetime, AfterValidator(_in_range)]
_Outcome = Annotated[Status, BeforeValidator(lower_text)]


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
    outcome: _Outcome | None = None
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
