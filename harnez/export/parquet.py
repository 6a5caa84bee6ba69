"""Write this machine's rows to a folder that other machines write to as well.

Each machine has one file for each table and day, and touches no other. A file names the rows that
it was made from by a fingerprint, so the folder is the only state: an export can be killed and
run again, and a store that was lost or restored needs no special care.
"""

import errno
import glob
import os
import platform
import shutil
import sys
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from datetime import date

from harnez.core import paths, store_files
from harnez.core.errors import HarnezError, Instruction
from harnez.core.files import remove
from harnez.core.hashing import random_id, short_hash
from harnez.export.columns import CALLS, TABLES, Table, define_column_macros, store_secret
from harnez.export.files import VERSION, day_of, files_of, read_metadata, sql_path_list
from harnez.export.lock import folder_lock
from harnez.ingest.access import reading
from harnez.store.connection import check_path, open_duckdb
from harnez.store.sql import Connection, scalar, shipped_sql

_RENAME_UNSUPPORTED = (errno.ENOSYS, errno.ENOTSUP, errno.EPERM, errno.EXDEV)


@dataclass
class Written:
    file_count: int = 0
    """Files that were written or deleted."""
    call_count: int = 0
    """The calls in them."""


def exporter_id() -> str:
    # Machines made from one image share a store's key. A Mac's name changes with its network.
    host = "" if sys.platform == "darwin" else platform.node()
    return short_hash(store_secret(), host)


def export_parquet(folder: str, *, include_text: bool = False, replace: bool = False) -> Written:
    """Bring this machine's files up to date.

    Rows that the store has pruned or lost stay, unless `replace` is set.
    """
    folder = os.path.abspath(folder)
    check_path(folder, "DIR", "Choose another folder.", is_database=False)
    os.makedirs(os.path.join(folder, CALLS.name), exist_ok=True)
    with _staging():
        return _export(folder, include_text, replace)


@contextmanager
def _staging() -> Iterator[None]:
    """Take turns with this machine's other exports, and clear up after a killed one too."""
    with folder_lock(paths.in_store(store_files.EXPORT_STAGE)):
        try:
            yield
        finally:
            for name in os.listdir(paths.in_store(store_files.EXPORT_STAGE)):
                remove(paths.in_store(store_files.EXPORT_STAGE, name))


def _export(folder: str, include_text: bool, replace: bool) -> Written:
    exporter, written = exporter_id(), Written()
    existing = {table: files_of(folder, table.name, exporter) for table in TABLES}
    own_files = [path for files in existing.values() for path in files]
    with closing(open_duckdb()) as db:
        metadata = read_metadata(db, own_files)
    broken = [] if replace else [path for path in own_files if path not in metadata]
    with reading() as db:
        wanted = {table: _fingerprints(db, table) for table in TABLES}
    for table in TABLES:
        for day in sorted({*wanted[table], *map(day_of, existing[table])}):
            path = os.path.join(folder, table.name, f"day={day}", f"{exporter}.parquet")
            found = metadata.get(path, {}).get("harnez_fingerprint")
            is_current = found == _file_fingerprint(table, wanted[table].get(day), include_text)
            if replace or not (is_current or path in broken):
                merge = bool(found) and not replace
                count = _write_day(table, day, path, include_text, merge)
                written.file_count += 1
                if table is CALLS:
                    written.call_count += count
    if broken:
        problem = (
            "this file cannot be read, and may hold calls that the store no longer has. Let it "
            "finish syncing, or delete it to have it made again; the other days are exported."
        )
        raise HarnezError(*(Instruction(path, "file", problem) for path in broken))
    return written


def _fingerprints(db: Connection, table: Table, where: str = "true") -> dict[date, str]:
    return dict(
        db.execute(
            f"SELECT {table.time}::DATE, count(*) || ':' || sum({table.row_hash}) "
            f"FROM internal.{table.name} WHERE {table.rows} AND {where} GROUP BY 1"
        ).fetchall()
    )


def _file_fingerprint(table: Table, fingerprint: str | None, include_text: bool) -> str:
    columns = _file_columns(table, include_text)
    return short_hash(fingerprint or "", columns, shipped_sql("export/names"))


def _file_columns(table: Table, include_text: bool) -> str:
    return ", ".join([table.columns(include_text), *(name for name, _ in table.hashes)])


def _write_day(table: Table, day: date, path: str, include_text: bool, merge: bool) -> int:
    # A slow mount must not hold the database, so DuckDB sees only local files.
    old, new = (
        paths.in_store(store_files.EXPORT_STAGE, ".old.tmp"),
        paths.in_store(store_files.EXPORT_STAGE, ".new.tmp"),
    )
    if merge:
        shutil.copyfile(path, old)
    with reading() as db:
        count = _copy_day(db, table, day, old if merge else None, new, include_text)
    if count:
        _publish(new, path)
    elif os.path.exists(path):
        os.unlink(path)
    return count


def _copy_day(
    db: Connection, table: Table, day: date, old: str | None, new: str, include_text: bool
) -> int:
    define_column_macros(db)
    fingerprint = _file_fingerprint(
        table, _fingerprints(db, table, table.on_day(day)).get(day), include_text
    )
    hashes = "".join(f"{value} AS {name}, " for name, value in table.hashes)
    rows = (
        f"SELECT *, {hashes}now() AT TIME ZONE 'UTC' AS exported_at "
        f"FROM internal.{table.name} WHERE {table.on_day(day)}"
    )
    if old:
        db.execute(
            "CREATE TEMP TABLE kept AS "
            f"FROM read_parquet({sql_path_list([old])}, hive_partitioning = false) "
            f"ANTI JOIN ({rows}) USING (id)"
        )
        if scalar(db, "SELECT count(*) FROM kept"):
            db.execute(shipped_sql("export/drop_superseded"))
        rows += " UNION ALL BY NAME FROM kept"
    count: int = scalar(
        db,
        f"COPY (SELECT {_file_columns(table, include_text)}, '{exporter_id()}' AS exporter, "
        f"exported_at FROM ({rows}) ORDER BY {table.time}, id) "
        "TO ? (FORMAT parquet, COMPRESSION zstd, USE_TMP_FILE false, "
        f"KV_METADATA {{harnez_version: '{VERSION}', harnez_fingerprint: '{fingerprint}'}})",
        [new],
    )
    return count


def _publish(source: str, path: str) -> None:
    """Replace `path` atomically, through a hidden draft that readers and sync clients ignore."""
    os.makedirs(os.path.dirname(path), exist_ok=True)
    stem = os.path.join(os.path.dirname(path), f".{exporter_id()}-")
    for leftover in glob.glob(f"{glob.escape(stem)}*.tmp"):
        remove(leftover)
    draft = f"{stem}{random_id()}.tmp"
    try:
        _copy(source, draft)
        try:
            os.replace(draft, path)
        except OSError as error:
            if error.errno not in _RENAME_UNSUPPORTED:
                raise
            # Some bucket mounts cannot rename. There an object appears whole when it is closed.
            _copy(source, path)
    finally:
        remove(draft)


def _copy(source: str, target: str) -> None:
    with open(source, "rb") as reader, open(target, "wb") as writer:
        shutil.copyfileobj(reader, writer)
        writer.flush()
        os.fsync(writer.fileno())
