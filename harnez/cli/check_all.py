"""What bare `harnez check` runs: the features' checks, put together."""

import os
from collections.abc import Callable

from harnez.checks.pairs import check_pairs
from harnez.checks.settings import CheckResult, CheckSettings
from harnez.checks.tracking import check_tracking_files
from harnez.checks.tree import Index, Tree
from harnez.feedback.instructions_files import block_problems
from harnez.feedback.service import entry_problems
from harnez.feedback.settings import FeedbackSettings
from harnez.lessons.check import check_lessons

Check = Callable[[], CheckResult]


def configured_checks(tree: Tree, settings: CheckSettings) -> dict[str, Check]:
    project, config = tree.project, settings.loaded.config

    def exists(folder: str) -> bool:
        return os.path.lexists(os.path.join(project.root, os.path.expanduser(folder)))

    checks: dict[str, Check] = {"config": lambda: CheckResult(settings.loaded.problems)}
    if settings.checks.frontmatter:
        from harnez.checks.frontmatter import check_frontmatter

        checks["frontmatter"] = lambda: check_frontmatter(tree, settings)
    if settings.checks.pairs:
        checks["pairs"] = lambda: check_pairs(tree, settings)
    has_policy = FeedbackSettings(project).is_set_up
    if settings.checks.tracking_files or has_policy:
        checks["tracking-files"] = lambda: check_tracking_files(tree, settings)
    if has_policy or exists(config.feedback.dir):
        checks["feedback"] = lambda: CheckResult(entry_problems(project) + block_problems(project))
    # This runs without a folder too, to report the cases of a corpus that was deleted whole.
    lessons = check_lessons(project, staged=isinstance(tree, Index))
    if lessons or exists(config.lessons.dir):
        checks["lessons"] = lambda: CheckResult(lessons)
    return checks
