"""Tell whether `privacy.exclude_projects` covers a folder."""

from __future__ import annotations

import os
from fnmatch import fnmatchcase

from harnez.core.folder_patterns import is_within, mapped_project
from harnez.core.hashing import short_hash
from harnez.core.project import (
    find_project,
    is_known_folder,
    may_be_a_project,
    remote_id,
    worktree_of,
)

TYPE_CHECKING = False
if TYPE_CHECKING:
    from harnez.config.cached import Settings
    from harnez.core.project import Project


def is_excluded(cwd: str, project: Project, remote: str | None, settings: Settings) -> bool:
    """Tell whether any project that ingestion could put the folder in is excluded."""
    names, folders = {project.name, project.id, short_hash(project.home)}, {cwd, project.home}
    if not project.is_marked:  # A session may have come into it from its project above.
        above = project.root
        while may_be_a_project(above := os.path.dirname(above)):
            names |= {os.path.basename(above), short_hash(above)}
    unplaced = set()  # The names and ids of projects whose folder is not known.
    if mapped := mapped_project(cwd, settings["projects.folders"]):
        if os.path.isabs(folder := os.path.expanduser(mapped)):
            target = find_project(folder)
            names |= {target.name, target.id}
            folders.add(folder)
        else:
            unplaced.add(mapped)
    if not project.git_dir and not (is_known_folder(cwd) and os.path.isdir(cwd)):
        names |= _names_of_gone(cwd.replace("\\", "/"))
        if remote:
            names.add(os.path.basename(remote))
            unplaced.add(remote_id(remote))
        if worktree := worktree_of(cwd):
            (names if worktree.home else unplaced).add(worktree.name)
            folders.add(worktree.home or cwd)
    return any(
        any(fnmatchcase(name, pattern.rstrip("/")) for name in names | unplaced)
        or any(is_within(folder, pattern) for folder in folders)
        or _leads_to(os.path.expanduser(pattern).rstrip("/"), folders, unplaced)
        for pattern in settings["privacy.exclude_projects"]
    )


def _leads_to(pattern: str, folders: set[str], projects: set[str]) -> bool:
    """Tell whether what fits `pattern` links to one of `folders`, or holds one of `projects`."""
    above, last = os.path.split(pattern)
    if not os.path.isabs(above):
        return False
    # Every hook comes here, and a pattern such as ~/hush needs no listing of the home folder.
    is_literal = not any(sign in last for sign in "*?[")
    nearby = filter(os.path.isdir, [pattern]) if is_literal else _folders_in(above)
    fitting = [path for path in nearby if fnmatchcase(os.path.basename(path), last)]
    targets = tuple(f"{os.path.realpath(path)}/" for path in fitting if os.path.islink(path))
    if targets and any(f"{os.path.realpath(each)}/".startswith(targets) for each in folders):
        return True
    if not projects:
        return False
    inner = [path for top in fitting for path in _folders_in(top) if os.path.exists(f"{path}/.git")]
    checkouts = map(find_project, [*fitting, *inner])
    known = {last, *(key for each in checkouts for key in (each.name, each.id))}
    return not {key.lower() for key in known}.isdisjoint(map(str.lower, projects))


def _folders_in(folder: str) -> list[str]:
    try:
        with os.scandir(folder) as entries:
            return [entry.path for entry in entries if entry.is_dir()]
    except (OSError, ValueError):
        return []


def _names_of_gone(folder: str) -> set[str]:
    """Return the names of a path's missing folders, any of which may have been the project's."""
    names = set()
    while (name := os.path.basename(folder)) and not os.path.isdir(folder):
        names.add(name)
        folder = os.path.dirname(folder)
    return names
