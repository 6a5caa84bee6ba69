"""`harnez check frontmatter`."""

import os
from collections.abc import Sequence

from harnez.checks.fields import FieldChecker
from harnez.checks.globs import closest_glob, matches
from harnez.checks.settings import CheckResult, CheckSettings
from harnez.checks.tree import Index, Tree
from harnez.config.checks import Frontmatter
from harnez.config.document import nearest_config
from harnez.core.errors import HarnezError, Instruction
from harnez.core.files import is_inside
from harnez.core.project import CONFIG_FILE
from harnez.core.text import counted, quoted


def check_frontmatter(
    tree: Tree, settings: CheckSettings, chosen: Sequence[str] = ()
) -> CheckResult:
    """Check the files that a table covers; with `chosen`, only those files and folders."""
    violations = settings.problems("frontmatter")
    if not violations and not settings.checks.frontmatter:
        problem = (
            'no files are covered. Add a [[checks.frontmatter]] table with a glob, like "docs/**/'
            '*.md", and a schema; without one there is nothing to check.'
        )
        config = nearest_config(tree.project)
        where = os.path.relpath(config, tree.root) if config else CONFIG_FILE
        return CheckResult([Instruction(where, "checks.frontmatter", problem)])
    paths = _expand(tree, chosen) if chosen else tree.paths
    if isinstance(tree, Index):
        paths = [path for path in paths if path in tree.staged]
    checked: set[str] = set()
    for table in settings.checks.frontmatter:
        try:
            checker = FieldChecker(tree, table, settings.source("frontmatter"))
            covered = [path for path in paths if _covers(table, path, settings)]
            if not covered:
                violations += _glob_problems(tree, table, settings)
            checked.update(covered)
            for path in covered:
                if found := checker.check(path):
                    violations += found + _staging_hint(tree, path)
        except HarnezError as error:
            violations += error.instructions
    unique = {str(violation): violation for violation in violations}
    return CheckResult(list(unique.values()), counted(len(checked), "file"))


def _covers(table: Frontmatter, path: str, settings: CheckSettings) -> bool:
    if not matches(path, [table.glob]) or matches(path, table.exclude):
        return False
    # harnez writes these files in a form of its own, so a broad glob must not refuse them.
    config = settings.loaded.config
    for folder in (config.feedback.dir, config.lessons.dir):
        prefix = f"{os.path.normpath(folder)}/"
        if path.startswith(prefix):
            return table.glob.startswith((prefix, ".harnez/"))
    return True


def _glob_problems(tree: Tree, table: Frontmatter, settings: CheckSettings) -> list[Instruction]:
    """Report a table that covers no file of the whole project, staged or not."""
    paths = Tree(tree.project).paths if isinstance(tree, Index) else tree.paths
    if any(_covers(table, path, settings) for path in paths):
        return []
    if any(matches(path, [table.glob]) for path in paths):
        wrong = "matches only files that are excluded or harnez's own. Correct it or `exclude`"
    elif suggestion := closest_glob(table.glob, paths):
        wrong = f"matches no file. Write one like {quoted(suggestion, 200)}"
    else:
        wrong = "matches no file, or only ones that git ignores. Correct it"
    problem = (
        f"{quoted(table.glob, 200)} {wrong}, or remove the table; as it is, it checks nothing."
    )
    where = settings.loaded.sources["checks.frontmatter"]
    source = settings.source("frontmatter.glob")
    return [Instruction(where, "checks.frontmatter.glob", problem, source)]


def _staging_hint(tree: Tree, path: str) -> list[Instruction]:
    """Say so if the file on disk differs from the staged one.

    Without this, a fix that was saved and not staged would get the same message for ever.
    """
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
            problem = f"{quoted(given)} is not a file or folder of this project. Correct the path."
            raise HarnezError(Instruction("harnez check frontmatter", "PATH", problem), exit_code=2)
        top = os.path.relpath(folder, tree.root)
        if os.path.isdir(given):
            paths += [path for path in tree.paths if top == "." or path.startswith(f"{top}/")]
        else:
            paths.append(os.path.normpath(os.path.join(top, name)))
    return list(dict.fromkeys(paths))
