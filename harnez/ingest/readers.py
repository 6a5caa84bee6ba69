"""Read a file from its cursor on, as lines, compressed lines, or records that change in place."""

import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from hashlib import blake2b
from typing import Any, BinaryIO, TypeVar, cast

import msgspec

from harnez.hosts import adapter
from harnez.hosts.reading import parse_leniently
from harnez.ingest.cursors import Cursor, stamp_of
from harnez.ingest.sources import Source

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

MAX_LINE_LENGTH = 32 << 20
SAMPLE_BYTES = 256
_DAMAGE = (zstd.ZstdError, EOFError)

_T = TypeVar("_T")
_decode_object = msgspec.json.Decoder(dict[str, Any]).decode


@contextmanager
def open_reader(source: Source, cursor: Cursor) -> Iterator["Reader"]:
    """Open a source in the form that it has. Raises OSError if it cannot be opened."""
    if source.is_rewritten:
        os.close(os.open(source.path, os.O_RDONLY))
        yield Records(source, cursor)
    elif source.is_compressed:
        with zstd.ZstdFile(source.path) as file, zstd.ZstdFile(source.path) as samples:
            yield CompressedLines(file, samples, cursor)
    else:
        with open(source.path, "rb", buffering=1 << 20) as plain:
            yield Lines(plain, cursor)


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
        """Yield each line as `decode` reads it, or as a dict where that refuses it."""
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


class CompressedLines(Lines):
    """Lines in a zstd file. Positions are those of the plain text, so a cursor fits both forms."""

    def __init__(self, file: zstd.ZstdFile, samples: zstd.ZstdFile, cursor: Cursor) -> None:
        # To go back, a stream must start again. So fingerprints come from a second one.
        self._samples = samples
        self._head = self._unpack(0, SAMPLE_BYTES)
        super().__init__(cast(BinaryIO, file), cursor)

    def _unpack(self, start: int, size: int) -> bytes:
        try:
            self._samples.seek(start)
            return self._samples.read(size)
        except _DAMAGE:
            return b""

    def _bytes_at(self, start: int, size: int) -> bytes:
        return self._unpack(start, size) if start else self._head[:size]

    def offset(self) -> int:
        return os.lseek(self._file.fileno(), 0, os.SEEK_CUR)

    def __iter__(self) -> Iterator[dict[str, Any]]:
        try:
            yield from super().__iter__()
        except _DAMAGE:
            self.cursor.broken_lines += 1
            self.cursor.stamp = self._stamp


class Records(Reader):
    """A file that its host changes in place. The adapter reads it, and gives the positions."""

    def __init__(self, source: Source, cursor: Cursor) -> None:
        super().__init__(cursor, stamp_of(source.found))
        self._source = source

    def offset(self) -> int:
        return self._source.found.st_size if self.cursor.stamp else 0

    def __iter__(self) -> Iterator[dict[str, Any]]:
        cursor, host = self.cursor, adapter(self._source.host_id or "")
        cursor.broken_lines = 0  # What was broken may have been only half written.
        try:
            for position, record in host.history.records(self._source.path, cursor.position):
                cursor.position = position
                yield record
        except OSError:
            return
        except ValueError:
            cursor.broken_lines += 1
        else:
            cursor.read_before = 0
        cursor.stamp = self._stamp
