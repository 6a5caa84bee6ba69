"""Look up the id under which the store keeps a project, without opening the database.

Ingestion writes the file. Each line is a key and a project's id. A key is a checkout's mark, an id
that the project had before, or `TAKEN` and the id of a path that a repository has had.
"""

from __future__ import annotations

import os

from harnez.core import paths, store_files
from harnez.core.checkouts import folder_mark, made_at
from harnez.core.errors import HarnezError
from harnez.core.files import read_bytes
from harnez.core.hashing import short_hash
from harnez.core.project import Project
from harnez.core.worktrees import may_be_a_project

TAKEN = "taken:"


def stored_id(project: Project, *, look_above: bool = True) -> str:
    """Return the id that a project's calls have in the store, or that its first call will get.

    With `look_above`, a new folder outside git counts as a part of a known one above it.
    """
    known = _read()
    if found := known.get(project.checkout or ""):
        return found
    if not project.git_dir:
        folder = project.root
        is_loose = look_above and known and not project.is_marked
        while (
            is_loose
            and project.id not in known
            and may_be_a_project(folder := os.path.dirname(folder))
        ):
            if found := known.get(folder_mark(folder) or "") or known.get(short_hash(folder)):
                return found
        return project.id if project.checkout else known.get(project.id, project.id)
    if found := known.get(folder_mark(project.root) or ""):  # From before its `git init`.
        return found
    if project.remote:
        from harnez.core.ssh_aliases import real_id

        return real_id(project.remote, set(known.values()))
    if project.checkout and TAKEN + project.id in known:
        return id_in_taken_path(project.id, project.checkout)
    return project.id


def former_ids(project_id: str) -> list[str]:
    """Return the other ids that a project, and no other project, has had."""
    own = (key for key, found in _read().items() if found == project_id)
    return [key for key in own if key.isalnum() and key != project_id]


def id_in_taken_path(path_id: str, checkout: str) -> str:
    """Return the id of a repository without a remote that lies where another one was."""
    return short_hash(path_id, str(made_at(checkout)))


def _read() -> dict[str, str]:
    try:
        words = read_bytes(paths.in_store(store_files.PROJECTS)).decode().split()
    except (OSError, HarnezError, ValueError):
        return {}
    return dict(zip(words[::2], words[1::2], strict=False))
