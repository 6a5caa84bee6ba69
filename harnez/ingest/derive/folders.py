"""A row of `internal.folders`: one working folder as events saw it, and where it belongs."""

import os
from dataclasses import dataclass, field
from functools import cached_property

from harnez.core.hashing import short_hash
from harnez.core.project import Project, find_project, windows_path

FolderKey = tuple[str | None, str | None, str | None]
"""An event's `cwd`, `project_id` and `checkout`."""


@dataclass
class Folder:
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
        """Earlier releases gave such a folder the project in which `harnez import` ran."""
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
