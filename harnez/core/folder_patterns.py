"""Match folders against the patterns in a user's config, as the disk would."""

import os
from fnmatch import fnmatchcase


def is_within(folder: str, pattern: str) -> bool:
    """Tell whether `folder` or one above it fits, by any path that leads there."""
    pattern = os.path.expanduser(pattern).rstrip("/")
    patterns, folders = {pattern, _resolved(pattern)}, {folder, os.path.realpath(folder)}
    if _any_fits(folders, patterns):
        return True
    return _any_fits(set(map(str.casefold, folders)), set(map(str.casefold, patterns))) and (
        _ignores_case(folder)
    )


def mapped_project(folder: str, projects: dict[str, str]) -> str | None:
    """Return the value in `[projects.folders]` of the longest pattern that fits."""
    patterns = sorted(projects, key=len, reverse=True)
    return next((projects[pattern] for pattern in patterns if is_within(folder, pattern)), None)


def _any_fits(folders: set[str], patterns: set[str]) -> bool:
    return any(fnmatchcase(f"{folder}/", f"{each}/*") for folder in folders for each in patterns)


def _resolved(pattern: str) -> str:
    """Follow the symlinks in a pattern, up to its first wildcard."""
    return os.path.realpath(pattern) if os.path.isabs(pattern) else pattern


def _ignores_case(folder: str) -> bool:
    """Ask the nearest folder that exists and has a letter in its name."""
    while (name := os.path.basename(folder)) and (
        name == name.swapcase() or not os.path.exists(folder)
    ):
        folder = os.path.dirname(folder)
    try:
        other = os.path.join(os.path.dirname(folder), name.swapcase())
        return bool(name) and os.path.samefile(folder, other)
    except OSError:
        return False
