"""The ingest lock: one writer or many readers, each for a moment."""

import os
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import psutil

from harnez.core import paths, platform, store_files
from harnez.core.errors import HarnezError, Instruction
from harnez.core.files import try_lock
from harnez.store.unreadable import check_store_is_ours

LOCK_TIMEOUT = 5.0
# A harnez that is at work will finish its batch; one that is paused may never.
_ACTIVE_HOLDER_TIMEOUT = 120.0


class Busy(HarnezError):
    """Another process holds the database."""

    def __init__(self, pid: int | None) -> None:
        problem = (
            f"{_describe(pid)} holds the database, so the newest calls cannot be added to it. "
            "Close or resume that process and try again; recording goes on meanwhile."
        )
        super().__init__(Instruction(paths.in_store(store_files.DATABASE), "lock", problem))


def _describe(pid: int | None) -> str:
    try:
        return f"{psutil.Process(pid).name()} (pid {pid})" if pid else "another process"
    except psutil.Error:
        return f"process {pid}"


@contextmanager
def ingest_lock(*, exclusive: bool) -> Iterator[None]:
    """Hold the lock for the block, or raise `Busy`."""
    check_store_is_ours()
    path = paths.in_store(store_files.INGEST_LOCK)
    try:
        paths.make_private_dir(paths.store())
        fd = os.open(path, os.O_RDWR | os.O_CREAT, 0o600)
    except OSError:
        if exclusive:
            raise
        yield  # A read-only store; DuckDB's own lock still keeps readers from writers.
        return
    try:
        _acquire(fd, shared=not exclusive)
        # Readers come and go in any order, so only a writer can sign. A reader wipes the name.
        with suppress(OSError):  # A full disk must not keep anyone from reading.
            os.pwrite(fd, f"{os.getpid() if exclusive else '':<10}".encode(), 0)
        yield
    finally:
        os.close(fd)


def _acquire(fd: int, shared: bool) -> None:
    deadline, timeout = time.monotonic() + _ACTIVE_HOLDER_TIMEOUT, LOCK_TIMEOUT
    while not try_lock(fd, shared=shared, timeout=timeout):
        signed = os.pread(fd, 10, 0).strip()
        writer = int(signed) if signed.isdigit() else None
        if (paused := _paused_holder(fd, writer)) or time.monotonic() > deadline:
            raise Busy(paused or writer)
        timeout = 1.0


def _paused_holder(fd: int, writer: int | None) -> int | None:
    """Return the writer if it is paused; without one, any paused process with the file open."""
    for pid in [writer] if writer else platform.pids():
        with suppress(psutil.Error, OSError):
            process = psutil.Process(pid)
            if process.status() == psutil.STATUS_STOPPED and any(
                os.path.samestat(os.fstat(fd), os.stat(file.path))
                for file in process.open_files()
                if file.path.endswith(".lock")
            ):
                return pid
    return None
