"""The JSON that is posted to the endpoint."""

from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field

from harnez.config.fields import ANY_CASE
from harnez.feedback.entry import Name, Summary
from harnez.feedback.vocabulary import LONGEST_CONTEXT, Kind, Severity


class Submission(BaseModel):
    """A request to POST /api/feedback. Other fields are ignored; the token names the operator."""

    model_config = ConfigDict(title="Feedback request", coerce_numbers_to_str=True)

    summary: Summary
    context: Annotated[str, Field(max_length=LONGEST_CONTEXT)] | None = None
    kind: Annotated[Kind, ANY_CASE] = "bug"
    severity: Annotated[Severity, ANY_CASE] = "medium"
    product: Name | None = None
    tool_name: Name | None = None
    error_code: Name | None = None
