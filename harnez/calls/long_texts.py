"""Keep a large session's long commands in a temporary file while it is derived.

This bounds the memory of an import, whatever the size of its commands.
"""

import os
import tempfile
from contextlib import AbstractContextManager
from typing import IO

import msgspec

from harnez.core import paths

MAX_CHARS_IN_MEMORY = 16 << 20
MAX_SHORT_CHARS = 500


class Spilled(str):
    """Stands in for a text. Use `whole` to read it; `encoder` writes it whole by itself."""

    __slots__ = ("descriptor", "offset", "size")
    descriptor: int
    offset: int
    size: int


def whole(text: str | None) -> str | None:
    if type(text) is Spilled:
        return os.pread(text.descriptor, text.size, text.offset).decode()
    return text


encoder = msgspec.json.Encoder(enc_hook=whole)


class LongTexts(AbstractContextManager["LongTexts"]):
    """Stand-ins can be read until its block ends."""

    def __init__(self) -> None:
        self._file: IO[bytes] | None = None
        self._chars = 0

    def __exit__(self, *_: object) -> None:
        if self._file:
            self._file.close()

    def keep(self, text: str) -> str:
        """Return `text`, or its stand-in once too much is in memory."""
        self._chars += len(text)
        if len(text) <= MAX_SHORT_CHARS or self._chars <= MAX_CHARS_IN_MEMORY:
            return text
        file = self._file = self._file or tempfile.TemporaryFile(dir=paths.store())  # noqa: SIM115
        spilled = Spilled("(spilled)")
        spilled.descriptor, spilled.offset = file.fileno(), file.tell()
        spilled.size = file.write(text.encode())
        file.flush()
        return spilled
