"""Redact the damaged databases that were set aside under an earlier redaction.

Such a file cannot be changed in place, and its compressed blocks cannot be searched. So the events
that can be read of it are written to a new file, which takes its place.
"""

from contextlib import closing

from harnez.core import paths, store_files
from harnez.core.errors import Instruction, warn
from harnez.core.files import read_bytes, remove, write_atomically
from harnez.ingest.redaction.redactor import Redactor
from harnez.redact import REDACTION_VERSION
from harnez.store import schema
from harnez.store.connection import connect, draft, put_in_place
from harnez.store.damage import files_set_aside
from harnez.store.recovery import copy_events, readable_events
from harnez.store.versions import REDACTION_KEY


def redact_damaged(redactor: Redactor) -> None:
    """Rewrite each file that was set aside. Call this under the exclusive lock."""
    if _noted_version() >= REDACTION_VERSION:
        return
    for path in files_set_aside():
        count = _rewrite(path, redactor)
        outcome = "none of it can be read, so it is deleted"
        if count:
            outcome = f"it now holds only the {count:,} events that could be read, redacted"
        problem = f"this damaged file may have held secrets that this harnez masks; {outcome}."
        warn(Instruction(path, "database", problem))


def note_version() -> None:
    """Record that whatever is set aside from now on has been through this redaction.

    A damaged database cannot say so itself.
    """
    path = paths.in_store(store_files.REDACTED)
    write_atomically(path, f"{REDACTION_VERSION}\n", mode=0o600)


def _noted_version() -> int:
    try:
        return int(read_bytes(paths.in_store(store_files.REDACTED)))
    except (FileNotFoundError, ValueError):
        return 0


def _rewrite(path: str, redactor: Redactor) -> int:
    """Return how many events are kept."""
    count = 0
    with draft() as new:
        with closing(connect(new, read_only=False)) as copy:
            schema.upgrade(copy)
            for events in readable_events(path):
                copy_events(copy, [{**event, **redactor.changes(event)} for event in events])
                count += len(events)
            schema.write_meta(copy, REDACTION_KEY, REDACTION_VERSION)
        if count:
            put_in_place(new, path)
        else:
            remove(path)
    return count
