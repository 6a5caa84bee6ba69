"""`harnez check pairs`: the files that jupytext links must exist, agree and be staged together."""

import json
import os
import re
import tomllib
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import zip_longest
from typing import Any

import jupytext
from jupytext.config import JUPYTEXT_CONFIG_FILES, JupytextConfiguration, normalize_formats
from jupytext.formats import long_form_multiple_formats, read_metadata
from jupytext.paired_paths import find_base_path_and_format, paired_paths

from harnez.checks.cpu_timeout import CpuTimeout, cpu_timeout
from harnez.checks.data import read_data
from harnez.checks.globs import matches
from harnez.checks.settings import CheckResult, CheckSettings
from harnez.checks.tree import Index, LastCommit, Tree
from harnez.config.checks import Pairs
from harnez.core.errors import HarnezError, Instruction
from harnez.core.text import counted

MAX_NOTEBOOK_BYTES = 256 << 20
CPU_TIMEOUT = 20.0

Pair = dict[str, dict[str, str]]
"""Each linked file's jupytext format, by path."""

_EXTENSIONS = (".ipynb", ".md", ".py")
_HEADER_KEY = re.compile(r"^[# \t]*+jupytext:", re.MULTILINE)
# jupytext would run a `.jupytext.py`, which a cloned repository must not make us do.
_CONFIG_FILES = [*(n for n in JUPYTEXT_CONFIG_FILES if not n.endswith(".py")), "pyproject.toml"]


def check_pairs(tree: Tree, settings: CheckSettings) -> CheckResult:
    excluded = (settings.checks.pairs or Pairs()).exclude
    violations = settings.problems("pairs")
    only_staged = isinstance(tree, Index)
    if only_staged and not any(path.endswith(_EXTENSIONS) for path in tree.staged):
        return CheckResult(violations, counted(0, "file"))
    pairs: dict[frozenset[str], Pair] = {}
    for path in tree.paths:
        if path.endswith(_EXTENSIONS) and not matches(path, excluded):
            try:
                pair = _pair_of(tree, path)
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
                elif cell := _first_difference(tree, pair, first, path):
                    advice = self._advice(tree, pair, shared, first, path)
                    problem = f"cell {cell} differs from {first}{advice}"
                    violations.append(Instruction(path, "cells", problem, self._source))
            except HarnezError as error:
                violations += error.instructions
        return violations

    def _advice(self, tree: Tree, pair: Pair, shared: list[str], one: str, other: str) -> str:
        """Say how to make two files agree without losing an edit."""
        present = filter(tree.has, shared)
        edited = [path for path in present if _is_edited(tree, self._last_commit, pair, path)]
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


@contextmanager
def _reading(
    path: str, field: str = "file", fix: str = "Repair it, or restore it from git"
) -> Iterator[None]:
    """Turn whatever goes wrong in jupytext into an instruction."""
    try:
        with warnings.catch_warnings(action="ignore"), cpu_timeout(CPU_TIMEOUT):
            yield
    except HarnezError:
        raise
    except (Exception, CpuTimeout) as error:  # jupytext lets its parsers' errors through.
        reason = " ".join(str(error).split())[:200] or "it takes too long"
        problem = f"jupytext cannot read it ({reason}). {fix}."
        raise HarnezError(Instruction(path, field, problem, "jupytext")) from None


def _pair_of(tree: Tree, path: str) -> Pair:
    """Return the files that `path` is linked with, itself included; none if it is not linked."""
    is_notebook = path.endswith(".ipynb")
    try:
        text = tree.read(path, MAX_NOTEBOOK_BYTES)
    except HarnezError:
        if is_notebook:
            raise
        return {}
    if not is_notebook and not _HEADER_KEY.search(text):
        return {}
    with _reading(path):
        metadata = json.loads(text)["metadata"] if is_notebook else read_metadata(text, path)
        if not is_notebook and "jupytext" not in metadata:
            return {}
        formats = metadata.get("jupytext", {}).get("formats")
    with _reading(path, "jupytext.formats", 'Set it to a form like "ipynb,md"'):
        # Only in a full path does jupytext see a leading folder such as `notebooks/`.
        full = os.path.join(tree.root, path)
        formats = formats or _configured_formats(tree, path, full)
        linked = long_form_multiple_formats(
            formats, metadata, auto_ext_requires_language_info=False
        )
        if len(linked) < 2:
            return {}
        paths = paired_paths(full, find_base_path_and_format(full, linked)[1], linked)
        pair = {os.path.relpath(other, tree.root): form for other, form in paths}
        if any(other.startswith("../") for other in pair):
            raise ValueError("a paired file lies outside the project")
        return pair


def _configured_formats(tree: Tree, path: str, full: str) -> Any:
    folder = path
    while folder:
        folder = os.path.dirname(folder)
        for config in (os.path.join(folder, name) for name in _CONFIG_FILES):
            if not tree.has(config):
                continue
            with _reading(config, "formats", 'Correct the file, with formats like "ipynb,md"'):
                if config.endswith((".json", ".yml", ".yaml")):
                    table = read_data(tree, config) or {}
                else:
                    table = tomllib.loads(tree.read(config))
                if config.endswith("pyproject.toml"):
                    table = table.get("tool", {}).get("jupytext")
                if table is not None:
                    formats = normalize_formats(table.get("formats"))
                    return JupytextConfiguration(formats=formats).default_formats(full)
    return None


def _first_difference(tree: Tree, pair: Pair, one: str, other: str) -> int | None:
    """Return the number of the first cell of `other` that differs from that of `one`."""
    first, second = (_read(tree, path, pair[path]) for path in (one, other))
    theirs = _cells(second)
    if _cells(first) == theirs:
        return None
    # A text format may split or join cells, so `one` is judged as it would come out in that form.
    with _reading(other):
        written = second.metadata.get("jupytext", {}).get("text_representation", {})
        form = {**pair[other], **{k: v for k, v in written.items() if k == "format_name"}}
        first.metadata = second.metadata
        ours = _cells(jupytext.reads(jupytext.writes(first, form), form))
    if ours == theirs:
        return None
    cells = enumerate(zip_longest(ours, theirs), 1)
    return next(number for number, (our_cell, their_cell) in cells if our_cell != their_cell)


def _is_edited(tree: Tree, earlier: Tree, pair: Pair, path: str) -> bool:
    """Tell whether a file's cells changed since `earlier`. Running a notebook changes none."""
    try:
        return _cells(_read(earlier, path, pair[path])) != _cells(_read(tree, path, pair[path]))
    except HarnezError:  # Such as a file that is new.
        return True


def _read(tree: Tree, path: str, form: dict[str, str]) -> Any:
    with _reading(path):
        notebook = jupytext.reads(tree.read(path, MAX_NOTEBOOK_BYTES), form, as_version=4)
        _cells(notebook)  # A damaged cell raises here, where the error gets its file's name.
        return notebook


def _cells(notebook: Any) -> list[tuple[str, list[str]]]:
    """Return the type and the lines of each cell, without blank lines or empty cells."""
    cells = [
        (cell.cell_type, [line.rstrip() for line in cell.source.splitlines() if line.strip()])
        for cell in notebook.cells
    ]
    return [(cell_type, lines) for cell_type, lines in cells if lines]
