"""Tell whether a page may have changed, without opening the database."""

import os
from collections.abc import Iterable
from glob import glob

from harnez.config.cached import Settings
from harnez.core.hashing import short_hash
from harnez.core.project import Project, find_project
from harnez.export.columns import TABLES
from harnez.export.files import files_of
from harnez.ingest.sources import followed_transcripts, journal_files
from harnez.store.connection import database_path
from harnez.store.sql import Connection

_ROOTS = "SELECT DISTINCT disk_root FROM internal.folders WHERE disk_root <> '' ORDER BY 1"


class Changes:
    """Watches the calls, and the rules and settings of each project that is on this machine."""

    def __init__(self, project: Project, folder: str | None) -> None:
        self._project = project
        self._folder = folder
        self._roots: list[str] = []

    def watch_projects(self, db: Connection) -> None:
        self._roots = [root for (root,) in db.execute(_ROOTS).fetchall() if os.path.isdir(root)]

    def version(self) -> str:
        """Return text that changes when there may be news."""
        if self._folder:
            paths = [path for table in TABLES for path in files_of(self._folder, table.name)]
        else:
            sources = (*journal_files(), *followed_transcripts())
            paths = [database_path(), *(source.path for source in sources)]
        stamps = _stamps(paths)
        for project in (self._project, *map(find_project, self._roots)):
            settings = Settings(project)
            rules = os.path.join(project.root, os.path.expanduser(settings["lessons.dir"]), "rules")
            names = glob("*", root_dir=rules)
            stamps += [settings.stamp, *_stamps(f"{rules}/{name}" for name in names)]
        return short_hash(*filter(None, stamps))


def _stamps(paths: Iterable[str]) -> list[str]:
    stamps = []
    for path in sorted(paths):
        try:
            found = os.stat(path)
        except OSError:
            continue
        stamps.append(f"{path} {found.st_size} {found.st_mtime_ns}")
    return stamps
