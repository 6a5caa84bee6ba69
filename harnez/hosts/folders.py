"""Make the paths in a transcript absolute, whichever system wrote them."""

from __future__ import annotations

import os


def absolute_path(cwd: str | None, given: object) -> str | None:
    """Return None for what is no path, and for a relative one if `cwd` is unknown."""
    if not isinstance(given, str) or not given or "\0" in given:
        return None
    if given.startswith("file://"):
        given = given.removeprefix("file://")
        if "%" in given:
            from urllib.parse import unquote

            given = unquote(given)
    # Here C:\src would be a name in the working folder. /C:/src is its form in a file URL.
    if given[1:3] in (":\\", ":/"):
        given = "/" + given.replace("\\", "/")
    elif given.startswith("\\\\") or (cwd and cwd[2:4] == ":/"):
        given = given.replace("\\", "/")
    path = os.path.normpath(os.path.join(cwd or "", given))
    return path if os.path.isabs(path) else None


def file_path(cwd: str | None, given: object) -> str | None:
    """As `absolute_path`, but a relative name is better than none."""
    return absolute_path(cwd, given) or (given if isinstance(given, str) and given else None)


def is_below(path: str | None, folder: str | None) -> bool:
    """Compare the names alone, since the folders may be gone."""
    if not path or not folder:
        return False
    return f"{path}/".startswith(f"{folder.rstrip('/')}/")
