"""Open the database, for a moment and under the ingest lock. Nobody keeps it open."""

import os
import re
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import Any

import duckdb

from harnez import places
from harnez.files import remove
from harnez.store import schema
from harnez.store.lock import PATIENCE_SECONDS, Busy, ingest_lock
from harnez.store.sql import Connection

NAME = "harnez.duckdb"
SETTINGS: dict[str, Any] = {
    # Any DuckDB from this version on opens the file, whichever library wrote it.
    "storage_compatibility_version": "v1.4.0",
    "autoinstall_known_extensions": False,
    "memory_limit": "800MB",
}


def database_path() -> str:
    return places.store(NAME)


def _connect(path: str, *, read_only: bool) -> Connection:
    deadline = time.monotonic() + PATIENCE_SECONDS
    while True:
        try:
            return duckdb.connect(path, read_only=read_only, config=SETTINGS)
        except duckdb.IOException as error:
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
    with ingest_lock(exclusive=False):
        if not os.path.exists(database_path()):
            yield None
            return
        with closing(_connect(database_path(), read_only=True)) as db:
            yield db


@contextmanager
def writing() -> Iterator[Connection]:
    """Open the database to write, creating or upgrading it first."""
    with ingest_lock(exclusive=True):
        if not os.path.exists(database_path()):
            _create()
        with closing(_connect(database_path(), read_only=False)) as db:
            schema.upgrade(db)
            yield db


def _create() -> None:
    # Under another name first, so that a kill cannot leave half a database.
    draft = places.store("draft.duckdb")
    for leftover in (draft, f"{draft}.wal"):
        remove(leftover)
    with closing(_connect(draft, read_only=False)) as db:
        schema.upgrade(db)
    os.replace(draft, database_path())


def in_memory() -> Connection:
    """Return an empty database with all the tables and views."""
    db = duckdb.connect(":memory:", config=SETTINGS)
    schema.upgrade(db)
    return db
