"""`harnez check pairs`."""

from __future__ import annotations

from importlib.util import find_spec
from typing import TYPE_CHECKING

from harnez.checks.settings import CheckSettings
from harnez.checks.tree import Index, Tree, matches
from harnez.config.checks import Pairs
from harnez.core.errors import HarnezError, Instruction

if TYPE_CHECKING:
    from harnez.checks.notebooks import Pair

_EXTENSIONS = (".ipynb", ".md", ".py")


def check_pairs(tree: Tree, settings: CheckSettings) -> list[Instruction]:
    """Check that linked files exist, agree, and go into a commit together."""
    if not find_spec("jupytext"):
        problem = (
            "jupytext is not installed. Install harnez with its extra, as `harnez[notebooks]`; "
            "jupytext tells which files are linked."
        )
        return [Instruction("harnez check pairs", "jupytext", problem)]
    from harnez.checks.notebooks import pair_of

    excluded = (settings.checks.pairs or Pairs()).exclude
    violations = settings.problems("pairs")
    only_staged = isinstance(tree, Index)
    if only_staged and not any(path.endswith(_EXTENSIONS) for path in tree.staged):
        return violations
    pairs: dict[frozenset[str], Pair] = {}
    for path in tree.paths:
        if path.endswith(_EXTENSIONS) and not matches(path, excluded):
            try:
                pair = pair_of(tree, path)
                pairs.setdefault(frozenset(pair), pair)
            except HarnezError as error:
                if path in tree.staged or not only_staged:
                    violations += error.instructions
    checker = _Checker(tree, settings.source("pairs"))
    for pair in pairs.values():
        if pair and not any(matches(path, excluded) for path in pair):
            violations += checker.check(pair)
    return list({(v.where, v.field): v for v in violations}.values())


class _Checker:
    def __init__(self, tree: Tree, source: str) -> None:
        self._tree = tree
        self._source = source
        self._disk = Tree(tree.project)
        self._index = Index(tree.project) if tree.project.git_dir else None

    def check(self, pair: Pair) -> list[Instruction]:
        staged = [path for path in pair if path in self._tree.staged]
        in_commit = self._compare(self._index, pair) if self._index and staged else []
        if isinstance(self._tree, Index) and not in_commit:
            return []
        on_disk = self._compare(self._disk, pair)
        if on_disk or not in_commit:
            return on_disk
        # The files are right, and only part of that is staged.
        wanted = [path for path in pair if self._index and self._needs_staging(self._index, path)]
        problem = (
            f"its changes are not all staged, though changes to {staged[0]} are. Run `git add "
            f"{' '.join(map(self._tree.shell_path, wanted))}`; a commit must hold the whole pair."
        )
        return [Instruction(path, "staged", problem, self._source) for path in wanted[:1]]

    def _needs_staging(self, index: Index, path: str) -> bool:
        if index.has(path):
            return path in index.unstaged
        return self._disk.has(path) and not index.ignores(path)

    def _compare(self, tree: Tree, pair: Pair) -> list[Instruction]:
        from harnez.checks.notebooks import first_difference

        # Many projects commit only the text, and have git ignore the notebook.
        shared = [path for path in pair if not tree.ignores(path)]
        present = sorted(filter(tree.has, shared), key=lambda path: not path.endswith(".ipynb"))
        if not present:
            return []
        first = present[0]
        fix = (
            f"`jupytext --sync {tree.shell_path(first)}`"
            if not tree.project.git_dir
            else f"`jupytext --sync {tree.shell_path(first)} && git add "
            f"{' '.join(map(tree.shell_path, shared))}`"
        )
        violations = []
        for path in (path for path in shared if path != first):
            try:
                if path not in present:
                    problem = (
                        f"it is missing, and {first} is linked to it. Run {fix} to write it; "
                        "reviewers read the text, and Jupyter runs the notebook."
                    )
                    violations.append(Instruction(path, "file", problem, self._source))
                elif cell := first_difference(tree, pair, first, path):
                    problem = (
                        f"cell {cell} differs from {first}. Run {fix}, which keeps the file that "
                        "was saved last; otherwise the next save overwrites one side's edits."
                    )
                    violations.append(Instruction(path, "cells", problem, self._source))
            except HarnezError as error:
                violations += error.instructions
        return violations
