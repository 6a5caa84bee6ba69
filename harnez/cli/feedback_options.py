"""What the `harnez feedback` commands share."""

from typing import TYPE_CHECKING, get_args

import click

from harnez.core.errors import warn
from harnez.core.project import find_project
from harnez.feedback.constants import Kind, Severity, Status

if TYPE_CHECKING:
    from harnez.feedback.service import FeedbackService

KIND = click.Choice(get_args(Kind), case_sensitive=False)
SEVERITY = click.Choice(get_args(Severity), case_sensitive=False)
STATUS = click.Choice(get_args(Status), case_sensitive=False)


def open_service() -> "FeedbackService":
    from harnez.feedback.service import FeedbackService

    service = FeedbackService(find_project())
    for problem in service.settings.warnings:
        warn(problem)
    return service
