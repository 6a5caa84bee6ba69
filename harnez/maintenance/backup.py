"""Copy the store into one file: a database, with the files that nothing else can rebuild."""

import os
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

from harnez.core import paths, store_files
from harnez.core.errors import HarnezError, Instruction
from harnez.core.files import is_inside
from harnez.ingest.access import reading
from harnez.store import schema
from harnez.store.connection import check_path, connect, put_in_place
from harnez.store.copying import copy_database
from harnez.store.recovery import WRITE_ERRORS, reason_of
from harnez.store.sql import scalar

FORMAT = 1
COUNT_CALLS = "SELECT count(*) FROM internal.calls"


def back_up(path: str, *, overwrite: bool) -> int:
    """Write a backup, and return the number of calls in it."""
    path = os.path.realpath(path)
    check_path(path, "backup", "Choose another path.")
    if is_inside(path, paths.store()):
        raise backup_error(
            path, "this is in the store, and would be lost with it. Choose another folder."
        )
    if os.path.exists(path) and not (overwrite and os.path.isfile(path)):
        raise backup_error(path, "this exists already. Choose another name, or add --force.")
    try:
        os.makedirs(os.path.dirname(path), exist_ok=True)
        with TemporaryDirectory(prefix=".harnez-", dir=os.path.dirname(path)) as stage:
            new = os.path.join(stage, "backup.duckdb")
            with reading() as db:
                copy_database(db, new)
                files = _files_to_save()
            with closing(connect(new, read_only=False)) as copy:
                schema.write_meta(copy, "backup", FORMAT)
                copy.execute("CREATE TABLE internal.files (name VARCHAR, content BLOB)")
                copy.execute(
                    "INSERT INTO internal.files SELECT unnest(?), unnest(?)",
                    [list(files), list(files.values())],
                )
                count: int = scalar(copy, COUNT_CALLS)
            put_in_place(new, path)
    except WRITE_ERRORS as error:
        problem = f"no backup was written ({reason_of(error)}). Choose a writable folder with room."
        raise backup_error(path, problem) from None
    return count


def backup_error(path: str, problem: str) -> HarnezError:
    return HarnezError(Instruction(path, "backup", problem))


def _files_to_save() -> dict[str, bytes]:
    """Return the content of each file that a backup holds.

    A spool's lines are added to those of the store's file of the same name.
    """
    files: dict[str, bytes] = {}
    for file in store_files.ALL:
        if file.in_backup and file is not store_files.DATABASE:
            for top, name in paths.existing(file):
                if not name.endswith(".tmp"):
                    files[name] = files.get(name, b"") + Path(top, name).read_bytes()
    return files
