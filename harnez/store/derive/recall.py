"""Write what has fixed failures to a small file for each project, which hooks read."""

import os
from collections import defaultdict
from collections.abc import Sequence

import msgspec

from harnez.core import paths, store_files
from harnez.core.files import remove, write_atomically
from harnez.core.log import log_error
from harnez.store import recall_file
from harnez.store.sql import Connection, shipped_sql

MAX_FIXES = 500


def refresh_recall(db: Connection, projects: Sequence[str]) -> None:
    """Call this before the commit, so that a kill cannot leave a file stale."""
    try:
        if projects:
            _write(db, projects)
    except OSError as error:  # A tip is not worth a batch.
        log_error("recall", error)


def rebuild_recall(db: Connection) -> None:
    """Write every project's file anew, and delete all else in their folder."""
    folder, kept = paths.in_store(store_files.RECALL), _write(db, None)
    for name in os.listdir(folder) if os.path.isdir(folder) else ():
        if (path := os.path.join(folder, name)) not in kept:
            remove(path)


def _write(db: Connection, projects: Sequence[str] | None) -> set[str]:
    fixes: dict[str, dict[str, object]] = defaultdict(dict)
    rows = db.execute(shipped_sql("derive/recall"), [projects, MAX_FIXES]).fetchall()
    for project_id, signature, command, *fix in rows:
        fixes[project_id][recall_file.key(signature, command)] = fix
    for project_id in set(projects or ()) - fixes.keys():
        remove(recall_file.path(project_id))
    for project_id, known in fixes.items():
        paths.make_private_dir(paths.in_store(store_files.RECALL))
        content = msgspec.json.encode({"version": recall_file.FORMAT, "fixes": known})
        write_atomically(recall_file.path(project_id), content, mode=0o600, sync=False)
    return set(map(recall_file.path, fixes))
