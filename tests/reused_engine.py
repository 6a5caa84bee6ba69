"""Open the store in a DuckDB engine that already runs. Starting one is most of an open's cost.

The file is still opened, locked, checkpointed and closed each time, by ATTACH and DETACH.
"""

import os
import re
from collections import defaultdict
from contextlib import suppress

import duckdb

from harnez.store import connection
from harnez.store.connection import database_path, open_duckdb
from harnez.store.sql import literal

_CHANGES_THE_ENGINE = re.compile(r"(?:^|;)\s*(?:SET(?! VARIABLE)|RESET|PRAGMA|ATTACH)\b")
_idle = defaultdict(list)
"""For each time zone: the engines that are not in use."""


def reuse_engines(monkeypatch):
    monkeypatch.setattr(connection, "open_duckdb", _open)


def _open(path=":memory:", *, read_only=False, **settings):
    if path == database_path() and not settings:
        with suppress(duckdb.Error):  # The usual way gives the error in its usual words.
            return _Attached(path, read_only)
    return open_duckdb(path, read_only=read_only, **settings)


class _Attached:
    """Stands for a connection to the file."""

    def __init__(self, path, read_only):
        self._idle = _idle[os.environ.get("TZ")]
        self._engine = self._idle.pop() if self._idle else open_duckdb(threads=1)
        self._is_changed = False
        self._db = self._engine.cursor()
        self._db.execute(
            f"ATTACH {literal(path)} AS harnez (TYPE duckdb, READ_ONLY {read_only}); "
            "USE harnez; SET enable_progress_bar = false"
        )

    def __getattr__(self, name):
        return getattr(self._db, name)

    def execute(self, query, *parameters):
        self._is_changed |= not isinstance(query, str) or bool(_CHANGES_THE_ENGINE.search(query))
        return self._db.execute(query, *parameters)

    def close(self):
        self._db.close()
        with suppress(duckdb.Error):
            if not self._is_changed:
                self._idle.append(self._engine.execute("DETACH harnez"))
                return
        self._engine.close()  # It is broken, or its settings would reach the next store.
