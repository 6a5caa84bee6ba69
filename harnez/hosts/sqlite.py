"""Open a host's SQLite database, which it may hold open, without writing to it."""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from urllib.parse import quote

_BUSY_TIMEOUT = 1.0


@contextmanager
def opened(path: str) -> Iterator[sqlite3.Connection]:
    """Open the database to read. Raises OSError for what may pass, and ValueError for damage."""
    before = os.stat(path)
    # With no log, nobody has it open. Even a read-only connection would then leave files beside it.
    is_at_rest = not any(os.path.exists(path + suffix) for suffix in ("-wal", "-journal"))
    uri = f"file:{quote(os.fsencode(path))}?{'immutable=1' if is_at_rest else 'mode=ro'}"
    try:
        with closing(sqlite3.connect(uri, uri=True, timeout=_BUSY_TIMEOUT)) as connection:
            connection.text_factory = lambda data: data.decode(errors="replace")
            yield connection
    except sqlite3.Error as error:
        has_changed = os.stat(path).st_mtime_ns != before.st_mtime_ns
        is_damaged = getattr(error, "sqlite_errorname", "") in ("SQLITE_CORRUPT", "SQLITE_NOTADB")
        is_unknown = "no such" in str(error)  # A table or column of another version's.
        if (is_damaged or is_unknown) and not has_changed:
            raise ValueError(str(error)) from None
        raise OSError(str(error)) from None
