"""Keep the reports that wait for a person's approval. They stay outside the project until then."""

import os
from collections.abc import Iterator

from harnez.calls.context import ProjectContext
from harnez.core import paths, store_files
from harnez.core.environment import is_disabled
from harnez.core.errors import HarnezError
from harnez.core.files import read_text, remove, write_atomically
from harnez.core.project import Project
from harnez.feedback.entry import FeedbackEntry

# The store deletes these files after 30 days, and at any `forget` or `prune`.
_FOLDER = store_files.CACHE


def save_draft(project: Project, entry: FeedbackEntry) -> bool:
    """Return False if the draft cannot be kept, or the store must hold nothing of the project."""
    if is_disabled() or not ProjectContext().is_recorded:
        return False
    for top in paths.store_then_spools():
        try:
            folder = paths.make_private_dir(os.path.join(top, _FOLDER.name))
            path = os.path.join(folder, f"{_prefix(project)}{entry.id}.json")
            write_atomically(path, entry.model_dump_json(), mode=0o600)
        except OSError:
            continue
        return True
    return False


def read_drafts(project: Project) -> list[FeedbackEntry]:
    """Return the project's drafts, the oldest first."""
    return sorted((entry for _, entry in _files(project)), key=lambda entry: str(entry.created_at))


def delete_draft(project: Project, entry: FeedbackEntry) -> None:
    """Delete the entry's draft, and any other with the same text."""
    for path, draft in _files(project):
        if draft.id == entry.id or (draft.summary, draft.body) == (entry.summary, entry.body):
            remove(path)


def _prefix(project: Project) -> str:
    return f"feedback-draft-{project.id}-"


def _files(project: Project) -> Iterator[tuple[str, FeedbackEntry]]:
    for top, name in paths.existing(_FOLDER):
        if not os.path.basename(name).startswith(_prefix(project)):
            continue
        path = os.path.join(top, name)
        try:
            entry = FeedbackEntry.model_validate_json(read_text(path))
        except (OSError, ValueError, HarnezError):
            continue  # Another process has just deleted it, or it is of a later format.
        yield path, entry
