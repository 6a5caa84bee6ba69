"""Remember how far each file has been read."""

import os
from collections.abc import Iterable
from dataclasses import dataclass, fields, replace
from typing import TYPE_CHECKING

from harnez.core import store_files
from harnez.core.hashing import short_hash

if TYPE_CHECKING:
    from harnez.store.sql import Connection

COMPRESSED_SUFFIX = ".zst"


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
        """Return a cursor by which the file counts as read, and starts over if it grows."""
        read_before = max(self.position, self.read_before)
        return replace(self, position=0, fingerprint="", state="{}", read_before=read_before)


def key_of(path: str) -> str:
    """Return the name of a file's cursor, which stays the same when the file is compressed.

    It is a hash for a transcript, whose path names a project and a session and so must not outlast
    `harnez forget`.
    """
    if os.path.basename(os.path.dirname(path)) != store_files.JOURNAL.name:
        return short_hash(path.removesuffix(COMPRESSED_SUFFIX))
    return path if path.isascii() else os.fsencode(path).decode(errors="backslashreplace")


def stamp_of(found: os.stat_result) -> str:
    return f"{found.st_ino} {found.st_size} {found.st_mtime_ns}"


def load_cursors(db: "Connection", keys: Iterable[str] | None = None) -> dict[str, Cursor]:
    # The daemon compares stamps too, and stays small by not loading DuckDB.
    from harnez.store.sql import is_one_of

    columns = ", ".join(field.name for field in fields(Cursor))
    condition = "true" if keys is None else is_one_of("path", keys)
    rows = db.execute(f"SELECT {columns} FROM internal.cursors WHERE {condition}").fetchall()
    return {row[0]: Cursor(*row) for row in rows}


def save_cursors(db: "Connection", cursors: Iterable[Cursor]) -> None:
    from harnez.store.sql import insert_rows, is_one_of

    if rows := [vars(cursor) for cursor in cursors]:
        moved = is_one_of("path", (row["path"] for row in rows))
        db.execute(f"DELETE FROM internal.cursors WHERE {moved}")
        insert_rows(db, "cursors", rows)
