"""Delete journal files and stale session registrations, once their events are in the database."""

import os
import time

from harnez.core import paths
from harnez.core.files import is_inside, remove
from harnez.core.hashing import random_id
from harnez.ingest.cursors import key_of, load_cursors
from harnez.ingest.sources import Source, journal_files, transcripts_of
from harnez.journal import cleanup
from harnez.store.sql import Connection

# Recent files are kept for a while, since they can rebuild a database that is lost.
KEEP_SECONDS = 7 * 86400
KEEP_BYTES = 64 << 20


def expire_journal(db: Connection, *, everything: bool = False) -> None:
    """Call this while writing, after a batch is committed."""
    kept, expired = 0, []
    for source in sorted(journal_files(), key=lambda s: -s.found.st_mtime):
        kept += source.found.st_size
        is_old = source.found.st_mtime < time.time() - KEEP_SECONDS
        if everything or is_old or kept > KEEP_BYTES or not is_inside(source.path, paths.store()):
            expired.append(source)
    cursors = load_cursors(db) if expired else {}
    for source in expired:
        if source.is_read(cursors):
            db.execute("DELETE FROM internal.cursors WHERE path = ?", [key_of(source.path)])
            _delete(source)


def sealed_name(path: str) -> str:
    """Return a name beside a journal file that ingestion reads and no writer appends to."""
    return os.path.join(os.path.dirname(path), f"sealed-{random_id()}.jsonl")


def expire_registrations(db: Connection) -> None:
    """Stop following sessions that have long been over. A hook registers one that is resumed."""
    try:
        stale = cleanup.clean_up() if cleanup.is_due("ingestion") else []
    except OSError:
        return
    cursors = load_cursors(db) if stale else {}
    limit = time.time() - cleanup.STALE_SECONDS
    for session in stale:
        if all(s.is_read(cursors) and s.found.st_mtime < limit for s in transcripts_of(session)):
            remove(session.path)


def _delete(source: Source) -> None:
    # A writer that finds its file renamed writes again; see writer.append. One that was just
    # ahead of the renaming has made the file longer, and then it stays, to be read anew.
    sealed = sealed_name(source.path)
    try:
        os.rename(source.path, sealed)
        if os.stat(sealed).st_size == source.found.st_size:
            remove(sealed)
    except OSError:
        pass
