"""One daemon a store: find the one that runs, stop it, or take its place."""

import os
import time
from contextlib import suppress
from dataclasses import dataclass

import psutil
from packaging.version import Version

from harnez import __version__
from harnez.core import paths, store_files
from harnez.core.errors import HarnezError, Instruction
from harnez.core.files import try_lock
from harnez.daemon.launch import launch, read_lock

_STOP_TIMEOUT = 10.0
_START_TIMEOUT = 30.0


@dataclass(frozen=True)
class DaemonProcess:
    pid: int
    version: str
    started_at: int
    process: psutil.Process | None
    """None if that pid is another process here, as it is from inside a sandbox."""

    @property
    def is_paused(self) -> bool:
        with suppress(psutil.Error):
            return self.process is not None and self.process.status() == psutil.STATUS_STOPPED
        return False

    @property
    def is_older(self) -> bool:
        return Version(self.version) < Version(__version__)


def running() -> DaemonProcess | None:
    """Return the daemon that holds the lock. A line that a killed one left is ignored."""
    words = read_lock()
    if len(words) < 3 or not (words[0].isdecimal() and words[2].isdecimal()):
        return None
    return DaemonProcess(int(words[0]), words[1], int(words[2]), _process_with_lock(int(words[0])))


def _process_with_lock(pid: int) -> psutil.Process | None:
    lock = os.path.realpath(paths.in_store(store_files.DAEMON_LOCK))
    with suppress(psutil.Error):
        process = psutil.Process(pid)
        if any(file.path == lock for file in process.open_files()):
            return process
    return None


def stop(daemon: DaemonProcess) -> None:
    """Ask the daemon to exit, and kill it if it does not. Neither can cost a row."""
    if daemon.process is None:
        problem = (
            f"the daemon (pid {daemon.pid}) cannot be reached from here. Run this outside the "
            "sandbox or container, as the user who started it."
        )
        raise HarnezError(Instruction(paths.in_store(store_files.DAEMON_LOCK), "pid", problem))
    # psutil refuses to signal a pid that has passed to another process meanwhile.
    with suppress(psutil.NoSuchProcess):
        for end in (daemon.process.terminate, daemon.process.kill):
            end()
            daemon.process.resume()
            deadline = time.monotonic() + _STOP_TIMEOUT
            while time.monotonic() < deadline:
                if read_lock()[:1] != [str(daemon.pid)]:
                    return
                time.sleep(0.02)


def stop_running() -> DaemonProcess | None:
    """Stop the daemon and return it, or return None if none runs."""
    if daemon := running():
        stop(daemon)
    return daemon


def start() -> tuple[DaemonProcess, bool]:
    """Start the daemon unless a current one runs. Return it, and whether it is new."""
    before = running()
    if before and not (before.is_older or before.is_paused):
        return before, False
    os.close(_open_lock())  # If the store cannot be written, fail here, where it is seen.
    launch()
    deadline = time.monotonic() + _START_TIMEOUT
    while time.monotonic() < deadline:
        if (daemon := running()) and not (before and daemon.pid == before.pid):
            return daemon, True
        time.sleep(0.02)
    problem = "the daemon did not come up. Run `harnez daemon run` to see why."
    raise HarnezError(Instruction("harnez daemon start", "daemon", problem))


def _open_lock() -> int:
    paths.make_private_dir(paths.store())
    return os.open(paths.in_store(store_files.DAEMON_LOCK), os.O_RDWR | os.O_CREAT, 0o600)


class AlreadyRunning(HarnezError):
    def __init__(self, daemon: DaemonProcess | None) -> None:
        who = f"harnez {daemon.version} (pid {daemon.pid})" if daemon else "another daemon"
        problem = f"{who} serves this store already. Leave it, or add --replace."
        super().__init__(Instruction("harnez daemon run", "store", problem))


class DaemonLock:
    """This process's hold on the store. A daemon that is older or paused has to give way."""

    def __init__(self, replace: bool) -> None:
        self._fd = _open_lock()
        deadline = time.monotonic() + 3 * _STOP_TIMEOUT
        while not try_lock(self._fd):
            # Without another daemon, its holder only checks it, or has yet to write its pid.
            other = running()
            if other and other.process and (replace or other.is_older or other.is_paused):
                stop(other)
            elif other or time.monotonic() > deadline:
                raise AlreadyRunning(other)
            time.sleep(0.02)
        line = f"{os.getpid()} {__version__} {int(time.time())}"
        os.pwrite(self._fd, f"{line:<79}\n".encode(), 0)

    def is_still_held(self) -> bool:
        """Tell whether the lock's file is still there, as it is not in a deleted store."""
        try:
            return os.path.samestat(
                os.fstat(self._fd), os.stat(paths.in_store(store_files.DAEMON_LOCK))
            )
        except OSError:
            return False
