"""Find calls in a host's history of which its adapter reads nothing, as after a change of format.

A session may have no calls, so growth alone proves nothing. The calls are looked for without the
adapter, by words that every host's format has had.
"""

import re
import sqlite3
from collections.abc import Iterator
from contextlib import suppress

from harnez.doctor import Finding, problem
from harnez.hosts.base import Host
from harnez.hosts.sqlite import opened
from harnez.ingest.history import first_call_at
from harnez.ingest.sources import Source, history_of

_CALL = re.compile(
    r'(?:input|args|arguments|parameters)\\*" ?: ?"?\{[^{}]{0,300}"(?:command|cmd)\\*" ?: ?\\*"'
    r'|"type" ?: ?"(?:tool|function)[-_.]?(?:use|call)"',
    re.IGNORECASE,
)
_SQLITE_HEADER = b"SQLite format 3\0"
_MAX_FILES = 20
_MAX_BYTES = 4 << 20
_MAX_ROWS = 200
_SLACK_MS = 60_000


def check_history(host: Host, installed_at: int) -> Iterator[Finding]:
    """Report it if the latest history that has calls, of those since the install, gives none."""
    recent = [s for s in history_of(host.id) if s.found.st_mtime_ns > installed_at * 1000]
    for source in sorted(recent, key=lambda source: -source.found.st_mtime_ns)[:_MAX_FILES]:
        with suppress(OSError, ValueError):  # Other checks report a file that cannot be read.
            is_read = _are_calls_read(host, source, installed_at // 1000)
            if is_read is False:
                text = (
                    f"{host.title} has written calls here since the install, and harnez can read "
                    f"none of them, so they have no rows. {host.title} may have changed its "
                    "format: upgrade harnez, then run `harnez import`."
                )
                yield problem(source.path, "history", text)
            if is_read is not None:
                return


def _are_calls_read(host: Host, source: Source, since_ms: int) -> bool | None:
    """Tell whether the adapter reads a file's calls. None means that it seems to have none."""
    with open(source.path, "rb") as file:
        start = file.read(_MAX_BYTES)
    if not start.startswith(_SQLITE_HEADER):
        return bool(first_call_at(source)) if _CALL.search(start.decode(errors="replace")) else None
    # A database has old sessions too, so only its last call counts.
    last = max(_times_of_calls(source.path, source.found.st_mtime_ns // 10**6), default=0)
    if last <= since_ms:
        return None
    try:
        return any(host.history.records(source.path, max(last - _SLACK_MS, since_ms)))
    except ValueError:  # A table or a column is not as the adapter knows it.
        return False


def _times_of_calls(path: str, changed_ms: int) -> Iterator[int]:
    """Yield the times of the tables' last rows that hold a call, taken from any column."""
    with opened(path) as db:
        for (table,) in db.execute(
            "SELECT name FROM sqlite_master WHERE type = 'table'"
        ).fetchall():
            name = table.replace('"', '""')
            query = f'SELECT * FROM "{name}" ORDER BY rowid DESC LIMIT {_MAX_ROWS}'
            with suppress(sqlite3.OperationalError):  # Some tables have no rowid.
                for row in db.execute(query).fetchall():
                    if any(isinstance(value, str) and _CALL.search(value) for value in row):
                        numbers = (value for value in row if isinstance(value, int))
                        yield max((n for n in numbers if n < changed_ms + _SLACK_MS), default=0)
