"""Say so when an answer lacks calls that are in files which this user cannot read."""

import os
from contextlib import suppress

from harnez.core import paths, store_files
from harnez.core.errors import HarnezError, Instruction, owner_problem, warn
from harnez.core.text import counted

_warned: set[str] = set()


def cause_of(path: str) -> str:
    return owner_problem(path, paths.store()) or "Make it readable."


def refusal_cause(error: Exception) -> str | None:
    """Explain an error from writing the store, if a file's owner or mode is behind it."""
    path = str(getattr(error, "filename", None) or paths.in_store(store_files.DATABASE))
    if os.path.exists(path) and not os.access(path, os.R_OK):
        return owner_problem(path, paths.store()) or f"{path} cannot be read. Make it readable."
    return owner_problem(path, paths.store())


def check_store_is_ours() -> None:
    """Refuse a store that cannot be entered, which would pass for an empty one."""
    for path in (paths.in_store(store_files.DATABASE), paths.in_store(store_files.INSTALLS)):
        try:
            os.stat(path)
        except PermissionError:
            pass
        except (OSError, ValueError):
            continue
        if not os.access(path, os.R_OK):
            raise HarnezError(Instruction(path, "file", f"it cannot be read. {cause_of(path)}"))


def unreadable_lists() -> list[str]:
    """Return what hides files from ingestion: the journal's folder, and records of sessions."""
    registry = paths.in_store(store_files.SESSION_REGISTRY)
    found = [paths.in_store(store_files.JOURNAL), registry]
    with suppress(OSError):
        found += [os.path.join(registry, name) for name in os.listdir(registry)]
    return [path for path in found if not os.access(path, os.R_OK) and os.path.exists(path)]


def warn_of_unreadable(files: list[str]) -> None:
    """Warn of a file that cannot be read, once in a process."""
    if new := [path for path in (*unreadable_lists(), *files) if path not in _warned]:
        _warned.update(new)
        others = f" and {counted(len(new) - 1, 'other file')}" if new[1:] else ""
        problem = f"this{others} cannot be read, so calls are missing here. {cause_of(new[0])}"
        warn(Instruction(new[0], "file", problem))
