"""Carry a directive in a side file, for the permission mode in which no input may change."""

from __future__ import annotations

import os
import time

from harnez.core import paths
from harnez.core.files import read_text, remove, write_atomically
from harnez.hosts.claude_code import SHELL_VARIABLE
from harnez.hosts.claude_code.directive import Directive, read_directive
from harnez.journal.digest import digest

_LIFETIME_SECONDS = 600


def _folder(session_id: str) -> str:
    return paths.session_file(session_id, "intents")


def leave_intent(session_id: str, command: str, directive: Directive | None) -> None:
    """Store the directive for `command`. None removes one that an earlier call left behind."""
    path = os.path.join(_folder(session_id), f"c{digest(command)}")
    if directive:
        paths.make_private_dir(_folder(session_id))
        write_atomically(path, str(directive), sync=False)
    else:
        remove(path)


def take_intent(command: str) -> Directive | None:
    path = os.path.join(_folder(os.environ.get(SHELL_VARIABLE, "")), f"c{digest(command)}")
    try:
        directive = read_directive(read_text(path))
    except OSError:
        return None
    remove(path)
    return directive


def any_waiting(session_id: str) -> bool:
    """In a sandbox `exec` cannot remove what it took, so the hook must see the next calls."""
    try:
        entries = list(os.scandir(_folder(session_id)))
        old = [e for e in entries if time.time() - e.stat().st_mtime > _LIFETIME_SECONDS]
    except OSError:
        return False
    for entry in old:
        remove(entry.path)
    return len(old) < len(entries)
