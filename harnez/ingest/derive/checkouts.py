"""Apply the rule of a project's identity: a call belongs to its checkout's latest id.

That id comes from the remote, else from the path. So a checkout takes its calls along when either
changes, and takes no others: a clone that is pointed at a fork leaves the upstream's clones behind.
"""

import os
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from operator import attrgetter

from harnez.core.hashing import short_hash
from harnez.core.known_projects import id_in_taken_path, real_id
from harnez.core.project import (
    Project,
    find_project,
    folder_mark,
    is_git,
    made_at,
    remote_id,
    windows_path,
)

FolderKey = tuple[str | None, str | None, str | None]
"""An event's `cwd`, `project_id` and `checkout`."""


@dataclass
class Folder:
    """A row of `internal.folders`: one working folder as events saw it, and where it belongs."""

    cwd: str
    seen_project: str
    seen_project_id: str
    checkout: str | None = None
    """None in the events of earlier releases, and of folders that were gone."""
    remote: str | None = None
    """From a transcript."""
    on_branch: bool = False
    entered_from: str | None = None
    """The nearest folder above it in which one of its sessions started."""
    is_lost: bool = False
    """It was gone when it was first seen, and nothing on disk said whose it was."""
    disk_root: str | None = None

    # What `follow_checkouts` has found. It is remembered, since the disk may change.
    found_checkout: str | None = None
    checkout_id: str | None = None
    """The id that the checkout had when it was last seen."""

    # What `decide_projects` has decided.
    project: str = ""
    project_id: str = ""
    root: str = ""
    ticket_prefix: str = ""
    former_ids: list[str] = field(default_factory=list)

    # From its events; these are not columns.
    first_at: int = 0
    last_at: int = 0
    is_imported: bool = False
    """Only transcripts saw it, so its id is of the time when they were read."""

    @property
    def key(self) -> FolderKey:
        return self.cwd, self.seen_project_id, self.checkout

    @cached_property
    def path(self) -> str:
        return windows_path(self.cwd) or self.cwd

    @property
    def is_from_windows(self) -> bool:
        """Tell whether it is a Windows path, which earlier releases gave the import's project."""
        return self.path != self.cwd

    @property
    def is_unknown(self) -> bool:
        """Tell whether there is nothing to go by but its path and a transcript's word."""
        return self.is_from_windows or (self.is_lost and not self.found_checkout)

    @cached_property
    def has_path_id(self) -> bool:
        """Tell whether it was seen without a remote, so that its id is that of its top's path."""
        top = self.disk_root or self.cwd
        return self.seen_project_id in (short_hash(top), short_hash(os.path.realpath(top)))

    @cached_property
    def on_disk(self) -> Project | None:
        """Return the project that is at this path now."""
        if self.is_from_windows or not os.path.isabs(self.cwd):
            return None
        project = find_project(self.cwd)
        return project if project.git_dir or os.path.isdir(self.cwd) else None


def follow_checkouts(folders: list[Folder], others: Iterable[Project] = ()) -> None:
    """Set each folder's `found_checkout` and `checkout_id`.

    `others` are checkouts on disk that no call may have seen at their present path.
    """
    in_git = defaultdict(list)
    for folder in folders:
        if is_git(folder.checkout):
            for place in {folder.cwd, folder.disk_root or folder.cwd}:
                in_git[place].append(folder)
    for folder in folders:
        if not is_git(folder.found_checkout) and not folder.is_from_windows:
            found = _checkout_of(
                folder, in_git[folder.disk_root or folder.cwd] + in_git[folder.cwd]
            )
            folder.found_checkout = found or folder.checkout or folder.found_checkout
    on_disk = [*filter(None, (folder.on_disk for folder in folders)), *others]
    by_time = sorted(folders, key=attrgetter("last_at", "is_imported", "seen_project_id"))
    latest = {
        f.found_checkout: f.checkout_id or f.seen_project_id for f in by_time if not f.is_lost
    }
    latest |= {project.checkout: project.id for project in on_disk}
    real_ids = _real_ids(folders, on_disk)
    first_in_path = {
        folder.seen_project_id: made_at(folder.found_checkout)
        for folder in sorted(folders, key=attrgetter("first_at"), reverse=True)
        if is_git(folder.found_checkout) and folder.has_path_id
    }
    for folder in folders:
        mark = folder.found_checkout
        own_id = remote_id(folder.remote) if folder.remote and folder.is_unknown else None
        found = latest.get(mark, folder.checkout_id) if mark else own_id
        found = found or (None if folder.is_unknown else folder.seen_project_id)
        # A repository that was restored from a backup has another inode, and the same time.
        if (
            found
            and mark
            and is_git(mark)
            and first_in_path.get(found, made_at(mark)) != made_at(mark)
        ):
            found = id_in_taken_path(found, mark)
        folder.checkout_id = found and real_ids.get(found, found)


def _checkout_of(folder: Folder, neighbours: list[Folder]) -> str | None:
    """Find the checkout of a folder whose events name none, or that was not yet in git.

    `neighbours` were seen in git at the same place.
    """
    if is_git(folder.checkout) or (folder.is_lost and folder.remote):
        return folder.checkout
    now, top = folder.on_disk, folder.disk_root or folder.cwd
    if plain := folder.checkout or folder.found_checkout:
        return now.checkout if now and folder_mark(top) == plain else None
    known = [(each.checkout, each.seen_project, each.seen_project_id) for each in neighbours]
    if now and not folder.is_lost:
        known.append((now.checkout, now.name, now.id))
    # Another name means another repository, such as the one around a deleted one.
    named = [mark for mark, name, _ in known if name == folder.seen_project or folder.is_lost]
    if existing := [mark for mark in named if is_git(mark) and made_at(mark) <= folder.last_at]:
        return max(existing, key=made_at)
    if folder.is_lost:
        return None
    if same_id := [mark for mark, _, id_ in known if mark and id_ == folder.seen_project_id]:
        return min(same_id, key=made_at)
    was_there = folder.is_imported or made_at(folder_mark(top)) <= folder.last_at
    is_same_path = now and folder.seen_project_id == short_hash(now.home)
    return now.checkout if now and is_same_path and was_there else None


def _real_ids(folders: list[Folder], on_disk: list[Project]) -> dict[str, str]:
    """Return, by the id of each known remote, its id without an SSH alias."""
    remotes = {each.remote for each in folders} | {each.remote for each in on_disk}
    own_ids = {remote: remote_id(remote) for remote in remotes if remote}
    known = {*own_ids.values(), *(folder.seen_project_id for folder in folders)}
    hosts = {remote.partition("/")[0].lower() for remote in own_ids}
    return {own: real_id(remote, known, hosts) for remote, own in own_ids.items()}
