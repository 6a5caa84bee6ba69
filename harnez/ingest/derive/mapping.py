"""Decide each folder's project, its name and its top, also where no checkout is known."""

import os
from typing import NamedTuple

from harnez.core.folder_patterns import mapped_project
from harnez.core.hashing import short_hash
from harnez.core.project import (
    find_project,
    holds_many_projects,
    is_git,
    may_be_a_project,
    worktree_of,
)
from harnez.ingest.derive.checkouts import Folder


class Named(NamedTuple):
    name: str
    id: str


def decide_projects(folders: list[Folder], users_map: dict[str, str]) -> None:
    """Set each folder's project, root and ticket prefix. Call `follow_checkouts` first."""
    mapping = _Mapping(folders)
    names: dict[str, str] = {}
    first_of_name: dict[str, str] = {}
    for folder in sorted(folders, key=lambda f: (f.is_unknown, f.first_at, f.cwd)):
        name, project_id = mapping.project_of(folder, users_map)
        if folder.project_id not in ("", project_id, *folder.former_ids):
            folder.former_ids = [*folder.former_ids, folder.project_id]
        name = names.setdefault(project_id, name)
        folder.project, folder.project_id, folder.root = name, project_id, mapping.root_of(folder)
        is_first = first_of_name.setdefault(name.lower(), project_id) == project_id
        folder.ticket_prefix = name if is_first else f"{name}-{project_id[:4]}"


class _Mapping:
    def __init__(self, folders: list[Folder]) -> None:
        # Of several rows for one path, that which says most is the last, and stays.
        ordered = sorted(folders, key=lambda f: (not f.is_unknown, f.last_at, f.seen_project_id))
        self._at = {folder.path: folder for folder in ordered}
        self._by_checkout = {f.found_checkout: f for f in ordered if f.found_checkout}
        self._entered_from = {
            f.found_checkout or f.cwd: f.entered_from for f in ordered if _is_loose(f)
        }
        known = sorted((f for f in ordered if not f.is_unknown), key=_fitness_to_name)
        self._names = {folder.checkout_id: folder.seen_project for folder in known}
        self._joined: dict[str, Named] = {}
        self._joined = self._across_homes(ordered)
        self._by_name: dict[str, set[Named]] = {}
        for folder in ordered:
            if project := self._by_evidence(folder):
                self._by_name.setdefault(project.name.lower(), set()).add(project)

    def project_of(self, folder: Folder, users_map: dict[str, str]) -> Named:
        if chosen := mapped_project(folder.path, users_map):
            path = os.path.expanduser(chosen).rstrip("/")
            return self._of_path(path) if os.path.isabs(path) else self._of_name(chosen)
        if project := self._by_evidence(folder):
            return project
        worktree = worktree_of(folder.path)
        return self._of_name(worktree.name if worktree else os.path.basename(folder.path))

    def root_of(self, folder: Folder) -> str:
        """Return the top of the checkout, to which the names of its files are relative."""
        if parent := self._parent(folder):
            return self.root_of(parent)
        if folder.disk_root and not folder.is_from_windows:
            return folder.disk_root
        above, worktree = self._above(folder), worktree_of(folder.path)
        if not worktree:
            is_apart = above and folder.remote and folder.remote != above.remote and above.remote
            return self.root_of(above) if above and not is_apart else folder.path
        if above and worktree_of(above.path):
            return self.root_of(above)
        # A branch named `fix/cart` puts the top one folder further down.
        return folder.path if folder.on_branch else worktree.root

    def _by_evidence(self, folder: Folder) -> Named | None:
        """Return a folder's project, or None for a worktree of which only a name is known."""
        if parent := self._parent(folder):
            return self._by_evidence(parent)
        if project_id := folder.checkout_id:
            own_name = os.path.basename(folder.remote or "") or folder.seen_project
            return Named(self._names.get(project_id, own_name), project_id)
        above, worktree = self._above(folder), worktree_of(folder.path)
        if above and (not worktree or worktree_of(above.path)):
            return self._by_evidence(above)
        if worktree:
            return self._of_path(worktree.home) if worktree.home else None
        return self._joined.get(_own(folder).id, _own(folder))

    def _parent(self, folder: Folder) -> Folder | None:
        """Return the folder from which a session went into this one, if neither was in git."""
        parent = self._at.get(self._entered_from.get(folder.found_checkout or folder.cwd) or "")
        # Folders may have been moved into each other, and the way up must end.
        return parent if parent and len(parent.path) < len(folder.path) else None

    def _across_homes(self, folders: list[Folder]) -> dict[str, Named]:
        """Join the checkouts of one name that were in different homes, as on two machines.

        One home's namesakes may be different repositories, so only its shortest path is joined.
        """
        guesses: dict[str, dict[str, Named]] = {}
        known: dict[str, dict[Named, str]] = {}
        for folder in sorted(folders, key=lambda each: (len(each.path), each.path)):
            project, home = self._by_evidence(folder), _home_of(folder)
            if project and home and _is_in_git(folder):
                name = project.name.lower()
                if folder.checkout_id:
                    known.setdefault(name, {}).setdefault(project, home)
                elif project == _own(folder):
                    guesses.setdefault(name, {}).setdefault(home, project)
        joined: dict[str, Named] = {}
        for name, by_home in guesses.items():
            sure = known.get(name, {})
            guessed = sorted(each for home, each in by_home.items() if home not in sure.values())
            if len(sure) < 2 and len(sure) + len(guessed) > 1:
                one = min(sure, default=Named(guessed[0].name, short_hash("project", name)))
                joined |= {project.id: one for project in guessed}
        return joined

    def _above(self, folder: Folder) -> Folder | None:
        """Return the nearest known folder that this one was a part of."""
        path = folder.path
        while (path := os.path.dirname(path)).strip("/"):
            above = self._at.get(path)
            if above and not holds_many_projects(path):
                is_placed = not above.is_unknown and above.seen_project_id != short_hash(path)
                if _is_in_git(above) or is_placed or not folder.on_branch:
                    return above
        return None

    def _of_path(self, path: str) -> Named:
        if (known := self._at.get(path)) and (project := self._by_evidence(known)):
            return project
        on_disk = find_project(path)
        known = self._by_checkout.get(on_disk.checkout or "")
        project_id = (known and known.checkout_id) or on_disk.id
        return Named(self._names.get(project_id, on_disk.name), project_id)

    def _of_name(self, name: str) -> Named:
        known = self._by_name.get(name.lower(), set())
        return min(known) if len(known) == 1 else Named(name, short_hash("project", name.lower()))


def _own(folder: Folder) -> Named:
    """Return the project that a folder would be by itself."""
    if folder.is_from_windows:
        return Named(os.path.basename(folder.path), short_hash(folder.path))
    return Named(folder.seen_project, folder.seen_project_id)


def _is_in_git(folder: Folder) -> bool:
    return bool(folder.on_branch or folder.remote or is_git(folder.found_checkout))


def _is_loose(folder: Folder) -> bool:
    """Tell whether a folder is a project only because a session went into it."""
    if not folder.entered_from or folder.is_unknown or _is_in_git(folder):
        return False
    is_own_top = folder.has_path_id and folder.disk_root in (None, folder.cwd)
    is_marked = folder.on_disk is not None and folder.on_disk.is_marked
    return is_own_top and not is_marked and may_be_a_project(folder.entered_from)


def _fitness_to_name(folder: Folder) -> tuple[bool, bool, int]:
    """Rank a project's folders: one that is still there, named as its remote, and the oldest."""
    now = folder.on_disk
    if not now or (now.checkout, now.name) != (folder.found_checkout, folder.seen_project):
        return False, False, folder.last_at
    return True, now.name == os.path.basename(now.remote or ""), -folder.first_at


def _home_of(folder: Folder) -> str | None:
    """Return a name for the home or machine that a folder is in, if its path or the disk says."""
    parts = folder.path.split("/")
    if folder.is_from_windows:
        return "Windows"
    if len(parts) > 3 and parts[1] in ("home", "Users"):
        return "/".join(parts[:3])
    return "this machine" if folder.found_checkout else None
