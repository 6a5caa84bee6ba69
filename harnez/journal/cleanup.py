"""Delete the small files that sessions leave in the store, once they are stale.

A session's start does this, and so does ingestion, each at most once a day.
"""

import os
import time
from collections.abc import Iterator
from contextlib import suppress

from harnez.core import paths, store_files
from harnez.core.files import remove, write_atomically
from harnez.journal import session_registry

STALE_SECONDS = 30 * store_files.DAY


def is_due(who: str) -> bool:
    """Tell whether a day has passed since `who` was last told so."""
    path = paths.in_store(store_files.CACHE, f"cleaned-by-{who}")
    if os.path.exists(path) and abs(time.time() - os.path.getmtime(path)) < store_files.DAY:
        return False
    paths.make_private_dir(os.path.dirname(path))
    write_atomically(path, "", sync=False)
    return True


def clean_up() -> list[session_registry.RegisteredSession]:
    """Delete old files. Returns the stale registrations that only ingestion can judge."""
    for top in paths.store_and_spools():
        for file in store_files.ALL:
            if file.max_age:
                _delete_older(os.path.join(top, file.name), time.time() - file.max_age)
    left = []
    for entry in _older(paths.in_store(store_files.SESSION_REGISTRY), time.time() - STALE_SECONDS):
        session = session_registry.read_registration(entry.path)
        # Without this, an import would store the calls of a session that was disabled.
        if session and not all(is_on for _, is_on in session.switches):
            continue
        if session and any(map(os.path.exists, session.transcripts)):
            left.append(session)
        else:
            remove(entry.path)
    return left


def _delete_older(folder: str, limit: float) -> None:
    for entry in _older(folder, limit):
        if entry.is_dir(follow_symlinks=False):
            _delete_older(entry.path, limit)
            with suppress(OSError):
                os.rmdir(entry.path)
        else:
            remove(entry.path)


def _older(folder: str, limit: float) -> Iterator[os.DirEntry[str]]:
    try:
        entries = [] if os.path.islink(folder) else list(os.scandir(folder))
    except OSError:
        return
    for entry in entries:
        with suppress(OSError):
            if entry.stat(follow_symlinks=False).st_mtime < limit:
                yield entry
