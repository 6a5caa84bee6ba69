"""Read an append-only file of JSON lines from where the last read stopped."""

import os
from collections.abc import Iterable, Iterator
from dataclasses import asdict, dataclass
from hashlib import blake2b
from typing import TYPE_CHECKING, Any, BinaryIO

import msgspec

from harnez.core import store_files
from harnez.core.hashing import short_hash

if TYPE_CHECKING:
    from harnez.store.sql import Connection

MAX_LINE_LENGTH = 32 << 20
_SAMPLE = 256
_TYPES = {
    "path": "VARCHAR",
    "position": "BIGINT",
    "stamp": "VARCHAR",
    "fingerprint": "VARCHAR",
    "state": "VARCHAR",
    "broken_lines": "BIGINT",
    "restarts": "BIGINT",
    "adapter_version": "INTEGER",
    "read_before": "BIGINT",
}


@dataclass
class Cursor:
    path: str
    """The file's name as `key_of` gives it."""
    position: int = 0
    stamp: str = ""
    """The file's inode, size and time when it was read to its end."""
    fingerprint: str = ""
    state: str = "{}"
    broken_lines: int = 0
    restarts: int = 0
    """How often the file turned out to be truncated or replaced, and was read anew."""
    adapter_version: int = 1
    """The version of the adapter that read up to `position`."""
    read_before: int = 0
    """How far an earlier version had read."""


def key_of(path: str) -> str:
    """A transcript's path names its project and session, and must not outlast `harnez forget`.

    So only a journal file's key is readable. To name a transcript, look up each source's key.
    """
    if os.path.basename(os.path.dirname(path)) != store_files.JOURNAL.name:
        return short_hash(path)
    return path if path.isascii() else os.fsencode(path).decode(errors="backslashreplace")


def stamp_of(found: os.stat_result) -> str:
    return f"{found.st_ino} {found.st_size} {found.st_mtime_ns}"


def load_cursors(db: "Connection") -> dict[str, Cursor]:
    rows = db.execute(f"SELECT {', '.join(_TYPES)} FROM internal.cursors").fetchall()
    return {row[0]: Cursor(*row) for row in rows}


def save_cursors(db: "Connection", cursors: Iterable[Cursor]) -> None:
    # The daemon compares stamps too, and stays small by not loading DuckDB.
    from harnez.store.sql import put_rows

    put_rows(db, "moved", _TYPES, [asdict(cursor) for cursor in cursors])
    db.execute("DELETE FROM internal.cursors WHERE path IN (SELECT path FROM moved)")
    db.execute("INSERT INTO internal.cursors BY NAME SELECT * FROM moved")


def saved_positions(db: "Connection", paths: Iterable[str]) -> dict[str, int]:
    query = "SELECT path, position FROM internal.cursors WHERE path IN (SELECT unnest(?))"
    return dict(db.execute(query, [list(paths)]).fetchall())


class Lines:
    """The parsed lines of an open file from its cursor on. Reading them moves the cursor."""

    def __init__(self, file: BinaryIO, cursor: Cursor) -> None:
        self._file = file
        self._stamp = stamp_of(os.fstat(file.fileno()))
        self.cursor = cursor
        if cursor.position and self._fingerprint() != cursor.fingerprint:
            self.cursor = Cursor(cursor.path, restarts=cursor.restarts + 1)
        self.cursor.stamp = ""
        file.seek(self.cursor.position)

    def _fingerprint(self) -> str:
        fd, end = self._file.fileno(), self.cursor.position
        size = min(_SAMPLE, end)
        return blake2b(os.pread(fd, size, 0) + os.pread(fd, size, end - size)).hexdigest()[:16]

    def read_with(self, adapter_version: int) -> None:
        """Go back to the start if an earlier adapter has read the file."""
        old = self.cursor
        if old.adapter_version < adapter_version:
            read_before = max(old.position, old.read_before)
            self.cursor = Cursor(old.path, restarts=old.restarts, read_before=read_before)
            self._file.seek(0)
        self.cursor.adapter_version = adapter_version

    def read_again(self) -> Iterator[dict[str, Any]]:
        """Yield only the lines that an earlier adapter had read."""
        cursor = self.cursor
        for line in self:
            yield line
            if cursor.position >= cursor.read_before:
                # A stamp says that no batch will go on from here. This one matches no file.
                cursor.stamp = f"part of {self._stamp}"
                return

    def mark(self) -> Cursor:
        """Return a copy of the cursor, fit to be saved with the events read so far."""
        return Cursor(**{**asdict(self.cursor), "fingerprint": self._fingerprint()})

    def __iter__(self) -> Iterator[dict[str, Any]]:
        cursor, readline = self.cursor, self._file.readline
        while line := readline(MAX_LINE_LENGTH):
            size = len(line)
            if line == b"\n":
                cursor.position += 1
                continue
            try:
                parsed = msgspec.json.decode(line)
            except (ValueError, RecursionError):
                parsed = _read_leniently(line) if size < MAX_LINE_LENGTH else None
            if not isinstance(parsed, dict):
                while len(line) == MAX_LINE_LENGTH and not line.endswith(b"\n"):
                    line = readline(MAX_LINE_LENGTH)
                    size += len(line)
                if not line.endswith(b"\n"):
                    break  # Half written; it is read once it is whole.
                if not line.isspace():
                    cursor.broken_lines += 1
            cursor.position += size
            if isinstance(parsed, dict):
                yield parsed
        cursor.stamp = self._stamp


def _read_leniently(line: bytes) -> object:
    """Accept a byte-order mark, bytes that are no UTF-8, and half a surrogate pair."""
    import json

    try:
        parsed = json.loads(line.decode("utf-8-sig", errors="replace"))
        return json.loads(json.dumps(parsed, ensure_ascii=False).encode(errors="replace"))
    except (ValueError, RecursionError):
        return None
