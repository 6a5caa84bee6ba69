"""Empty databases for tests. Building the schema is slow, so each process does it once."""

import shutil
from contextlib import closing, contextmanager
from functools import cache

from harnez.ingest.redaction.damaged import note_version
from harnez.ingest.upgrade import upgraded
from harnez.store import connection, database, schema
from harnez.store.schema import upgrade
from harnez.store.sql import literal, scalar
from tests.in_process import environment


class Template:
    """The database that harnez makes for a new store."""

    def __init__(self, home):
        with environment({"HOME": str(home)}), upgraded():
            self.path = connection.database_path()

    def use(self, monkeypatch):
        """Make each new database of this process a copy, in a store or in memory."""
        monkeypatch.setattr(database, "_create", self._create)
        monkeypatch.setattr(schema, "upgrade", self._upgrade_schema)

    def _create(self):
        with connection.draft() as path:
            shutil.copyfile(self.path, path)
            connection.put_in_place(path, connection.database_path())
        note_version()

    def _upgrade_schema(self, db):
        if scalar(db, "SELECT current_database()") == "memory" and not schema.read_meta(db):
            db.execute(f"ATTACH {literal(self.path)} AS template (READ_ONLY)")
            db.execute("COPY FROM DATABASE template TO memory; DETACH template")
        upgrade(db)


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
