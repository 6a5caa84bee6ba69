"""Read a file from where the last read stopped."""

import os
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, fields, replace
from hashlib import blake2b
from typing import TYPE_CHECKING, Any, BinaryIO, TypeVar

import msgspec

from harnez.core import store_files
from harnez.core.hashing import short_hash
from harnez.hosts.reading import parse_leniently

if TYPE_CHECKING:
    from harnez.store.sql import Connection

MAX_LINE_LENGTH = 32 << 20
SAMPLE_BYTES = 256
COMPRESSED_SUFFIX = ".zst"

_T = TypeVar("_T")
_decode_object = msgspec.json.Decoder(dict[str, Any]).decode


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

    def without_state(self) -> "Cursor":
        """The file still counts as read. If it grows, it is read from the start."""
        read_before = max(self.position, self.read_before)
        return replace(self, position=0, fingerprint="", state="{}", read_before=read_before)


def key_of(path: str) -> str:
    """A transcript's path names its project and session, and must not outlast `harnez forget`.

    So only a journal file's key is readable. To name a transcript, look up each source's key.
    A transcript keeps its key when it is compressed.
    """
    if os.path.basename(os.path.dirname(path)) != store_files.JOURNAL.name:
        return short_hash(path.removesuffix(COMPRESSED_SUFFIX))
    return path if path.isascii() else os.fsencode(path).decode(errors="backslashreplace")


def stamp_of(found: os.stat_result) -> str:
    return f"{found.st_ino} {found.st_size} {found.st_mtime_ns}"


def load_cursors(db: "Connection", keys: Iterable[str] | None = None) -> dict[str, Cursor]:
    # The daemon compares stamps too, and stays small by not loading DuckDB.
    from harnez.store.tables import is_one_of

    columns = ", ".join(field.name for field in fields(Cursor))
    condition = "true" if keys is None else is_one_of("path", keys)
    rows = db.execute(f"SELECT {columns} FROM internal.cursors WHERE {condition}").fetchall()
    return {row[0]: Cursor(*row) for row in rows}


def save_cursors(db: "Connection", cursors: Iterable[Cursor]) -> None:
    from harnez.store.tables import insert_rows, is_one_of

    if rows := [vars(cursor) for cursor in cursors]:
        moved = is_one_of("path", (row["path"] for row in rows))
        db.execute(f"DELETE FROM internal.cursors WHERE {moved}")
        insert_rows(db, "cursors", rows)


class Reader:
    """The records of a file from its cursor on. Reading them moves the cursor."""

    def __init__(self, cursor: Cursor, stamp: str) -> None:
        self.cursor = cursor
        self.cursor.stamp = ""
        self._stamp = stamp

    def __iter__(self) -> Iterator[dict[str, Any]]:
        raise NotImplementedError

    def offset(self) -> int:
        """Return how many bytes of the file on disk are done with."""
        raise NotImplementedError

    def mark(self) -> Cursor:
        """Return a copy of the cursor, fit to be saved with the events read so far."""
        return replace(self.cursor)

    def read_with(self, adapter_version: int) -> None:
        """Go back to the start if an earlier adapter has read the file."""
        old = self.cursor
        if old.adapter_version < adapter_version:
            read_before = max(old.position, old.read_before)
            self.cursor = Cursor(old.path, restarts=old.restarts, read_before=read_before)
        self.cursor.adapter_version = adapter_version

    def read_again(self) -> Iterator[dict[str, Any]]:
        """Yield only the records that an earlier adapter had read."""
        cursor = self.cursor
        for record in self:
            yield record
            if cursor.position >= cursor.read_before:
                # A stamp says that no batch will go on from here. This one matches no file.
                cursor.stamp = f"part of {self._stamp}"
                return


class Lines(Reader):
    """A file of JSON lines that only grows. A position is a count of bytes."""

    def __init__(self, file: BinaryIO, cursor: Cursor) -> None:
        super().__init__(cursor, stamp_of(os.fstat(file.fileno())))
        self._file = file
        if cursor.position and self._fingerprint() != cursor.fingerprint:
            self.cursor = Cursor(cursor.path, restarts=cursor.restarts + 1)

    def _bytes_at(self, start: int, size: int) -> bytes:
        return os.pread(self._file.fileno(), size, start)

    def _fingerprint(self) -> str:
        end = self.cursor.position
        size = min(SAMPLE_BYTES, end)
        return blake2b(self._bytes_at(0, size) + self._bytes_at(end - size, size)).hexdigest()[:16]

    def offset(self) -> int:
        return self.cursor.position

    def mark(self) -> Cursor:
        return replace(self.cursor, fingerprint=self._fingerprint())

    def __iter__(self) -> Iterator[dict[str, Any]]:
        return self.decoded(_decode_object)

    def decoded(self, decode: Callable[[bytes], _T]) -> Iterator[_T | dict[str, Any]]:
        """A line that `decode` refuses is read leniently, as a dict."""
        cursor, readline = self.cursor, self._file.readline
        self._file.seek(cursor.position)
        while line := readline(MAX_LINE_LENGTH):
            size = len(line)
            if line == b"\n":
                cursor.position += 1
                continue
            parsed: _T | dict[str, Any] | None
            try:
                parsed = decode(line)
            except (ValueError, RecursionError):
                found = parse_leniently(line) if size < MAX_LINE_LENGTH else None
                parsed = found if isinstance(found, dict) else None
            if parsed is not None:
                cursor.position += size
                yield parsed
                continue
            while len(line) == MAX_LINE_LENGTH and not line.endswith(b"\n"):
                line = readline(MAX_LINE_LENGTH)
                size += len(line)
            if not line.endswith(b"\n"):
                break  # Half written; it is read once it is whole.
            cursor.broken_lines += not line.isspace()
            cursor.position += size
        cursor.stamp = self._stamp
