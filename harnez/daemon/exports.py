"""Repeat the user's exports in a process of their own, so that no receiver holds up ingestion."""

import os
import subprocess
import time

from harnez.core import paths, store_files
from harnez.core.installation import own_command

# An export holds the newest calls back until they have settled, so rounds go on for a while.
_AFTERMATH_SECONDS = 120.0


class Exports:
    def __init__(self, interval: float) -> None:
        self._interval = interval
        self._process: subprocess.Popen[bytes] | None = None
        self._next_round = self._wanted_until = self._began = 0.0
        self._seen: int | None = None
        self._has_failed = False

    def tick(self) -> None:
        """Start a round if one is due. With no change to the database, none is."""
        now = time.monotonic()
        if self._process:
            if self._process.poll() is None:
                return
            self._has_failed, self._process = self._process.returncode != 0, None
        if now < self._next_round:
            return
        if (changed := _last_change()) != self._seen:
            self._seen, self._wanted_until = changed, now + _AFTERMATH_SECONDS
        if self._has_failed or self._began < self._wanted_until:
            self._began, self._next_round = now, now + self._interval
            argv = own_command("daemon", "export", *["--again"] * self._has_failed)
            self._process = subprocess.Popen(argv, stdin=subprocess.DEVNULL, process_group=0)

    def close(self) -> None:
        if self._process:
            self._process.kill()
            self._process.wait()


def _last_change() -> int | None:
    try:
        return os.stat(paths.in_store(store_files.DATABASE)).st_mtime_ns
    except OSError:
        return None
