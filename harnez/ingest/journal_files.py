"""Expire and rewrite the store's files of lines while others append. Hold the exclusive lock."""

import os
import time
from collections.abc import Callable, Iterable
from pathlib import Path

from harnez.core import paths, store_files
from harnez.core.files import is_inside, remove, write_atomically
from harnez.core.hashing import random_id
from harnez.ingest.cursors import key_of, load_cursors
from harnez.ingest.sources import Source, journal_files, transcripts_of
from harnez.journal import cleanup
from harnez.store.sql import Connection

# Recent files are kept for a while, since they can rebuild a database that is lost.
KEEP_SECONDS = 7 * 86400
KEEP_BYTES = 64 << 20

LineEdit = Callable[[bytes], bytes | None]
"""Returns a line as it is to be, or None to drop it. Neither has a line end."""


def expire_journal(db: Connection) -> None:
    """Delete the old journal files whose events are in the database. Call this after a commit."""
    kept, expired = 0, []
    for source in sorted(journal_files(), key=lambda s: -s.found.st_mtime):
        kept += source.found.st_size
        is_old = source.found.st_mtime < time.time() - KEEP_SECONDS
        if is_old or kept > KEEP_BYTES or not is_inside(source.path, paths.store()):
            expired.append(source)
    cursors = load_cursors(db) if expired else {}
    for source in expired:
        if source.is_read(cursors):
            db.execute("DELETE FROM internal.cursors WHERE path = ?", [key_of(source.path)])
            _delete(source)


def _sealed_name(path: str) -> str:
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
    sealed = _sealed_name(source.path)
    try:
        os.rename(source.path, sealed)
        if os.stat(sealed).st_size == source.found.st_size:
            remove(sealed)
    except OSError:
        pass


def existing_files(file: store_files.StoreFile) -> list[Path]:
    return [Path(top, name) for top, name in paths.existing(file)]


def rewrite_journal(path: Path, edit: LineEdit) -> bool:
    """Edit a journal file, and return whether a line changed. It then has a new name."""
    with path.open("rb") as file:
        lines = (line.removesuffix(b"\n") for line in file if line.strip())
        if all(edit(line) == line for line in lines):
            return False
    # Writers go on in a new file, and a kill at any point leaves every line to be ingested.
    rewrite_lines(path.rename(_sealed_name(str(path))), edit)
    return True


def rewrite_lines(path: Path, edit: LineEdit) -> None:
    """Edit a file's lines. It keeps its age, and is deleted if no line is left."""
    with path.open("rb") as old:
        found = os.fstat(old.fileno())
        *lines, unfinished = old.read().split(b"\n")
        edited = _edited(lines, edit)
        if edited == [line for line in lines if line.strip()] and not unfinished:
            return
        if edited:
            write_atomically(path, b"\n".join([*edited, b""]))
            os.utime(path, ns=(found.st_atime_ns, found.st_mtime_ns))
        else:
            path.unlink()
        # From now on a writer sees that the file was replaced; see writer.append.
        late = _edited((unfinished + old.read()).split(b"\n"), edit)
    if late:
        with path.open("ab") as new:
            new.write(b"\n".join([b"", *late, b""]))


def _edited(lines: Iterable[bytes], edit: LineEdit) -> list[bytes]:
    return [new for line in lines if line.strip() and (new := edit(line))]
