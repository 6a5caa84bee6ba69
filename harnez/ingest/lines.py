"""Rewrite the store's files of lines while others append to them. Hold the exclusive lock."""

import os
from collections.abc import Callable, Iterable
from pathlib import Path

from harnez.core import paths, store_files
from harnez.core.files import write_atomically
from harnez.ingest.retention import sealed_name

LineEdit = Callable[[bytes], bytes | None]
"""Returns a line as it is to be, or None to drop it. Neither has a line end."""


def existing_files(file: store_files.StoreFile) -> list[Path]:
    return [Path(top, name) for top, name in paths.existing(file)]


def rewrite_journal(path: Path, edit: LineEdit) -> bool:
    """Returns whether a line changed. The lines are then in a new file, which no cursor is in."""
    with path.open("rb") as file:
        lines = (line.removesuffix(b"\n") for line in file if line.strip())
        if all(edit(line) == line for line in lines):
            return False
    # Writers go on in a new file, and a kill at any point leaves every line to be ingested.
    rewrite_lines(path.rename(sealed_name(str(path))), edit)
    return True


def rewrite_lines(path: Path, edit: LineEdit) -> None:
    """The file keeps its age, and is deleted if no line is left."""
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
