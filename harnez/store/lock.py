"""The ingest lock: one writer or many readers, each for a moment."""

import fcntl
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager

import psutil

from harnez import places
from harnez.instruction import Instruction, Refusal

PATIENCE_SECONDS = 5.0
# A harnez that is at work will finish its batch; one that is paused may never.
_PATIENCE_WITH_WORK_SECONDS = 120.0


class Busy(Refusal):
    """Another process holds the database."""

    def __init__(self, pid: int | None) -> None:
        problem = (
            f"{_describe(pid)} holds the database, so the newest calls cannot be added to it. "
            "Close or resume that process and try again; recording goes on meanwhile."
        )
        super().__init__(Instruction(places.store("harnez.duckdb"), "lock", problem))


def _describe(pid: int | None) -> str:
    try:
        return f"{psutil.Process(pid).name()} (pid {pid})" if pid else "another process"
    except psutil.Error:
        return f"process {pid}"


@contextmanager
def ingest_lock(*, exclusive: bool) -> Iterator[None]:
    """The kernel drops the lock when its holder dies, so a kill leaves nothing stale."""
    path = places.store("ingest.lock")
    try:
        places.make_private_dir(places.store())
        fd = os.open(path, os.O_RDWR | os.O_CREAT, 0o600)
    except OSError:
        if exclusive:
            raise
        yield  # A read-only store; DuckDB's own lock still keeps readers from writers.
        return
    try:
        _acquire(fd, fcntl.LOCK_EX if exclusive else fcntl.LOCK_SH)
        try:
            os.pwrite(fd, f"{os.getpid():<10}".encode(), 0)
        except OSError:  # A full disk must not keep anyone from reading.
            pass
        yield
    finally:
        os.close(fd)


def _acquire(fd: int, mode: int) -> None:
    began = time.monotonic()
    while True:
        try:
            return fcntl.flock(fd, mode | fcntl.LOCK_NB)
        except BlockingIOError:
            time.sleep(0.01)
        waited = time.monotonic() - began
        if waited > PATIENCE_SECONDS:
            holder = os.pread(fd, 10, 0).strip()
            pid = int(holder) if holder.isdigit() else None
            if waited > _PATIENCE_WITH_WORK_SECONDS or _is_paused(pid):
                raise Busy(pid)


def _is_paused(pid: int | None) -> bool:
    try:
        return bool(pid) and psutil.Process(pid).status() == psutil.STATUS_STOPPED
    except psutil.Error:
        return False
