"""`harnez check tracking-files`: find ad-hoc bug lists at the project's root."""

import os
from collections.abc import Iterable

from harnez.checks.globs import matches
from harnez.checks.settings import CheckResult, CheckSettings
from harnez.checks.tree import Index, Tree
from harnez.config.checks import TrackingFiles
from harnez.core.errors import Instruction

_REPORT = 'harnez feedback report --kind bug --severity medium --summary "…"'


def check_tracking_files(tree: Tree, settings: CheckSettings) -> CheckResult:
    table = settings.checks.tracking_files or TrackingFiles()
    names = sorted(tree.staged if isinstance(tree, Index) else os.listdir(tree.root))
    violations = [
        Instruction(
            name,
            "file",
            f"this is an ad-hoc bug list. File each item with `{_REPORT}`, then run "
            f"`{_remove_command(name, tree)}`; nobody triages a stray list.",
            settings.source("tracking_files"),
        )
        for name in names
        if _matches_name(name, table.names)
        and not _matches_name(name, table.allow)
        and tree.has(name)
        and not tree.ignores(name)
    ]
    return CheckResult(settings.problems("tracking_files") + violations)


def _matches_name(name: str, globs: Iterable[str]) -> bool:
    name, *globs = (text.lower().replace("_", "-").replace(" ", "-") for text in (name, *globs))
    return "/" not in name and matches(name, globs)


def _remove_command(name: str, tree: Tree) -> str:
    tracked = tree.project.git_dir and Index(tree.project).has(name)
    return f"{'git rm -f' if tracked else 'rm'} {tree.shell_path(name)}"
