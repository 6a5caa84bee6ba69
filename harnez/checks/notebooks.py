"""Ask jupytext which files are linked, and which cells each holds."""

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
from harnez.checks.tree import Tree
from harnez.core.errors import HarnezError, Instruction

MAX_NOTEBOOK_BYTES = 256 << 20
CPU_TIMEOUT = 20.0

Pair = dict[str, dict[str, str]]
"""Each linked file's jupytext format, by path."""
Cell = tuple[str, list[str]]

_HEADER_KEY = re.compile(r"^[# \t]*+jupytext:", re.MULTILINE)
# jupytext would run a `.jupytext.py`, which a cloned repository must not make us do.
_CONFIG_FILES = [*(n for n in JUPYTEXT_CONFIG_FILES if not n.endswith(".py")), "pyproject.toml"]


@contextmanager
def _reading(path: str, field: str, fix: str) -> Iterator[None]:
    try:
        with warnings.catch_warnings(action="ignore"), cpu_timeout(CPU_TIMEOUT):
            yield
    except HarnezError:
        raise
    except (Exception, CpuTimeout) as error:  # jupytext lets its parsers' errors through.
        reason = " ".join(str(error).split())[:200] or "it takes too long"
        problem = f"jupytext cannot read it ({reason}). {fix}."
        raise HarnezError(Instruction(path, field, problem, "jupytext")) from None


def pair_of(tree: Tree, path: str) -> Pair:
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
    with _reading(path, "file", "Repair it, or restore it from git"):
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


def first_difference(tree: Tree, pair: Pair, one: str, other: str) -> int | None:
    """Return the number of the first cell of `other` that differs from that of `one`."""
    first, second = (_read(tree, path, pair[path]) for path in (one, other))
    theirs = _cells(second)
    if _cells(first) == theirs:
        return None
    # A text format may split or join cells, so `one` is judged as it would come out in that form.
    with _reading(other, "file", "Repair it, or restore it from git"):
        written = second.metadata.get("jupytext", {}).get("text_representation", {})
        form = {**pair[other], **{k: v for k, v in written.items() if k == "format_name"}}
        first.metadata = second.metadata
        ours = _cells(jupytext.reads(jupytext.writes(first, form), form))
    if ours == theirs:
        return None
    cells = enumerate(zip_longest(ours, theirs), 1)
    return next(number for number, (our_cell, their_cell) in cells if our_cell != their_cell)


def is_edited(tree: Tree, earlier: Tree, pair: Pair, path: str) -> bool:
    """Tell whether a file's cells changed since `earlier`. Running a notebook changes none."""
    if not earlier.has(path):
        return True
    try:
        return _cells(_read(earlier, path, pair[path])) != _cells(_read(tree, path, pair[path]))
    except HarnezError:
        return True


def _read(tree: Tree, path: str, form: dict[str, str]) -> Any:
    with _reading(path, "file", "Repair it, or restore it from git"):
        notebook = jupytext.reads(tree.read(path, MAX_NOTEBOOK_BYTES), form, as_version=4)
        _cells(notebook)
        return notebook


def _cells(notebook: Any) -> list[Cell]:
    cells = [
        (cell.cell_type, [line.rstrip() for line in cell.source.splitlines() if line.strip()])
        for cell in notebook.cells
    ]
    return [(cell_type, lines) for cell_type, lines in cells if lines]
