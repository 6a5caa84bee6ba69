"""Tell one checkout from another on this disk, whatever its path and its remote.

A *checkout* is one clone with its worktrees, or one folder outside git. Its mark is
`<kind>:<time of making>:<inode>`. Renaming keeps both numbers. A copy has another inode, and a new
folder that is given a deleted one's inode has another time.
"""

from __future__ import annotations

import os


def git_mark(git_dir: str) -> str | None:
    """Return the mark of a repository. `git_dir` is the one that its worktrees share."""
    # Git writes this file once, and a backup keeps its time. A custom template may leave it out.
    try:
        found = os.stat(f"{git_dir}/description")
    except OSError:
        return folder_mark(git_dir, "git")
    return f"git:{found.st_mtime_ns // 1000}:{found.st_ino}"


def folder_mark(folder: str, kind: str = "dir") -> str | None:
    """Return the mark of a folder, or None if the file system does not say when it was made."""
    from harnez.core.platform import birth_time

    try:
        inode, born = os.stat(folder).st_ino, birth_time(folder)
    except (OSError, ValueError):
        return None
    return f"{kind}:{born}:{inode}" if born else None


def is_git(mark: str | None) -> bool:
    return mark is not None and mark.startswith("git:")


def made_at(mark: str | None) -> int:
    """Return when a checkout was made, in microseconds since 1970; 0 if that is not known."""
    digits = (mark or "").partition(":")[2].partition(":")[0]
    return int(digits) if digits.isdecimal() and len(digits) < 20 else 0
