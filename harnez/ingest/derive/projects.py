"""Put each folder in its project, also when it was gone before harnez saw it.

An event names the project that was on disk. For a deleted worktree or subfolder that is only the
folder itself. `internal.folders` has a row for each folder, and says where it belongs.
"""

import os
import re
from collections.abc import Iterable
from dataclasses import asdict, dataclass, replace
from typing import NamedTuple

from harnez.calls.call import Call
from harnez.calls.stored_event import StoredEvent
from harnez.config.project_map import MAP_KEY, map_stamp, users_map
from harnez.core.folder_patterns import mapped_project
from harnez.core.hashing import short_hash
from harnez.core.project import find_project, remote_id
from harnez.core.worktrees import holds_many_projects, worktree_of
from harnez.store.schema import write_meta
from harnez.store.sql import Connection, column_types, put_rows, select
from harnez.store.tables import is_one_of

_SESSIONS_IN_MOVED = """
    SELECT DISTINCT session_id FROM internal.events SEMI JOIN moved USING (cwd, project_id)
"""

# A worktree inside the repository has the same files.
_WORKTREE = re.compile(r"^[.]([a-z]+/)?worktrees/[^/]+/")


class Placement(NamedTuple):
    project: str
    project_id: str
    root: str
    remote: str | None
    on_branch: bool


Placements = dict[tuple[str | None, str | None], Placement]
"""By a folder and the project id that events give it."""


def place_folders(db: Connection, events: Iterable[StoredEvent]) -> tuple[Placements, list[str]]:
    """Return where the events' folders belong, and the sessions whose calls have moved."""
    sightings = {
        (e.cwd, e.project_id, e.project, e.remote, bool(e.on_branch))
        for e in events
        if e.cwd is not None and e.project_id is not None and e.project is not None
    }
    seen: dict[tuple[str, str], tuple[str, str | None, bool]] = {}
    for cwd, project_id, project, remote, on_branch in sightings:
        name, least, was_on_branch = seen.get((cwd, project_id), (project, None, False))
        merged = (min(name, project), _least(least, remote), was_on_branch or on_branch)
        seen[cwd, project_id] = merged
    folders = {cwd for cwd, _ in seen}
    known = _placements(db, folders)
    new = [
        _examined(cwd, project, project_id, remote, on_branch)
        for (cwd, project_id), (project, remote, on_branch) in sorted(seen.items())
        if not (old := known.get((cwd, project_id)))
        or on_branch > old.on_branch
        or _least(remote, old.remote) != old.remote
    ]
    if not new:
        return known, []
    moved = map_folders(db, new)
    return _placements(db, folders), moved


def place_call(call: Call, places: Placements) -> None:
    """Put a call in its folder's project, and make its file's path relative to that."""
    if place := places.get((call.cwd, call.project_id)):
        call.project, call.project_id = place.project, place.project_id
        if call.target and call.target.startswith(f"{place.root}/"):
            call.target = _WORKTREE.sub("", call.target[len(place.root) + 1 :])


def _least(one: str | None, other: str | None) -> str | None:
    return min(filter(None, (one, other)), default=None)


def _placements(db: Connection, folders: set[str]) -> Placements:
    rows = db.execute(
        f"SELECT cwd, seen_project_id, {', '.join(Placement._fields)} FROM internal.folders "
        f"WHERE {is_one_of('cwd', folders)}"
    ).fetchall()
    return {(cwd, seen_id): Placement(*rest) for cwd, seen_id, *rest in rows}


class Named(NamedTuple):
    name: str
    id: str


@dataclass(frozen=True)
class Folder:
    cwd: str
    seen_project: str
    seen_project_id: str
    remote: str | None
    on_branch: bool
    is_lost: bool
    """It was gone when it was first seen, and nothing on disk said whose it was."""
    disk_root: str | None
    project: str | None = None
    project_id: str | None = None
    root: str | None = None

    @property
    def key(self) -> tuple[str, str]:
        return self.cwd, self.seen_project_id


def map_folders(db: Connection, new: list[Folder]) -> list[str]:
    """Decide on every folder again. Returns the sessions with calls in those that have moved."""
    old = {
        each.key: each for each in (Folder(**row) for row in select(db, "FROM internal.folders"))
    }
    folders = old | {each.key: _merged(old.get(each.key), each) for each in new}
    mapping = _Mapping(list(folders.values()), users_map())
    decided = [mapping.decided(folder) for folder in folders.values()]
    put_rows(db, "decided", column_types(db, "internal.folders"), list(map(asdict, decided)))
    db.execute("DELETE FROM internal.folders; INSERT INTO internal.folders BY NAME FROM decided")
    write_meta(db, MAP_KEY, map_stamp())
    moved = [
        {"cwd": folder.cwd, "project_id": folder.seen_project_id}
        for folder in decided
        if (was := old.get(folder.key)) and _result(was) != _result(folder)
    ]
    if not moved:
        return []
    put_rows(db, "moved", {"cwd": "VARCHAR", "project_id": "VARCHAR"}, moved)
    return [session_id for (session_id,) in db.execute(_SESSIONS_IN_MOVED).fetchall()]


def _result(folder: Folder) -> tuple[str | None, ...]:
    return folder.project, folder.project_id, folder.root


def _merged(old: Folder | None, new: Folder) -> Folder:
    if old is None:
        return new
    remote = _least(old.remote, new.remote)
    return replace(old, remote=remote, on_branch=old.on_branch or new.on_branch)


def _examined(
    cwd: str, project: str, project_id: str, remote: str | None, on_branch: bool
) -> Folder:
    real = os.path.realpath(cwd)
    if os.path.isdir(cwd):
        return Folder(cwd, project, project_id, remote, on_branch, False, _root_as_seen(cwd, real))
    is_lost = project_id in (short_hash(cwd), short_hash(real))
    root = None if is_lost or worktree_of(cwd) else _root_as_seen(cwd, real)
    return Folder(cwd, project, project_id, remote, on_branch, is_lost, root)


def _root_as_seen(cwd: str, real: str) -> str | None:
    """Return the project's top by the path that the agent used, which may lead through a link."""
    below = real.removeprefix(find_project(cwd).root)
    return cwd.removesuffix(below) if cwd.endswith(below) else None


class _Mapping:
    def __init__(self, folders: list[Folder], users_map: dict[str, str]) -> None:
        self._users_map = users_map
        # Of several rows for one path, that which says most is the last, and stays.
        ordered = sorted(folders, key=lambda each: (not each.is_lost, each.key))
        self._at = {folder.cwd: folder for folder in ordered}
        self._names = {
            f.seen_project_id: f.seen_project for f in reversed(ordered) if not f.is_lost
        }
        self._joined: dict[str, Named] = {}
        self._joined = self._across_homes(ordered)
        self._by_name: dict[str, set[Named]] = {}
        for folder in ordered:
            if project := self._by_evidence(folder):
                self._by_name.setdefault(project.name.lower(), set()).add(project)

    def decided(self, folder: Folder) -> Folder:
        if chosen := mapped_project(folder.cwd, self._users_map):
            path = os.path.expanduser(chosen).rstrip("/")
            project = self._of_path(path) if os.path.isabs(path) else self._of_name(chosen)
        else:
            project = self._by_evidence(folder) or self._of_name(_worktree_name(folder.cwd))
        return replace(folder, project=project.name, project_id=project.id, root=self._root(folder))

    def _by_evidence(self, folder: Folder) -> Named | None:
        """Return a folder's project, or None for a worktree of which only a name is known."""
        seen = Named(folder.seen_project, folder.seen_project_id)
        if not folder.is_lost:
            return seen
        if folder.remote:
            project_id = remote_id(folder.remote)
            return Named(self._names.get(project_id) or os.path.basename(folder.remote), project_id)
        above, worktree = self._above(folder), worktree_of(folder.cwd)
        if above and (not worktree or worktree_of(above.cwd)):
            return self._by_evidence(above)
        if worktree:
            return self._of_path(worktree.home) if worktree.home else None
        return self._joined.get(seen.id, seen)

    def _across_homes(self, folders: list[Folder]) -> dict[str, Named]:
        """Join the checkouts of one name that were in different homes, as on two machines.

        One home's namesakes may be different repositories, so only its shortest path is joined.
        """
        by_name: dict[str, dict[str, tuple[Named, bool]]] = {}
        for folder in sorted(folders, key=lambda each: (len(each.cwd), each.key)):
            project, home = self._by_evidence(folder), _home_of(folder.cwd)
            if project and home and (folder.on_branch or folder.remote):
                is_guess = (
                    folder.is_lost and not folder.remote and project.id == folder.seen_project_id
                )
                by_name.setdefault(project.name.lower(), {}).setdefault(home, (project, is_guess))
        joined: dict[str, Named] = {}
        for name, homes in by_name.items():
            known = {project for project, is_guess in homes.values() if not is_guess}
            guessed = sorted(project for project, is_guess in homes.values() if is_guess)
            if len(homes) > 1 and len(known) < 2 and guessed:
                one = min(known, default=Named(guessed[0].name, short_hash("project", name)))
                joined |= {project.id: one for project in guessed}
        return joined

    def _above(self, folder: Folder) -> Folder | None:
        """Return the nearest known folder that this one was a part of."""
        path = folder.cwd
        while (path := os.path.dirname(path)).strip("/"):
            above = self._at.get(path)
            if above and not holds_many_projects(path):
                is_in_git = above.on_branch or above.remote or os.path.exists(f"{path}/.git")
                is_placed = not above.is_lost and above.seen_project_id != short_hash(path)
                if is_in_git or is_placed or not folder.on_branch:
                    return above
        return None

    def _of_path(self, path: str) -> Named:
        if (known := self._at.get(path)) and (project := self._by_evidence(known)):
            return project
        on_disk = find_project(path)
        return Named(self._names.get(on_disk.id, on_disk.name), on_disk.id)

    def _of_name(self, name: str) -> Named:
        known = self._by_name.get(name.lower(), set())
        return min(known) if len(known) == 1 else Named(name, short_hash("project", name.lower()))

    def _root(self, folder: Folder) -> str:
        """Return the top of the checkout, to which the names of its files are relative."""
        if folder.disk_root:
            return folder.disk_root
        above, worktree = self._above(folder), worktree_of(folder.cwd)
        if not worktree:
            is_apart = above and folder.remote and folder.remote != above.remote and above.remote
            return self._root(above) if above and not is_apart else folder.cwd
        if above and worktree_of(above.cwd):
            return self._root(above)
        # A branch named `fix/cart` puts the top one folder further down.
        return folder.cwd if folder.on_branch else worktree.root


def _home_of(cwd: str) -> str | None:
    parts = cwd.split("/")
    return "/".join(parts[:3]) if len(parts) > 3 and parts[1] in ("home", "Users") else None


def _worktree_name(cwd: str) -> str:
    worktree = worktree_of(cwd)
    return worktree.name if worktree else os.path.basename(cwd)
