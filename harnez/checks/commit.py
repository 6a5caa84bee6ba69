"""`harnez check commit-msg`."""

from harnez.checks.commit_format import message_findings
from harnez.checks.commit_ignore import is_ignored
from harnez.checks.message import DISPLAY_NAME, is_merging, read_message, read_range
from harnez.checks.result import CheckResult
from harnez.checks.settings import CheckSettings
from harnez.core.errors import Instruction
from harnez.core.project import Project
from harnez.core.text import counted


def check_message(path: str, project: Project, settings: CheckSettings) -> CheckResult:
    """Check the message of the commit that is being made."""
    lines = read_message(path, project)
    if is_merging(project) or is_ignored(lines, settings):
        return CheckResult([])
    return CheckResult(settings.problems("commit") + _violations(DISPLAY_NAME, lines, settings))


def check_range(revisions: str, project: Project, settings: CheckSettings) -> CheckResult:
    """Check the messages of existing commits. A violation names its commit by hash."""
    violations = settings.problems("commit")
    messages = read_range(revisions, project)
    checked = {name: lines for name, lines in messages.items() if not is_ignored(lines, settings)}
    for name, lines in checked.items():
        violations += _violations(name, lines, settings)
    summary = counted(len(checked), "commit")
    if ignored := len(messages) - len(checked):
        summary += f", and {ignored:,} ignored"
    return CheckResult(violations, summary)


def _violations(where: str, lines: list[str], settings: CheckSettings) -> list[Instruction]:
    table = settings.checks.commit
    return [
        Instruction(
            where,
            field,
            text,
            settings.source(f"commit.{key}") if key in table.model_fields_set else "harnez",
        )
        for field, text, key in message_findings(lines, table)
    ]
