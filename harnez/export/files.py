"""The files of an export, `<table>/day=<UTC day>/<exporter>.parquet`, and their metadata."""

import glob
import os
from collections.abc import Sequence
from datetime import date

import duckdb

from harnez.core.errors import HarnezError, Instruction
from harnez.store.sql import Connection, literal

VERSION = 1
_DAY = "????-??-??".replace("?", "[0-9]")

Metadata = dict[str, str]
"""A file's key-value metadata."""


def files_of(folder: str, table: str, exporter: str = "*") -> list[str]:
    return sorted(glob.glob(f"{glob.escape(folder)}/{table}/day={_DAY}/{exporter}.parquet"))


def sql_path_list(paths: Sequence[str]) -> str:
    """Write paths for SQL that takes no parameters, such as a view. DuckDB reads each as a glob."""
    return "[" + ", ".join(literal(glob.escape(p)) for p in paths) + "]"


def read_metadata(db: Connection, paths: Sequence[str]) -> dict[str, Metadata]:
    """Leave out incomplete and foreign files, and refuse those of a newer harnez."""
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
        return read_metadata(db, paths[:half]) | read_metadata(db, paths[half:])
    found: dict[str, Metadata] = {}
    for path, key, value in rows:
        found.setdefault(path, {})[key] = value
        if key == "harnez_version" and value != str(VERSION):
            problem = "a newer harnez wrote this file. Upgrade harnez; the file is untouched."
            raise HarnezError(Instruction(path, "version", problem))
    return found


def day_of(path: str) -> date:
    return date.fromisoformat(os.path.basename(os.path.dirname(path)).removeprefix("day="))
