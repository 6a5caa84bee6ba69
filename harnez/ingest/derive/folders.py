"""Keep `internal.folders` up to date with the folders that events name."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from harnez.calls.call import Call
from harnez.calls.stored_event import StoredEvent
from harnez.ingest.derive.projects import examined, map_folders
from harnez.store.sql import Connection
from harnez.store.tables import is_one_of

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
        examined(cwd, project, project_id, remote, on_branch)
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
