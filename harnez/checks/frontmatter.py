"""`harnez check frontmatter`."""

import os
from collections.abc import Sequence

from harnez.checks.fields import FieldRule
from harnez.checks.rules import Rules
from harnez.checks.tree import Index, Tree, matches
from harnez.core.errors import HarnezError, Instruction
from harnez.core.files import is_inside
from harnez.core.project import CONFIG_FILE
from harnez.core.text import quoted


def check_frontmatter(tree: Tree, rules: Rules, chosen: Sequence[str] = ()) -> list[Instruction]:
    """Check the files that a rule covers; with `chosen`, only those files and folders."""
    violations = rules.problems("frontmatter")
    if not violations and not rules.checks.frontmatter:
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
    for settings in rules.checks.frontmatter:
        try:
            rule = FieldRule(tree, settings, rules.source("frontmatter"))
            for path in paths:
                if matches(path, [settings.glob]) and not matches(path, settings.exclude):
                    found = rule.check(path)
                    violations += found + _staging_hint(tree, path) if found else []
        except HarnezError as broken_rule:
            violations += broken_rule.instructions
    return list({str(violation): violation for violation in violations}.values())


def _staging_hint(tree: Tree, path: str) -> list[Instruction]:
    """Without this, a fix that was saved and not staged would earn the same message for ever."""
    if not isinstance(tree, Index) or path not in tree.unstaged:
        return []
    problem = (
        f"the file on disk differs from the staged one. Once it is right, run `git add "
        f"{tree.typed(path)}`; the staged one is what was checked."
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
