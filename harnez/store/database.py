"""Open the database, for a moment and under the ingest lock. Nobody keeps it open."""

import os
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, closing, contextmanager
from typing import TypeVar

from harnez.store import schema
from harnez.store.connection import (
    connect,
    database_path,
    draft,
    identity,
    new_engine,
    put_in_place,
    when_unlocked,
)
from harnez.store.damage import Interrupted, is_damage, set_aside
from harnez.store.lock import ingest_lock
from harnez.store.recovery import recover
from harnez.store.sql import Connection, literal

_T = TypeVar("_T")

_spare_engines: list[Connection] = []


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
def writing_again() -> Iterator[Connection]:
    """As `writing`, for many small batches: to start DuckDB costs more than one of them."""
    with _recovering(lambda: _open_to_write(_attached)) as db:
        yield db


@contextmanager
def _attached() -> Iterator[Connection]:
    """After an error the engine may be unusable, so it is kept only if there was none."""
    engine = _spare_engines.pop() if _spare_engines else new_engine()
    try:
        attach = f"ATTACH {literal(database_path())} AS harnez (TYPE duckdb)"
        when_unlocked(lambda: engine.execute(attach))
        with closing(engine.cursor()) as db:
            db.execute("USE harnez")
            yield db
        engine.execute("DETACH harnez")
    except BaseException:
        engine.close()
        raise
    _spare_engines.append(engine)


def _connected() -> AbstractContextManager[Connection]:
    return closing(connect(database_path(), read_only=False))


@contextmanager
def _open_to_read() -> Iterator[Connection | None]:
    with ingest_lock(exclusive=False):
        if not os.path.exists(database_path()):
            yield None
            return
        with closing(connect(database_path(), read_only=True)) as db:
            yield db


@contextmanager
def _open_to_write(
    opening: Callable[[], AbstractContextManager[Connection]] = _connected,
) -> Iterator[Connection]:
    with ingest_lock(exclusive=True):
        if not os.path.exists(database_path()):
            _create()
        with opening() as db:
            schema.upgrade(db)
            yield db


@contextmanager
def _recovering(opening: Callable[[], AbstractContextManager[_T]]) -> Iterator[_T]:
    """Damage that shows on opening is repaired at once. Later, the caller has to start over."""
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


def _create() -> None:
    # DuckDB would replay a lost database's write-ahead log onto the new one.
    set_aside(f"{database_path()}.wal")
    with draft() as path:
        with closing(connect(path, read_only=False)) as db:
            schema.upgrade(db)
        put_in_place(path, database_path())
