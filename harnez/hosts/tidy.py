"""Delete the small files that sessions leave in the store, once they are stale.

A session's start does this, and so does ingestion, each at most once a day.
"""

from __future__ import annotations

import os
import time

from harnez import places
from harnez.capture import notices
from harnez.files import remove, write_atomically
from harnez.hosts import sessions

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

_DAY = 86400
STALE_SECONDS = 30 * _DAY
_KEPT_SECONDS = {"sessions": STALE_SECONDS, "cache": STALE_SECONDS, notices.FOLDER: 2 * _DAY}


def is_due(who: str) -> bool:
    """Tell whether a day has passed since `who` was last told so."""
    path = places.store("cache", f"tidied-by-{who}")
    if os.path.exists(path) and abs(time.time() - os.path.getmtime(path)) < _DAY:
        return False
    places.make_private_dir(os.path.dirname(path))
    write_atomically(path, "", sync=False)
    return True


def tidy() -> list[sessions.NotedSession]:
    """Returns the stale notes that stay, because only ingestion knows if they are still needed."""
    for top in (places.store(), *places.spools()):
        for name, seconds in _KEPT_SECONDS.items():
            _sweep(os.path.join(top, name), time.time() - seconds)
    left = []
    for entry in _older(places.store(sessions.FOLDER), time.time() - STALE_SECONDS):
        session = sessions.read_note(entry.path)
        # Without its note, an import would store the calls of a session that was disabled.
        if session and not all(is_on for _, is_on in session.switches):
            continue
        if session and any(map(os.path.exists, session.transcripts)):
            left.append(session)
        else:
            remove(entry.path)
    return left


def _sweep(folder: str, limit: float) -> None:
    for entry in _older(folder, limit):
        if not entry.is_dir(follow_symlinks=False):
            remove(entry.path)
            continue
        _sweep(entry.path, limit)
        try:
            os.rmdir(entry.path)
        except OSError:
            pass


def _older(folder: str, limit: float) -> Iterator[os.DirEntry[str]]:
    try:
        entries = [] if os.path.islink(folder) else list(os.scandir(folder))
    except OSError:
        return
    for entry in entries:
        try:
            if entry.stat(follow_symlinks=False).st_mtime < limit:
                yield entry
        except OSError:
            continue
