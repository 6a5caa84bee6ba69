"""Make standard output take all that a report prints, whatever pipe or locale it has."""

import codecs
import io
import select
import sys
from typing import Any


class _WaitingFile(io.FileIO):
    """Waits for room in a non-blocking pipe, whose flag is shared and so not ours to clear."""

    def write(self, data: Any, /) -> int:
        written: int | None
        while (written := super().write(data)) is None:
            select.select([], [self], [])
        return written


def prepare_stdout() -> None:
    old = sys.__stdout__
    if old is None or sys.stdout is not old:
        return
    old.flush()
    # An ASCII locale is nearly always one that nobody set up. click writes UTF-8 there too.
    encoding = "utf-8" if codecs.lookup(old.encoding).name == "ascii" else old.encoding
    sys.stdout = io.TextIOWrapper(
        io.BufferedWriter(_WaitingFile(old.fileno(), "w", closefd=False)),
        encoding,
        errors="backslashreplace",
        line_buffering=old.line_buffering,
    )
