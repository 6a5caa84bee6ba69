"""Tell a damaged database from one that is only full, locked or too new, and set it aside."""

import os
import time

import duckdb

from harnez.core import paths, store_files
from harnez.core.errors import HarnezError, Instruction

WRITE_ERRORS = (OSError, duckdb.IOException, duckdb.TransactionException, duckdb.FatalException)
"""What a full disk or a read-only store raises."""

_DAMAGE_MESSAGES = (
    "Corrupt database file",
    "not a valid DuckDB database file",
    "Could not read enough bytes",
    "Failure while replaying WAL",
)


class Interrupted(HarnezError):
    """The database turned out to be damaged in the middle of some work, and has been rebuilt."""

    def __init__(self) -> None:
        problem = "it was rebuilt in the middle of this command. Run the command again."
        super().__init__(Instruction(paths.in_store(store_files.DATABASE), "database", problem))


def is_damage(error: BaseException | None) -> bool:
    """Tell whether an error looks like damage. A query can raise any text, so only
    `recovery.is_intact` decides.
    """
    while error and not isinstance(error, duckdb.Error | Interrupted):
        error = error.__context__
    return isinstance(error, duckdb.Error) and any(text in str(error) for text in _DAMAGE_MESSAGES)


def reason_of(error: Exception) -> str:
    """Return the system's own words for one of `WRITE_ERRORS`."""
    first_line = str(error).partition("\n")[0]
    return getattr(error, "strerror", None) or first_line.rpartition(": ")[2].strip('". ')


def set_aside(path: str) -> str | None:
    """Rename a file, if it is there, to a name that nothing has. Needs the exclusive lock."""
    if not os.path.exists(path):
        return None
    name = first = f"{path}.damaged-{time.strftime('%Y%m%dT%H%M%SZ', time.gmtime())}"
    number = 1
    while os.path.lexists(name):
        number += 1
        name = f"{first}-{number}"
    os.rename(path, name)
    return name


def files_set_aside() -> list[str]:
    return [os.path.join(*found) for found in paths.existing(store_files.DAMAGED)]
