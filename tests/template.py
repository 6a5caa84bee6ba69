"""Empty databases for tests. Building the schema is slow, so each process does it once."""

import shutil
from contextlib import closing, contextmanager
from functools import cache

from harnez.ingest.redact_store import note_version
from harnez.ingest.upgrade import upgraded
from harnez.store import connection, database, schema
from tests.in_process import environment


class Template:
    """The database that harnez makes for a new store."""

    def __init__(self, home):
        with environment({"HOME": str(home)}), upgraded():
            self.path = connection.database_path()

    def use(self, monkeypatch):
        """Make the database of each new store in this process a copy."""
        monkeypatch.setattr(database, "_create", self._create)

    def _create(self):
        with connection.draft() as path:
            shutil.copyfile(self.path, path)
            connection.put_in_place(path, connection.database_path())
        note_version()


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
