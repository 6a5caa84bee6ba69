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
from contextlib import closing, suppress
from dataclasses import dataclass
from datetime import date

import duckdb

from harnez.core import paths, store_files
from harnez.core.errors import HarnezError, Instruction
from harnez.core.files import remove
from harnez.core.hashing import random_id, short_hash
from harnez.export import batches, folder_lock
from harnez.export.columns import CALLS, TABLES, Table, define_column_macros, store_secret
from harnez.export.folder import VERSION, day_of, files_of, fingerprints_of, sql_path_list
from harnez.ingest.access import reading
from harnez.store.connection import check_path, open_duckdb
from harnez.store.recovery import WRITE_ERRORS, reason_of
from harnez.store.sql import Connection, literal, scalar, shipped_sql

_RENAME_UNSUPPORTED = (errno.ENOSYS, errno.ENOTSUP, errno.EPERM, errno.EXDEV)
_BATCH_ROWS = 50_000
_MAX_BATCH_FILES = 100
_UNREADABLE = (
    "this file cannot be read, and may hold calls that the store no longer has. Let it finish "
    "syncing, or delete it to have it made again"
)


@dataclass
class Written:
    file_count: int = 0
    """Files that were written or deleted."""
    call_count: int = 0
    """The calls in them."""


@dataclass
class _File:
    """A file that is to be written."""

    day: date
    path: str
    stored_count: int
    """The rows that the store has for that day."""
    merge: bool
    """Whether to keep the rows that only the present file has."""

    def staged(self, which: str) -> str:
        return paths.in_store(store_files.EXPORT_STAGE, f".{which}-{self.day}.tmp")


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
    stage = paths.in_store(store_files.EXPORT_STAGE)
    with folder_lock(stage):
        try:
            return _export(folder, include_text, replace)
        finally:
            for name in os.listdir(stage):  # Also what a killed export left.
                remove(os.path.join(stage, name))


def _export(folder: str, include_text: bool, replace: bool) -> Written:
    exporter, written = exporter_id(), Written()
    existing = {table: files_of(folder, table.name, exporter) for table in TABLES}
    own_files = [path for files in existing.values() for path in files]
    with closing(open_duckdb()) as db:
        fingerprints = fingerprints_of(db, own_files)
    broken = [] if replace else [path for path in own_files if path not in fingerprints]
    with reading() as db:
        wanted = {table: _day_totals(db, table) for table in TABLES}
    for table in TABLES:
        files = []
        for day in sorted({*wanted[table], *map(day_of, existing[table])}):
            path = os.path.join(folder, table.name, f"day={day}", f"{exporter}.parquet")
            found = fingerprints.get(path)
            count, checksum = wanted[table].get(day, (0, 0))
            is_current = found == _fingerprint(table, count, checksum, include_text)
            if replace or not (is_current or path in broken):
                files.append(_File(day, path, count, merge=bool(found) and not replace))
        # One query serves many files, and none holds the database for long.
        for batch in batches(files, _MAX_BATCH_FILES, lambda file: file.stored_count, _BATCH_ROWS):
            count = _write_files(table, batch, include_text)
            written.file_count += len(batch)
            if table is CALLS:
                written.call_count += count
    if broken:
        problem = f"{_UNREADABLE}; the other days are exported."
        raise HarnezError(*(Instruction(path, "file", problem) for path in broken))
    return written


def _day_totals(db: Connection, table: Table, where: str = "true") -> dict[date, tuple[int, int]]:
    """Return each day's number of rows, and the sum of their hashes."""
    rows = db.execute(
        f"SELECT {table.time}::DATE, count(*), sum({table.row_hash}) "
        f"FROM internal.{table.name} WHERE {table.rows} AND {where} GROUP BY 1"
    ).fetchall()
    return {day: (count, checksum) for day, count, checksum in rows}


def _fingerprint(table: Table, count: int, checksum: int, include_text: bool) -> str:
    rows = f"{count}:{checksum}" if count else ""
    return short_hash(rows, _file_columns(table, include_text), shipped_sql("export/names"))


def _file_columns(table: Table, include_text: bool) -> str:
    return ", ".join([table.columns(include_text), *(name for name, _ in table.hashes)])


def _write_files(table: Table, files: list[_File], include_text: bool) -> int:
    """Write files of one table, which come in the order of their days. Return their row count."""
    # A slow mount must not hold the database, so DuckDB sees only local files.
    for file in files:
        if file.merge:
            shutil.copyfile(file.path, file.staged("old"))
    try:
        with reading() as db:
            counts = _stage_files(db, table, files, include_text)
    except (duckdb.Error, OSError) as error:
        for file in files:  # So far only its metadata has been read.
            if file.merge and not _is_readable(file.staged("old")):
                raise HarnezError(Instruction(file.path, "file", f"{_UNREADABLE}.")) from None
        if not isinstance(error, WRITE_ERRORS):
            raise
        problem = (
            f"an export is prepared here, and that failed ({reason_of(error)}). Make the store "
            "writable or free some space, and export again."
        )
        raise HarnezError(Instruction(paths.store(), "store", problem)) from None
    for file, count in zip(files, counts, strict=True):
        if count:
            _publish(file.staged("new"), file.path)
        elif os.path.exists(file.path):
            os.unlink(file.path)
        remove(file.staged("old"))
        remove(file.staged("new"))
    return sum(counts)


def _is_readable(path: str) -> bool:
    with suppress(duckdb.Error), closing(open_duckdb()) as db:
        db.execute(f"SELECT max(hash(*COLUMNS(*))) FROM read_parquet({sql_path_list([path])})")
        return bool(db.fetchall())
    return False


def _stage_files(db: Connection, table: Table, files: list[_File], include_text: bool) -> list[int]:
    """Write each file into the store's staging folder, and return how many rows each has."""
    define_column_macros(db)
    day, wanted = f"{table.time}::DATE", table.on_days([file.day for file in files])
    hashes = "".join(f"{value} AS {name}, " for name, value in table.hashes)
    rows = (
        f"SELECT *, {hashes}now() AT TIME ZONE 'UTC' AS exported_at, {day} AS day "
        f"FROM internal.{table.name} WHERE {wanted}"
    )
    if old := [file.staged("old") for file in files if file.merge]:
        db.execute(
            f"CREATE TEMP TABLE kept AS FROM (SELECT *, {day} AS day FROM read_parquet("
            f"{sql_path_list(old)}, hive_partitioning = false, union_by_name = true)) "
            f"ANTI JOIN ({rows}) USING (id, day)"
        )
        if scalar(db, "SELECT count(*) FROM kept"):
            db.execute(shipped_sql("export/drop_superseded"))
        rows += " UNION ALL BY NAME FROM kept"
    db.execute(
        f"CREATE TEMP TABLE batch AS SELECT {_file_columns(table, include_text)}, "
        f"'{exporter_id()}' AS exporter, exported_at, day FROM ({rows}) ORDER BY {table.time}, id"
    )
    totals, counts = _day_totals(db, table, wanted), []
    for file in files:
        fingerprint = _fingerprint(table, *totals.get(file.day, (0, 0)), include_text)
        copy = (
            f"COPY (SELECT * EXCLUDE day FROM batch WHERE day = '{file.day}') "
            f"TO {literal(file.staged('new'))} (FORMAT parquet, COMPRESSION zstd, "
            "USE_TMP_FILE false, "
            f"KV_METADATA {{harnez_version: '{VERSION}', harnez_fingerprint: '{fingerprint}'}})"
        )
        counts.append(scalar(db, copy))
    return counts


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
