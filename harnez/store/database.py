"""Open the database, for a moment and under the ingest lock. Nobody keeps it open."""

import os
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, closing, contextmanager
from typing import TypeVar

from harnez.store import schema
from harnez.store.connection import connect, database_path, draft, identity, put_in_place
from harnez.store.lock import ingest_lock
from harnez.store.recovery import Interrupted, is_damage, recover, set_aside
from harnez.store.sql import Connection

_T = TypeVar("_T")
_Opening = Callable[[], AbstractContextManager[_T]]


def _recovering(opening: _Opening[_T]) -> _Opening[_T]:
    """Repair any damage that `opening` meets. If that shows only later, raise `Interrupted`."""

    @contextmanager
    def opened() -> Iterator[_T]:
        before = identity()
        try:
            with ExitStack() as stack:
                try:
                    db = stack.enter_context(opening())
                except Exception as error:
                    if not is_damage(error):
                        raise
                    recover()
                    db = stack.enter_context(opening())
                yield db
        except Exception as error:
            if is_damage(error) and (recover() or identity() != before):
                raise Interrupted from None
            raise

    return opened


@_recovering
@contextmanager
def snapshot() -> Iterator[Connection | None]:
    """Open the database read-only as it is. None means that there is none yet."""
    with ingest_lock(exclusive=False):
        if not os.path.exists(database_path()):
            yield None
            return
        with closing(connect(database_path(), read_only=True)) as db:
            yield db


@_recovering
@contextmanager
def writing() -> Iterator[Connection]:
    """Open the database to write, creating or upgrading it first."""
    with ingest_lock(exclusive=True):
        if not os.path.exists(database_path()):
            _create()
        with closing(connect(database_path(), read_only=False)) as db:
            schema.upgrade(db)
            yield db


def _create() -> None:
    # DuckDB would replay a lost database's write-ahead log onto the new one.
    set_aside(f"{database_path()}.wal")
    with draft() as path:
        with closing(connect(path, read_only=False)) as db:
            schema.upgrade(db)
        put_in_place(path, database_path())
