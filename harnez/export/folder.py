"""Read an exported folder as a database with the store's own tables and views.

Its files are `<table>/day=<UTC day>/<exporter>.parquet`.
"""

import glob
import os
import shutil
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, closing, contextmanager
from datetime import UTC, date, datetime, timedelta
from tempfile import TemporaryDirectory

import duckdb

from harnez.core.errors import HarnezError, Instruction, warn
from harnez.export.columns import TABLES, Table
from harnez.ingest.access import reading
from harnez.store.connection import check_path, in_memory
from harnez.store.sql import Connection, literal, scalar, shipped_sql

VERSION = 1
_DAY = "????-??-??".replace("?", "[0-9]")
_RECENT = timedelta(days=2)
_READ_ERRORS = (duckdb.Error, duckdb.IOException, duckdb.InvalidInputException)


OnSkip = Callable[[Instruction], None]


def reading_from(folder: str | None, on_skip: OnSkip = warn) -> AbstractContextManager[Connection]:
    """Open the exported `folder`, or this machine's store for None. Every report works on both.

    `on_skip` is told of each file that cannot be read.
    """
    return reading() if folder is None else _reading_folder(os.path.abspath(folder), on_skip)


def lacks_text(db: Connection) -> bool:
    """Tell whether some calls of an exported folder came without their text."""
    # Of the text columns, this is the one that every call has.
    return bool(scalar(db, "SELECT 1 FROM internal.calls WHERE cwd IS NULL LIMIT 1"))


def check_folder(folder: str) -> None:
    check_path(os.path.abspath(folder), "--from", "Move the folder.", is_database=False)
    if not os.path.isdir(os.path.join(folder, "calls")):
        found = "it holds no export" if os.path.isdir(folder) else "there is no such folder"
        problem = f"{found}. Name the folder that `harnez export parquet` wrote to."
        raise HarnezError(Instruction(folder, "--from", problem), exit_code=2)


@contextmanager
def _reading_folder(folder: str, on_skip: OnSkip) -> Iterator[Connection]:
    check_folder(folder)
    with TemporaryDirectory(prefix="harnez-") as spill, closing(in_memory()) as db:
        db.execute("SET temp_directory = ?", [spill])
        db.execute("SET parquet_metadata_cache = true")  # Each query looks at every file's columns.
        # These stay readable when `harnez sql` shuts out all other files.
        db.execute("SET allowed_directories = ?", [[folder, glob.escape(folder), spill]])
        try:
            for table in TABLES:
                paths = _complete_files(db, files_of(folder, table.name), on_skip)
                _add_files(db, table, [_copy_if_recent(path, spill) for path in paths])
            db.execute(shipped_sql("export/read"))
            yield db
        except duckdb.Error as error:
            if type(error) not in _READ_ERRORS:
                raise
            reason = str(error).partition("\n")[0].rstrip(".")
            problem = (
                f"a file is damaged, or changed while it was read ({reason}). Try again; if that "
                "fails too, delete the file and export again on its machine."
            )
            raise HarnezError(Instruction(folder, "--from", problem)) from None


def _complete_files(db: Connection, paths: list[str], on_skip: OnSkip) -> list[str]:
    complete = fingerprints_of(db, paths)
    for path in paths:
        if path not in complete:
            problem = (
                "this file is incomplete or not from an export, so the answer lacks its rows. Wait "
                "until it has synced, or delete it and export again on its machine."
            )
            on_skip(Instruction(path, "file", problem))
    return sorted(complete)


def _copy_if_recent(path: str, spill: str) -> str:
    """Copy a file that its machine is likely to replace, since a query opens a file twice."""
    if day_of(path) < datetime.now(UTC).date() - _RECENT:
        return path
    copy = os.path.join(spill, *path.split(os.sep)[-3:])
    os.makedirs(os.path.dirname(copy), exist_ok=True)
    return shutil.copyfile(path, copy)


def _add_files(db: Connection, table: Table, paths: list[str]) -> None:
    """Replace a table with `exported_<table>`: its columns, over the rows of all the files."""
    described = db.execute(f"DESCRIBE internal.{table.name}").fetchall()
    types = {name: kind for name, kind, *_ in described}
    types |= {name: "VARCHAR" for name, _ in table.hashes}
    types |= {"exporter": "VARCHAR", "exported_at": "TIMESTAMP", "filename": "VARCHAR"}
    rows = "SELECT " + ", ".join(f'NULL::{kind} AS "{n}"' for n, kind in types.items()) + " LIMIT 0"
    if paths:
        # By name, since machines run different releases: a column that a file lacks is NULL.
        rows = (
            f"({rows}) UNION ALL BY NAME FROM read_parquet({sql_path_list(paths)}, "
            "union_by_name = true, filename = true, hive_partitioning = false)"
        )
    columns = ", ".join(f'"{name}"' for name in types)
    view = f"internal.exported_{table.name} WITH (DEFER_BINDING)"
    db.execute(f"CREATE VIEW {view} AS SELECT {columns} FROM ({rows})")
    db.execute(f"DROP TABLE internal.{table.name}")


def files_of(folder: str, table: str, exporter: str = "*") -> list[str]:
    return sorted(glob.glob(f"{glob.escape(folder)}/{table}/day={_DAY}/{exporter}.parquet"))


def sql_path_list(paths: Sequence[str]) -> str:
    """Write paths for SQL that takes no parameters, such as a view. DuckDB reads each as a glob."""
    return "[" + ", ".join(literal(glob.escape(p)) for p in paths) + "]"


def fingerprints_of(db: Connection, paths: Sequence[str]) -> dict[str, str]:
    """Return each file's fingerprint, but for incomplete and foreign files. Refuse newer ones."""
    if not paths:
        return {}
    try:
        rows = db.execute(
            "SELECT file_name, decode(key), decode(value) "
            f"FROM parquet_kv_metadata({sql_path_list(paths)}) "
            "WHERE starts_with(key::VARCHAR, 'harnez_')"
        ).fetchall()
    except duckdb.Error:
        if len(paths) == 1:
            return {}
        half = len(paths) // 2
        return fingerprints_of(db, paths[:half]) | fingerprints_of(db, paths[half:])
    fingerprints = {path: "" for path, _, _ in rows}
    for path, key, value in rows:
        if key == "harnez_fingerprint":
            fingerprints[path] = value
        elif key == "harnez_version" and value != str(VERSION):
            problem = "a newer harnez wrote this file. Upgrade harnez; the file is untouched."
            raise HarnezError(Instruction(path, "version", problem))
    return fingerprints


def day_of(path: str) -> date:
    return date.fromisoformat(os.path.basename(os.path.dirname(path)).removeprefix("day="))
