"""Empty databases for tests. Building the schema is slow, so each process does it once."""

import tempfile
from contextlib import closing, contextmanager
from functools import cache
from pathlib import Path

import duckdb

from harnez.store import connection, schema


@cache
def _template():
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "template.duckdb")
        with closing(duckdb.connect(path, config=connection.SETTINGS)) as db:
            schema.upgrade(db)
        return path.read_bytes()


@contextmanager
def draft_from_template():
    """Stand in for `connection.draft`, with a file that has the tables and views already."""
    with connection.draft() as path:
        Path(path).write_bytes(_template())
        yield path


@cache
def _shared():
    db = connection.in_memory()
    query = "SELECT table_name FROM duckdb_tables() WHERE table_name <> 'meta'"
    clear = [f"DELETE FROM internal.{name}" for (name,) in db.execute(query).fetchall()]
    kept = ", ".join(f"'{key}'" for key in schema.read_meta(db))
    return db, "; ".join([*clear, f"DELETE FROM internal.meta WHERE key NOT IN ({kept})"])


@contextmanager
def empty_database():
    """Lend this process's database in memory, emptied. It cannot be lent twice at a time."""
    shared, clear = _shared()
    with closing(shared.cursor()) as db:
        db.execute(clear)
        yield db
