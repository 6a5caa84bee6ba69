"""`harnez check frontmatter`."""

import os
from collections.abc import Sequence

from harnez.checks.fields import FieldChecker
from harnez.checks.settings import CheckSettings
from harnez.checks.tree import Index, Tree, matches
from harnez.core.errors import HarnezError, Instruction
from harnez.core.files import is_inside
from harnez.core.project import CONFIG_FILE
from harnez.core.text import quoted


def check_frontmatter(
    tree: Tree, settings: CheckSettings, chosen: Sequence[str] = ()
) -> list[Instruction]:
    """Check the files that a table covers; with `chosen`, only those files and folders."""
    violations = settings.problems("frontmatter")
    if not violations and not settings.checks.frontmatter:
        problem = (
            'no files are covered. Add a [[checks.frontmatter]] table with a glob, like "docs/**/'
            '*.md", and a schema; without one there is nothing to check.'
        )
        config = tree.project.config_path
        shown = os.path.relpath(config, tree.root) if config else CONFIG_FILE
        return [Instruction(shown, "checks.frontmatter", problem)]
    paths = _expand(tree, chosen) if chosen else tree.paths
    if isinstance(tree, Index):
        paths = [path for path in paths if path in tree.staged]
    for table in settings.checks.frontmatter:
        try:
            checker = FieldChecker(tree, table, settings.source("frontmatter"))
            for path in paths:
                if matches(path, [table.glob]) and not matches(path, table.exclude):
                    found = checker.check(path)
                    if found:
                        violations += found + _staging_hint(tree, path)
        except HarnezError as error:
            violations += error.instructions
    return list({str(violation): violation for violation in violations}.values())


def _staging_hint(tree: Tree, path: str) -> list[Instruction]:
    """Without this, a fix that was saved and not staged would get the same message for ever."""
    if not isinstance(tree, Index) or path not in tree.unstaged:
        return []
    problem = (
        f"the file on disk differs from the staged one. Once it is right, run `git add "
        f"{tree.shell_path(path)}`; the staged one is what was checked."
    )
    return [Instruction(path, "staged", problem)]


def _expand(tree: Tree, chosen: Sequence[str]) -> list[str]:
    paths = []
    for given in chosen:
        folder, name = os.path.split(os.path.abspath(given))
        folder = os.path.realpath(given if os.path.isdir(given) else folder)
        if not os.path.lexists(given) or not is_inside(folder, tree.root):
            problem = f"{quoted(given)} is no file or folder of this project. Correct the path."
            raise HarnezError(Instruction("harnez check frontmatter", "PATH", problem), exit_code=2)
        top = os.path.relpath(folder, tree.root)
        if os.path.isdir(given):
            paths += [path for path in tree.paths if top == "." or path.startswith(f"{top}/")]
        else:
            paths.append(os.path.normpath(os.path.join(top, name)))
    return list(dict.fromkeys(paths))
