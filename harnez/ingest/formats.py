"""Open a source in the form that it has: lines, compressed lines, or records changed in place."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, BinaryIO, cast

from harnez.hosts import adapter
from harnez.ingest.cursors import SAMPLE_BYTES, Cursor, Lines, Reader, stamp_of
from harnez.ingest.sources import Source

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

_DAMAGE = (zstd.ZstdError, EOFError)


@contextmanager
def open_reader(source: Source, cursor: Cursor) -> Iterator[Reader]:
    """Raises OSError for a file that cannot be opened."""
    if source.is_rewritten:
        os.close(os.open(source.path, os.O_RDONLY))
        yield Records(source, cursor)
    elif source.is_compressed:
        with zstd.ZstdFile(source.path) as file, zstd.ZstdFile(source.path) as samples:
            yield CompressedLines(file, samples, cursor)
    else:
        with open(source.path, "rb", buffering=1 << 20) as plain:
            yield Lines(plain, cursor)


class CompressedLines(Lines):
    """Positions and fingerprints are those of the plain text, so a cursor fits both forms."""

    def __init__(self, file: zstd.ZstdFile, samples: zstd.ZstdFile, cursor: Cursor) -> None:
        """To go back, a stream must start again. So fingerprints come from a second one."""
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
