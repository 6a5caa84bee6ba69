"""Find the folder of cases and rules, and its files. Hooks use this, so it loads no parser."""

from __future__ import annotations

import os

from harnez.core import paths
from harnez.core.files import is_inside

SAMPLES_FIELD = "failure_samples"


def lessons_folder(root: str, setting: str, source: str | None) -> str | None:
    """Return the corpus's real path; None if a repository leads it out of the project."""
    folder = os.path.realpath(os.path.join(root, os.path.expanduser(setting)))
    return folder if source == paths.user_config() or is_inside(folder, root) else None


def is_page(name: str) -> bool:
    """Tell whether a file is Markdown, and neither hidden nor the folder's README."""
    return name.lower().endswith(".md") and name.lower() != "readme.md" and name[0] != "."


def list_items(bundle: str) -> list[str]:
    """Return the rules of a master bundle, each as its item in the list."""
    return [f"- {item.rstrip()}" for item in bundle.split("\n- ")[1:]]


def states_rule(words: str, item: str) -> bool:
    """Tell whether a text has a rule, however it is wrapped. `words` has single spaces."""
    return f" {' '.join(item.split()[1:])} " in f" {words} "
