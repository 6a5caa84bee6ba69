"""The JSON that is posted to the endpoint."""

from typing import Annotated

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field

from harnez.config.fields import ANY_CASE
from harnez.feedback.constants import MAX_CONTEXT_CHARS, Kind, Severity
from harnez.feedback.entry import Name, Summary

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
