"""The feedback checks that `harnez check` runs."""

from harnez.core.errors import HarnezError, Instruction
from harnez.core.project import Project
from harnez.feedback.instructions_files import stale_blocks
from harnez.feedback.service import FeedbackService
from harnez.feedback.settings import FeedbackSettings


def entry_problems(project: Project) -> list[Instruction]:
    """Return what is wrong in the entry files."""
    try:
        return FeedbackService(project).folder.read().problems
    except HarnezError as error:
        return list(error.instructions)


def block_problems(project: Project) -> list[Instruction]:
    """Return what is wrong in the instructions files; nothing if `harnez init` was never run."""
    settings = FeedbackSettings.at_root(project)
    if not settings.is_set_up or settings.config_problems:  # The config check reports those.
        return []
    return [*settings.warnings, *stale_blocks(settings)]
