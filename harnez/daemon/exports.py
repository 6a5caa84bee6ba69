"""Repeat the user's exports in a process of their own, so that no receiver holds up ingestion."""

import os
import subprocess
import time

from harnez.core import paths, store_files
from harnez.core.launcher import own_command

# An export holds the newest calls back for a minute, so rounds go on after the last change.
_SECONDS_AFTER_CHANGE = 120.0


class Exports:
    def __init__(self, interval: float) -> None:
        self._interval = interval
        self._process: subprocess.Popen[bytes] | None = None
        self._next_round = self._due_until = self._round_started = 0.0
        self._last_seen_change: int | None = None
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
        if (changed := _last_change()) != self._last_seen_change:
            self._last_seen_change, self._due_until = changed, now + _SECONDS_AFTER_CHANGE
        if self._has_failed or self._round_started < self._due_until:
            self._round_started, self._next_round = now, now + self._interval
            flags = ["--again"] if self._has_failed else []
            argv = own_command("daemon", "export", *flags)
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
