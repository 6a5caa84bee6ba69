"""What a feedback entry holds."""

from collections.abc import Sequence
from datetime import UTC, datetime
from typing import Annotated, Any, Literal, get_args

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, ValidationError
from pydantic_core import ErrorDetails

from harnez.core.errors import Instruction
from harnez.core.hashing import random_id
from harnez.core.text import closest, lower_text, quoted
from harnez.feedback import Kind, Severity, Status
from harnez.redact import redact

MAX_SUMMARY_CHARS = 500
MAX_NAME_CHARS = 300
# With its heading, a body still fits in a GitHub issue.
MAX_BODY_CHARS = 60_000

ANY_CASE = BeforeValidator(lower_text)
_ONE_LINE = BeforeValidator(lambda value: one_line(value) if isinstance(value, str) else value)
Summary = Annotated[str, Field(min_length=1, max_length=MAX_SUMMARY_CHARS), _ONE_LINE]
Name = Annotated[str, Field(min_length=1, max_length=MAX_NAME_CHARS), _ONE_LINE]

_CHOICES = {
    "type": ("feedback",),
    "kind": get_args(Kind),
    "severity": get_args(Severity),
    "status": get_args(Status),
}


def one_line(text: str) -> str:
    return " ".join(text.replace("\0", " ").split())


def _with_zone(time: datetime) -> datetime:
    if not 1970 <= time.year < 9999:
        raise ValueError("its year is out of range. Use a form like 2026-01-31T14:00:00Z")
    return time if time.tzinfo else time.replace(tzinfo=UTC)


class FrontMatter(BaseModel):
    """The front matter of a feedback entry. Fields of your own are kept."""

    model_config = ConfigDict(
        title="Feedback entry",
        extra="allow",
        frozen=True,
        coerce_numbers_to_str=True,
        use_attribute_docstrings=True,
    )

    type: Annotated[Literal["feedback"], ANY_CASE]
    version: Literal[1] = 1
    """The format of this file."""
    id: Annotated[str, Field(pattern=r"^fb_[0-9a-z]{10}$"), ANY_CASE]
    kind: Annotated[Kind, ANY_CASE]
    severity: Annotated[Severity, ANY_CASE]
    summary: Summary
    status: Annotated[Status, ANY_CASE]
    reported_by: Name
    """An agent's id, a person's name, or an operator's email address."""
    created_at: Annotated[datetime, AfterValidator(_with_zone)] | None = None
    call: Name | None = None
    """The id of the tool call that it is about."""
    ticket: Name | None = None
    """The ticket that was being worked on."""
    product: Name | None = None
    """The MCP server that sent it."""
    tool_name: Name | None = None
    error_code: Name | None = None
    promoted_ticket: Name | None = None
    """The ticket that was made from it."""
    promoted_github: Name | None = None
    """The address of the GitHub issue that was made from it."""
    status_reason: Annotated[str, BeforeValidator(str)] | None = None
    """Why it has its status, from `triage --reason`."""
    github_pending: bool | None = None
    """True while it is not known whether `gh` made the issue."""


class FeedbackEntry(FrontMatter):
    """One piece of feedback: its front matter and its Markdown body."""

    body: str = ""


class _NewEntry(FeedbackEntry):
    body: Annotated[str, Field(max_length=MAX_BODY_CHARS)] = ""


def new_entry(**fields: Any) -> FeedbackEntry:
    """Check what someone reports, or raise `ValidationError`. Pass the result to `redacted`."""
    now = datetime.now(UTC).replace(microsecond=0)
    fixed = {"type": "feedback", "id": new_id(), "status": "open", "created_at": now}
    return _NewEntry.model_validate({**fields, **fixed})


def redacted(entry: FeedbackEntry, patterns: Sequence[str]) -> FeedbackEntry:
    """Return the entry without its secrets, each field cut to its limit again."""
    values = entry.model_dump()
    limits = {"summary": MAX_SUMMARY_CHARS, "body": MAX_BODY_CHARS}
    for name, value in values.items():
        if isinstance(value, str) and name not in ("id", *_CHOICES):
            masked = redact(value, patterns, is_name=name not in (*limits, "status_reason"))
            values[name] = masked[: limits.get(name, MAX_NAME_CHARS)]
    return FeedbackEntry.model_validate(values)


def new_id() -> str:
    return f"fb_{random_id()[:10]}"


def validation_problems(
    invalid: ValidationError, where: str, prefix: str = ""
) -> list[Instruction]:
    """Turn each of pydantic's errors into an instruction. `prefix` is `--` for flags."""
    problems = []
    for error in invalid.errors():
        name = ".".join(map(str, error["loc"]))
        field = prefix + name.replace("_", "-") if prefix else name
        problems.append(Instruction(where, field, _explain(name, error)))
    return problems


def _explain(name: str, error: ErrorDetails) -> str:
    value = error["input"]
    absent = error["type"] in ("missing", "string_too_short") or value is None
    wrong = "it is missing or empty" if absent else f"{quoted(value)} does not fit"
    if name in _CHOICES:
        options = _CHOICES[name] if absent else closest(str(value)[:80], _CHOICES[name])
        return f"{wrong}. Use one of: {', '.join(options)}."
    if name == "id":
        return f'{wrong}. Use "fb_" and 10 letters or digits, such as {new_id()}.'
    if error["type"] == "string_too_long":
        return f"it is longer than {error['ctx']['max_length']:,} characters. Shorten it."
    if absent:
        return f"{wrong}. Give it one line of text."
    if error["type"] == "string_type":
        return f'{wrong}. Write it as text, in "double quotes".'
    return f"{wrong}. {error['msg']}.".replace(". Value error, ", ": ")
