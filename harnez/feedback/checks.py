"""What `harnez check` asks of a project's feedback."""

from harnez.feedback.desk import Desk
from harnez.feedback.rules_files import drift
from harnez.feedback.settings import FeedbackSettings
from harnez.instruction import Instruction, Refusal
from harnez.project import Project


def entry_problems(project: Project) -> list[Instruction]:
    """Return what is wrong in the entry files."""
    try:
        return Desk(project).folder.read().problems
    except Refusal as refusal:
        return list(refusal.instructions)


def drift_problems(project: Project) -> list[Instruction]:
    """Return what is wrong in the rules files; nothing where `harnez init` was never run."""
    settings = FeedbackSettings.at_root(project)
    if not settings.is_set_up or settings.mistakes:  # Mistakes are the config check's to report.
        return []
    return [*settings.warnings, *drift(settings)]
