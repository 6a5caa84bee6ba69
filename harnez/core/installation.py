"""How a shell reaches this installation of harnez."""

from __future__ import annotations

import os
import sys

from harnez.core import paths
from harnez.core.text import shell_quote

PYTHON = sys.executable
ENTRY = os.path.join(paths.PACKAGE, "entry.py")
SCRIPT = os.path.join(os.path.dirname(PYTHON), "harnez")

ISOLATED = f"{shell_quote(PYTHON)} -I -S {shell_quote(ENTRY)}"
"""Through the console script, a project's PYTHONPATH or PYTHONHOME could break every call."""


def typed_name() -> str:
    """Return what an agent must type to run harnez."""
    folders = os.environ.get("PATH", "").split(":")
    if any(os.access(os.path.join(folder, "harnez"), os.X_OK) for folder in folders if folder):
        return "harnez"
    return full_name()


def full_name() -> str:
    """Return what runs harnez whatever the PATH."""
    return shell_quote(SCRIPT) if os.access(SCRIPT, os.X_OK) else f"{shell_quote(PYTHON)} -m harnez"


def own_command(*arguments: str) -> list[str]:
    """Return a command that runs this harnez, out of reach of a project's Python settings."""
    return [PYTHON, "-I", "-S", ENTRY, *arguments]
