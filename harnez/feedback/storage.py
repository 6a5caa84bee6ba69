"""Where the endpoint keeps what it accepts."""

import os
from collections.abc import Awaitable
from pathlib import Path
from typing import Protocol, runtime_checkable

from harnez.core.project import find_project
from harnez.feedback.entry import FeedbackEntry
from harnez.feedback.folder import Folder
from harnez.feedback.settings import FeedbackSettings


@runtime_checkable
class FeedbackStorage(Protocol):
    """Each method may be sync or async. A sync one runs on a worker thread."""

    def create(self, entry: FeedbackEntry) -> object:
        """Keep `entry` under `entry.id`, or raise. What it returns is not used."""

    def get_by_id(self, short_id: str) -> FeedbackEntry | Awaitable[FeedbackEntry | None] | None:
        """Return the entry with this id, or None."""


class FileStorage:
    """Entry files, in `folder` or else where `harnez feedback list` looks from here."""

    def __init__(self, folder: str | os.PathLike[str] | None = None) -> None:
        path = FeedbackSettings(find_project()).folder if folder is None else Path(folder)
        self._folder = Folder(path.absolute(), str(path))

    def create(self, entry: FeedbackEntry) -> None:
        self._folder.add(entry)

    def get_by_id(self, short_id: str) -> FeedbackEntry | None:
        return next((s.entry for s in self._folder.read().entries if s.entry.id == short_id), None)
