"""Open the database, for a moment and under the ingest lock. Nobody keeps it open."""

import errno
import os
import re
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, closing, contextmanager
from typing import Any, TypeVar

import duckdb

from harnez import places
from harnez.files import remove
from harnez.store import schema
from harnez.store.damage import Interrupted, is_damage, set_aside
from harnez.store.lock import PATIENCE_SECONDS, Busy, ingest_lock
from harnez.store.sql import Connection

SETTINGS: dict[str, Any] = {
    # Any DuckDB from this version on opens the file, whichever library wrote it.
    "storage_compatibility_version": "v1.4.0",
    "autoinstall_known_extensions": False,
    "memory_limit": "800MB",
}

_T = TypeVar("_T")


def database_path() -> str:
    return places.store(places.DATABASE)


def identity() -> int | None:
    """Return a number that changes when another file takes the database's place."""
    try:
        return os.stat(database_path()).st_ino
    except OSError:
        return None


def connect(path: str, *, read_only: bool) -> Connection:
    deadline = time.monotonic() + PATIENCE_SECONDS
    while True:
        try:
            return duckdb.connect(path, read_only=read_only, config=SETTINGS)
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
def snapshot() -> Iterator[Connection | None]:
    """Open the database read-only as it is. None means that there is none yet."""
    with _recovering(_open_to_read) as db:
        yield db


@contextmanager
def writing() -> Iterator[Connection]:
    """Open the database to write, creating or upgrading it first."""
    with _recovering(_open_to_write) as db:
        yield db


@contextmanager
def _open_to_read() -> Iterator[Connection | None]:
    with ingest_lock(exclusive=False):
        if not os.path.exists(database_path()):
            yield None
            return
        with closing(connect(database_path(), read_only=True)) as db:
            yield db


@contextmanager
def _open_to_write() -> Iterator[Connection]:
    with ingest_lock(exclusive=True):
        if not os.path.exists(database_path()):
            _create()
        with closing(connect(database_path(), read_only=False)) as db:
            schema.upgrade(db)
            yield db


@contextmanager
def _recovering(opening: Callable[[], AbstractContextManager[_T]]) -> Iterator[_T]:
    """Damage that shows on opening is mended unseen. Later, the caller has to start over."""
    before = identity()
    try:
        with ExitStack() as stack:
            try:
                db = stack.enter_context(opening())
            except Exception as error:
                if not is_damage(error):
                    raise
                _recover()
                db = stack.enter_context(opening())
            yield db
    except Exception as error:
        if is_damage(error) and (_recover() or identity() != before):
            raise Interrupted from None
        raise


def _recover() -> bool:
    from harnez.store.recovery import recover

    return recover()


def _create() -> None:
    # DuckDB would replay a lost database's write-ahead log onto the new one.
    set_aside(f"{database_path()}.wal")
    with draft() as path:
        with closing(connect(path, read_only=False)) as db:
            schema.upgrade(db)
        put_in_place(path, database_path())


@contextmanager
def draft() -> Iterator[str]:
    """Name a file to build a database in, so that a kill cannot leave half of one in place.

    Call this under the exclusive lock.
    """
    path = places.store("draft.duckdb")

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
    db = duckdb.connect(":memory:", config=SETTINGS)
    schema.upgrade(db)
    return db
