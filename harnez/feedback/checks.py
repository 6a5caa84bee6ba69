"""What `harnez check` asks of a project's feedback."""

from harnez.core.errors import HarnezError, Instruction
from harnez.core.project import Project
from harnez.feedback.rules_files import drift
from harnez.feedback.service import FeedbackService
from harnez.feedback.settings import FeedbackSettings


def entry_problems(project: Project) -> list[Instruction]:
    """Return what is wrong in the entry files."""
    try:
        return FeedbackService(project).folder.read().problems
    except HarnezError as refusal:
        return list(refusal.instructions)


def drift_problems(project: Project) -> list[Instruction]:
    """Return what is wrong in the rules files; nothing where `harnez init` was never run."""
    settings = FeedbackSettings.at_root(project)
    if not settings.is_set_up or settings.mistakes:  # Mistakes are the config check's to report.
        return []
    return [*settings.warnings, *drift(settings)]
