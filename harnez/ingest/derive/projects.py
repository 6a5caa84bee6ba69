"""Keep `internal.folders` up to date, and put calls in the projects that it gives.

An event names the project that was on disk at the time. `checkouts.py` follows that to the present,
and `mapping.py` places the folders that were gone.
"""

import os
import re
from collections.abc import Iterable, Sequence

from harnez.advice.recall import KNOWN_PROJECTS, mark_recall_stale
from harnez.calls.call import Call
from harnez.calls.event import Event
from harnez.config.stamps import MAP_KEY, map_stamp, users_map
from harnez.core.hashing import short_hash
from harnez.core.project import Project, find_project, is_git, windows_path, worktree_of
from harnez.core.tickets import typed_key
from harnez.ingest.derive.checkouts import Folder, FolderKey, follow_checkouts
from harnez.ingest.derive.mapping import decide_projects
from harnez.store.schema import write_meta
from harnez.store.sql import Connection, insert_rows, is_one_of, select, types_of

_TIMES = """
    SELECT cwd, project_id, checkout, min(ts), max(ts), bool_and(source = 'transcript') IS true
    FROM internal.events GROUP BY ALL
"""

# A worktree inside the repository has the same files.
_WORKTREE = re.compile(r"^[.]([a-z]+/)?worktrees/[^/]+/")


Placements = dict[FolderKey, Folder]


def place_folders(db: Connection, events: list[Event]) -> tuple[Placements, list[str]]:
    """Return where the events' folders belong, and the sessions whose calls have moved."""
    seen = _sightings(events)
    condition = is_one_of("cwd", {folder.cwd for folder in seen})
    known = _stored(db, condition)
    new = [each for each in seen if each.key not in known or _absorb(known[each.key], each)]
    moved = []
    if new:
        moved = map_folders(db, new)
        known = _stored(db, condition)
    return known, moved


def placement_of(seen: Call | Event, places: Placements) -> Folder | None:
    # Where an event of an earlier release gave a call its id, a later one may add the checkout.
    place = places.get((seen.cwd, seen.project_id, seen.checkout))
    return place or places.get((seen.cwd, seen.project_id, None))


def with_placed_tickets(event: Event, places: Placements) -> Event:
    """Return an event whose `<project>/<name>` tickets bear the project's present name."""
    typed, of_branch = event.ticket or "", event.branch_ticket or ""
    if not (typed or "/" in of_branch) or not (place := placement_of(event, places)):
        return event
    typed = typed_key(typed) or typed  # Earlier releases stored a key as it was typed.
    if typed.startswith(f"{event.project}/"):
        typed = f"{place.ticket_prefix}/{typed.partition('/')[2]}"
    if "/" in of_branch:
        of_branch = f"{place.ticket_prefix}/{of_branch.rpartition('/')[2]}"
    return event.replaced(ticket=typed or None, branch_ticket=of_branch or event.branch_ticket)


def place_call(call: Call, place: Folder) -> None:
    """Put a call in its folder's project, and make its file's path relative to that."""
    call.project, call.project_id = place.project, place.project_id
    if (target := call.target) and not target.startswith("/"):
        target = windows_path(target)
    if target and target.startswith(f"{place.root}/"):
        call.target = _WORKTREE.sub("", target[len(place.root) + 1 :])


def map_folders(db: Connection, new: Iterable[Folder], others: Sequence[Project] = ()) -> list[str]:
    """Decide on every folder again. Returns the sessions with calls in those that have moved.

    `others` are checkouts on disk to take into account beside those in which calls ran.
    """
    by_key = _stored(db, "true")
    before = {key: _placement(folder) for key, folder in by_key.items()}
    for folder in new:
        if folder.key in by_key:
            _absorb(by_key[folder.key], folder)
        else:
            by_key[folder.key] = _examined(folder)
    for cwd, project_id, checkout, *times in db.execute(_TIMES).fetchall():
        if found := by_key.get((cwd, project_id, checkout)):
            found.first_at, found.last_at, found.is_imported = times
    folders = sorted(by_key.values(), key=lambda each: str(each.key))
    follow_checkouts(folders, others)
    decide_projects(folders, users_map())
    columns = types_of(db, "folders")
    db.execute("DELETE FROM internal.folders")
    insert_rows(db, "folders", [{name: getattr(f, name) for name in columns} for f in folders])
    write_meta(db, MAP_KEY, map_stamp())
    mark_recall_stale(db, {KNOWN_PROJECTS})
    moved = [key[0] or "" for key, was in before.items() if was != _placement(by_key[key])]
    query = f"SELECT DISTINCT session_id FROM internal.events WHERE {is_one_of('cwd', moved)}"
    return [session_id for (session_id,) in db.execute(query).fetchall()] if moved else []


def _stored(db: Connection, condition: str) -> dict[FolderKey, Folder]:
    folders = (Folder(**row) for row in select(db, f"FROM internal.folders WHERE {condition}"))
    return {folder.key: folder for folder in folders}


def _placement(folder: Folder) -> tuple[str, ...]:
    return folder.project, folder.project_id, folder.root, folder.ticket_prefix


def _sightings(events: list[Event]) -> list[Folder]:
    """Return the folders that some whole sessions ran in."""
    first_times: dict[tuple[str, str, str, str, str | None, str | None, bool | None], int] = {}
    for e in events:
        if e.cwd is not None and e.project is not None and e.project_id is not None:
            key = (e.session_id, e.cwd, e.project, e.project_id, e.checkout, e.remote, e.on_branch)
            if e.ts <= first_times.get(key, e.ts):
                first_times[key] = e.ts
    starts: dict[str, str] = {}
    folders: dict[FolderKey, Folder] = {}
    for key in sorted(first_times, key=lambda key: (first_times[key], key[:4])):
        session_id, cwd, project, project_id, checkout, remote, on_branch = key
        folder = Folder(cwd, project, project_id, checkout, remote, bool(on_branch))
        start = starts.setdefault(session_id, cwd)
        if cwd.startswith(f"{start}/") and not is_git(checkout):
            folder.entered_from = start
        _absorb(folders.setdefault(folder.key, folder), folder)
    return list(folders.values())


def _absorb(folder: Folder, other: Folder) -> bool:
    """Add what other events saw of a folder. Returns whether any of it is new."""
    before = (folder.remote, folder.on_branch, folder.entered_from)
    folder.remote = min(filter(None, (folder.remote, other.remote)), default=None)
    folder.on_branch |= other.on_branch
    folder.entered_from = max(filter(None, (folder.entered_from, other.entered_from)), default=None)
    return before != (folder.remote, folder.on_branch, folder.entered_from)


def _examined(folder: Folder) -> Folder:
    """Note of a new folder whether it is still there, and where its project's top is."""
    cwd, real = folder.cwd, os.path.realpath(folder.cwd)
    is_gone = not os.path.isdir(cwd)
    is_own_id = folder.seen_project_id in (short_hash(cwd), short_hash(real))
    folder.is_lost = folder.is_from_windows or (is_gone and is_own_id and not folder.checkout)
    if not (folder.is_lost or (is_gone and worktree_of(cwd))):
        # The path that the agent used may lead through a link.
        below = real.removeprefix(find_project(cwd).root)
        folder.disk_root = cwd.removesuffix(below) if cwd.endswith(below) else None
    return folder
