"""Tell from a path alone whose worktree it was, by the layouts that agents' tools use."""

from __future__ import annotations

import os

_SUFFIXES = (".worktrees", "__worktrees", "-worktrees", "_worktrees")
_INSIDE = (".worktrees", "worktrees", ".trees", ".conductor")
# fmt: off
_COMMON_PARENTS = {
    "tmp", "temp", "t", "code", "src", "dev", "development", "developer", "work", "workspace",
    "workspaces", "projects", "repos", "repositories", "git", "github", "sites", "documents",
    "desktop", "downloads", "dropbox",
}
# fmt: on


class Worktree:
    """`home` is the main checkout's folder. Some layouts give only its `name`."""

    def __init__(self, root: str, name: str, home: str | None) -> None:
        self.root = root
        self.name = name
        self.home = home


def worktree_of(folder: str) -> Worktree | None:
    parts = folder.split("/")
    for at in range(2, len(parts) - 1):
        part, above = parts[at], parts[:at]
        suffix = next((suffix for suffix in _SUFFIXES if part.endswith(suffix)), "")
        stem = part.removesuffix(suffix)
        if suffix and stem and not stem.startswith("."):  # api.worktrees/fix
            return Worktree("/".join(parts[: at + 2]), stem, "/".join([*above, stem]))
        if not (suffix or part in _INSIDE or (above[-1], part) == ("conductor", "workspaces")):
            continue
        if above[-1].startswith(".") or part == "workspaces":
            above.pop()  # A tool's own folder.
        if not holds_many_projects("/".join(above)):  # api/.claude/worktrees/fix
            return Worktree("/".join(parts[: at + 2]), above[-1], "/".join(above))
        if len(parts) > at + 2:  # ~/.tool/worktrees/api/fix, or ~/.tool/worktrees/1a2b/api
            is_id = len(parts[at + 1]) >= 4 and not parts[at + 1].strip("0123456789abcdef-")
            name = parts[at + 2 if is_id else at + 1]
            return Worktree("/".join(parts[: at + 3]), name, None)
    return None


def holds_many_projects(folder: str) -> bool:
    """Tell whether a folder is one in which people keep projects, such as ~ or ~/code."""
    parts = folder.lower().strip("/").split("/")
    if parts[0] == "mnt" or parts[0].endswith(":"):  # A Windows drive.
        parts = parts[2 if parts[0] == "mnt" else 1 :] or [""]
    if parts[0] in ("home", "users"):
        return len(parts) < 3 or parts[-1] in _COMMON_PARENTS
    return parts[-1] in _COMMON_PARENTS or parts in ([""], ["root"], ["opt"], ["srv"], ["var"])


def may_be_a_project(folder: str) -> bool:
    """Tell whether a folder outside git may be one project, unlike ~ or ~/code."""
    return not holds_many_projects(folder) and folder != os.path.expanduser("~")
