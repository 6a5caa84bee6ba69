"""How a shell reaches this installation of harnez."""

from __future__ import annotations

import os
import sys

from harnez import places
from harnez.capture.shell import quote

PYTHON = sys.executable
ENTRY = os.path.join(places.PACKAGE, "entry.py")
SCRIPT = os.path.join(os.path.dirname(PYTHON), "harnez")

IS_INSTALLED = f"[ -x {quote(PYTHON)} ] && [ -f {quote(ENTRY)} ]"
ISOLATED = f"{quote(PYTHON)} -I -S {quote(ENTRY)}"
"""Through the console script, a project's PYTHONPATH or PYTHONHOME could break every call."""


def typed_name() -> str:
    """Return what an agent must type to run harnez."""
    folders = os.environ.get("PATH", "").split(":")
    if any(os.access(os.path.join(folder, "harnez"), os.X_OK) for folder in folders if folder):
        return "harnez"
    return quote(SCRIPT) if os.access(SCRIPT, os.X_OK) else f"{quote(PYTHON)} -m harnez"
