"""Tell whether `privacy.exclude_projects` covers a folder."""

from __future__ import annotations

import os
from fnmatch import fnmatchcase

from harnez.core.folder_patterns import is_within, mapped_project
from harnez.core.project import find_project, remote_id
from harnez.core.worktrees import worktree_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from harnez.config.cached import Settings
    from harnez.core.project import Project


def is_excluded(cwd: str, project: Project, remote: str | None, settings: Settings) -> bool:
    """Every project that store/derive/projects.py could put the folder in counts."""
    names, folders = {project.name, project.id}, {cwd, project.home}
    if mapped := mapped_project(cwd, settings["projects.folders"]):
        if os.path.isabs(folder := os.path.expanduser(mapped)):
            target = find_project(folder)
            names |= {target.name, target.id}
            folders.add(folder)
        else:
            names.add(mapped)
    if not project.git_dir and not os.path.isdir(cwd):
        names |= _names_of_gone(cwd)
        if remote:
            names |= {os.path.basename(remote), remote_id(remote)}
        if worktree := worktree_of(cwd):
            names.add(worktree.name)
            folders.add(worktree.home or cwd)
    return any(
        any(fnmatchcase(name, pattern.rstrip("/")) for name in names)
        or any(is_within(folder, pattern) for folder in folders)
        for pattern in settings["privacy.exclude_projects"]
    )


def _names_of_gone(folder: str) -> set[str]:
    """Any of the folders that are gone may have been the repository's top."""
    names = set()
    while (name := os.path.basename(folder)) and not os.path.isdir(folder):
        names.add(name)
        folder = os.path.dirname(folder)
    return names
