"""Bring a database to this harnez's format: numbered migrations, then the views."""

import re
from functools import cache
from graphlib import TopologicalSorter

import duckdb

from harnez.core import paths
from harnez.core.errors import HarnezError, Instruction
from harnez.core.hashing import short_hash
from harnez.store.sql import FOLDER, Connection, scalar, shipped_sql

Meta = dict[str, str]

_SOURCE = r"(?:FROM|JOIN)\s+(?:internal\.(?=\w+\())?(\w+)"
"""A view that a definition reads, by its name or as its macro."""
_VIEW = re.compile(r"^CREATE OR REPLACE VIEW \S+", re.MULTILINE)


@cache
def migrations() -> dict[int, str]:
    names = sorted(path.stem for path in (FOLDER / "migrations").glob("*.sql"))
    return {int(name.partition("_")[0]): f"migrations/{name}" for name in names}


@cache
def views() -> dict[str, str]:
    """Return each public view's definition, by name."""
    names = sorted(path.stem for path in (FOLDER / "views").glob("*.sql"))
    return {name: shipped_sql(f"views/{name}") for name in names}


@cache
def _views_hash() -> str:
    return short_hash(shipped_sql("metrics"), shipped_sql("filters"), *views().values())


def read_meta(db: Connection) -> Meta:
    try:
        return dict(db.execute("SELECT key, value FROM internal.meta").fetchall())
    except duckdb.CatalogException:
        return {}


def write_meta(db: Connection, key: str, value: object) -> None:
    parameters = [str(value), key]
    if not scalar(db, "UPDATE internal.meta SET value = ? WHERE key = ?", parameters):
        db.execute("INSERT INTO internal.meta (value, key) VALUES (?, ?)", parameters)


def newer_store(what: str) -> HarnezError:
    problem = f"a newer harnez wrote {what}. Upgrade harnez; nothing has been changed."
    return HarnezError(Instruction(paths.store(), "version", problem))


def is_current(db: Connection) -> bool:
    """Tell whether a database has this harnez's format and views. Refuse a newer one."""
    meta, newest = read_meta(db), max(migrations())
    found = int(meta.get("format", 0))
    if found > newest:
        raise newer_store(f"this database (format {found}; this one reads up to {newest})")
    return found == newest and meta.get("views") == _views_hash()


def upgrade(db: Connection, *, defer_binding: bool = False) -> None:
    """Run the missing migrations and make the views, in one transaction.

    `defer_binding` leaves each view unchecked until its first use, which saves most of the time.
    It is for a database in memory: an older DuckDB could not read such a view from a file.
    """
    if is_current(db):
        return
    found = int(read_meta(db).get("format", 0))
    db.begin()
    db.execute("CREATE SCHEMA IF NOT EXISTS internal")
    db.execute("CREATE TABLE IF NOT EXISTS internal.meta (key VARCHAR, value VARCHAR)")
    for number, name in migrations().items():
        if number > found:
            db.execute(shipped_sql(name))
    create_views(db, defer_binding)
    write_meta(db, "format", max(migrations()))
    write_meta(db, "views", _views_hash())
    db.commit()


def create_views(db: Connection, defer_binding: bool = False) -> None:
    needs = {
        name: set(re.findall(_SOURCE, text)) & views().keys() - {name}
        for name, text in views().items()
    }
    in_order = (views()[name] for name in TopologicalSorter(needs).static_order())
    script = "\n".join([shipped_sql("metrics"), shipped_sql("filters"), *in_order])
    db.execute(_VIEW.sub(r"\g<0> WITH (DEFER_BINDING)", script) if defer_binding else script)
