"""What both ends of the feedback endpoint share: its route and its request."""

import inspect
from collections.abc import Callable
from typing import Annotated, Any

import anyio
from pydantic import BaseModel, BeforeValidator, ConfigDict, Field

from harnez.feedback import Kind, Severity
from harnez.feedback.entry import ANY_CASE, Name, Summary

ROUTE = "/api/feedback"
LOOPBACK = ("localhost", "127.0.0.1", "::1")
MAX_CONTEXT_CHARS = 10_000

_Optional = Annotated[Name | None, BeforeValidator(lambda value: None if value == "" else value)]


class Submission(BaseModel):
    """A request to POST /api/feedback. Other fields are ignored; the token names the operator."""

    model_config = ConfigDict(title="Feedback request", coerce_numbers_to_str=True)

    summary: Summary
    context: Annotated[str, Field(max_length=MAX_CONTEXT_CHARS)] | None = None
    kind: Annotated[Kind, ANY_CASE] = "bug"
    severity: Annotated[Severity, ANY_CASE] = "medium"
    product: _Optional = None
    tool_name: _Optional = None
    error_code: _Optional = None


async def call_maybe_async(function: Callable[..., Any], *arguments: Any) -> Any:
    """Call a user's function, sync or async, in the caller's context and without blocking."""
    result = await anyio.to_thread.run_sync(function, *arguments, abandon_on_cancel=True)
    return await result if inspect.isawaitable(result) else result
