"""`harnez check pairs`."""

from __future__ import annotations

from importlib.util import find_spec
from typing import TYPE_CHECKING

from harnez.checks.globs import matches
from harnez.checks.settings import CheckResult, CheckSettings
from harnez.checks.tree import Index, LastCommit, Tree
from harnez.config.checks import Pairs
from harnez.core.errors import HarnezError, Instruction
from harnez.core.text import counted

if TYPE_CHECKING:
    from harnez.checks.notebooks import Pair

_EXTENSIONS = (".ipynb", ".md", ".py")


def check_pairs(tree: Tree, settings: CheckSettings) -> CheckResult:
    """Check that linked files exist, agree, and go into a commit together."""
    if not find_spec("jupytext"):
        problem = (
            "jupytext, which tells which files are linked, is not installed. In a clone of harnez, "
            "run `uv tool install '.[notebooks]'`."
        )
        return CheckResult([Instruction("harnez check pairs", "jupytext", problem)])
    from harnez.checks.notebooks import pair_of

    excluded = (settings.checks.pairs or Pairs()).exclude
    violations = settings.problems("pairs")
    only_staged = isinstance(tree, Index)
    if only_staged and not any(path.endswith(_EXTENSIONS) for path in tree.staged):
        return CheckResult(violations, counted(0, "file"))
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
    checked: set[str] = set()
    for pair in pairs.values():
        is_chosen = not only_staged or any(path in tree.staged for path in pair)
        if is_chosen and not any(matches(path, excluded) for path in pair):
            violations += checker.check(pair)
            checked.update(filter(tree.has, pair))
    unique = {(violation.where, violation.field): violation for violation in violations}
    return CheckResult(list(unique.values()), counted(len(checked), "file"))


class _Checker:
    def __init__(self, tree: Tree, source: str) -> None:
        self._tree = tree
        self._source = source
        self._disk = Tree(tree.project)
        self._last_commit = LastCommit(tree.project)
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
        violations = []
        for path in (path for path in shared if path != first):
            try:
                if path not in present:
                    problem = (
                        f"it is missing, and {first} is linked to it. Run "
                        f"`{_sync_command(tree, first, shared)}` to write it; reviewers read the "
                        "text, and Jupyter runs the notebook."
                    )
                    violations.append(Instruction(path, "file", problem, self._source))
                elif cell := first_difference(tree, pair, first, path):
                    advice = self._advice(tree, pair, shared, first, path)
                    problem = f"cell {cell} differs from {first}{advice}"
                    violations.append(Instruction(path, "cells", problem, self._source))
            except HarnezError as error:
                violations += error.instructions
        return violations

    def _advice(self, tree: Tree, pair: Pair, shared: list[str], one: str, other: str) -> str:
        """Say how to make two files agree without losing an edit."""
        from harnez.checks.notebooks import is_edited

        edited = [p for p in shared if tree.has(p) and is_edited(tree, self._last_commit, pair, p)]
        if len(edited) == 1:
            return (
                f", and only {edited[0]} was edited since the last commit. Run "
                f"`{_sync_command(tree, edited[0], shared)}`; otherwise the next save may "
                "overwrite that edit."
            )
        if edited and any(map(self._last_commit.has, edited)):
            state = "both were edited since the last commit"
        else:
            state = "no commit shows which was edited"
        # Without --diff-format, jupytext crashes on a notebook.
        diff = f"jupytext --diff --diff-format md {tree.shell_path(one)} {tree.shell_path(other)}"
        return (
            f", and {state}. Compare them with `{diff}`, put every edit into {other}, then run "
            f"`{_sync_command(tree, other, shared)}`; a sync keeps one file and erases the "
            "other's edits."
        )


def _sync_command(tree: Tree, source: str, shared: list[str]) -> str:
    """Return a command that writes the pair's other files from `source`."""
    # jupytext copies from the newest file, which may be a notebook that was only run.
    command = f"touch {tree.shell_path(source)} && jupytext --sync {tree.shell_path(source)}"
    if tree.project.git_dir:
        command += f" && git add {' '.join(map(tree.shell_path, shared))}"
    return command
