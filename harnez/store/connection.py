"""Connect to a database file, and put a new one in its place. Callers take the lock."""

import errno
import os
import re
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import duckdb

from harnez.core import paths, store_files
from harnez.core.errors import HarnezError, Instruction
from harnez.core.files import remove
from harnez.store import schema
from harnez.store.lock import LOCK_TIMEOUT, Busy
from harnez.store.sql import Connection, literal

SETTINGS: dict[str, Any] = {
    # Any DuckDB from this version on opens the file, whichever library wrote it.
    "storage_compatibility_version": "v1.4.0",
    "autoinstall_known_extensions": False,
    "memory_limit": "800MB",
}


def database_path() -> str:
    return paths.in_store(store_files.DATABASE)


def identity() -> int | None:
    """Return a number that changes when another file takes the database's place."""
    try:
        return os.stat(database_path()).st_ino
    except OSError:
        return None


def check_path(path: str, field: str, fix: str, *, is_database: bool = True) -> None:
    """Refuse a path that DuckDB would fail on, or take for another."""
    real = os.path.realpath(path)
    if re.search(r"[\ud800-\udfff]", path + real):
        found = "bytes that are not UTF-8"
    elif "\\" in path + real and (is_database or re.search(r"[*?\[]", path)):
        found = "a backslash"
    elif "?" in path + real and is_database:
        found = "a question mark"
    else:
        return
    problem = f"DuckDB cannot use this path, since it has {found}. {fix}"
    raise HarnezError(Instruction(path, field, problem))


def open_duckdb(path: str = ":memory:", *, read_only: bool = False, **settings: Any) -> Connection:
    """Start DuckDB with harnez's settings. Every connection is made here."""
    db = duckdb.connect(path, read_only=read_only, config=SETTINGS | settings)
    # Where it takes Python for an interactive one, it draws a bar on stdout during a slow query.
    return db.execute("SET enable_progress_bar = false")


def connect(path: str, *, read_only: bool) -> Connection:
    """Open a database file, waiting a while for another program that holds it."""
    fix = "Move the store and set HARNEZ_HOME to it; until then, calls wait in its journal."
    check_path(paths.store(), "store", fix)
    deadline = time.monotonic() + LOCK_TIMEOUT
    while True:
        try:
            return open_duckdb(path, read_only=read_only)
        except duckdb.Error as error:
            if "newer version of DuckDB" in str(error):
                raise schema.newer_store("this database, with a newer DuckDB") from None
            if "Could not set lock" not in str(error):
                raise
            if time.monotonic() > deadline:
                holder = re.search(r"PID (\d+)", str(error))
                raise Busy(int(holder[1]) if holder else None) from None
        time.sleep(0.05)


@contextmanager
def draft() -> Iterator[str]:
    """Name a file to build a database in, so that a kill cannot leave half of one in place.

    Call this under the exclusive lock.
    """
    path = paths.in_store(store_files.DRAFT_DATABASE)

    def clear() -> None:
        remove(path)
        remove(f"{path}.wal")

    clear()
    try:
        yield path
    finally:
        clear()


def put_in_place(path: str, target: str) -> None:
    """Rename a draft that has been closed."""
    # Closing does not say when it had no room to move the last changes into the file.
    if os.path.exists(f"{path}.wal"):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC), target)
    os.chmod(path, 0o600)
    os.replace(path, target)


def in_memory() -> Connection:
    """Return an empty database with all the tables and views."""
    db = open_duckdb()
    schema.upgrade(db, defer_binding=True)
    return db


def upgraded_copy() -> Connection:
    """Return an older store's content in this harnez's format, for when it cannot be written."""
    path = literal(database_path())
    copy = open_duckdb()
    copy.execute(f"ATTACH {path} AS old (READ_ONLY); COPY FROM DATABASE old TO memory; DETACH old")
    schema.upgrade(copy)
    return copy
