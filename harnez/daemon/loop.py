"""The daemon's main loop: have new calls ingested and exported, until it is time to exit."""

import os
import signal
import subprocess
import sys
import time
from contextlib import closing

from harnez.config.load import load_config
from harnez.config.schema import Config
from harnez.core import paths, store_files
from harnez.core.environment import shared_environment
from harnez.core.errors import HarnezError, Instruction, warn
from harnez.core.launcher import ENTRY, PYTHON, own_command
from harnez.core.log import log_error
from harnez.core.project import Project
from harnez.daemon.instance import DaemonLock
from harnez.daemon.worker import BUSY, DONE, OUTDATED, Worker
from harnez.ingest.cursors import stamp_of
from harnez.ingest.sources import followed_transcripts, journal_files, registered_transcripts

BATCH_SECONDS = 60.0
"""A batch of one call costs nearly as much as one of twenty, so calls wait this long for others."""
_TICK_SECONDS = 1.0
_UPGRADE_SECONDS = 5.0

# Listing a host's whole history may take this share of a core, so a large one is listed seldom.
_HISTORY_SHARE = 0.001
# An export holds the newest calls back for a minute, so rounds go on after the last change.
_SECONDS_AFTER_CHANGE = 120.0


class Follower:
    """Notices which journal files and transcripts have changed."""

    def __init__(self) -> None:
        self.waiting: dict[str, str | None] = {}
        """Each file that has changed, with its host."""
        self._stamps: dict[str, str] = {}
        self._next_history_scan = 0.0

    def scan(self) -> None:
        """Add the files that have changed to `waiting`."""
        known = self._stamps
        if time.monotonic() < self._next_history_scan:
            transcripts = registered_transcripts()
        else:
            began = time.process_time()
            transcripts, self._stamps = followed_transcripts(), {}
            cost = time.process_time() - began
            self._next_history_scan = time.monotonic() + cost / _HISTORY_SHARE
        for source in (*journal_files(), *transcripts):
            stamp = stamp_of(source.found)
            if known.get(source.path) != stamp:
                self.waiting[source.path] = source.host_id
            self._stamps[source.path] = stamp


def run(lock: DaemonLock, idle_exit: float | None) -> None:
    """Serve the store until a signal, or until nothing has come for `idle_exit` seconds."""
    # It serves every session, so it must not take on the variables or the folder of one.
    shared = shared_environment()
    os.environ.clear()
    os.environ.update(shared)
    os.chdir(os.sep)
    warn(f"The daemon serves {paths.store()} (pid {os.getpid()}).")
    for number in (signal.SIGTERM, signal.SIGINT, signal.SIGHUP):
        signal.signal(number, lambda *_: sys.exit(0))
    signal.pthread_sigmask(signal.SIG_SETMASK, ())
    with closing(_Daemon(lock, idle_exit)) as daemon:
        while not daemon.should_exit():
            daemon.tick()
            time.sleep(_TICK_SECONDS)
    if daemon.is_upgraded:
        # The lock's descriptor closes here, and the new code claims it under the same pid.
        os.execv(PYTHON, own_command(*sys.argv[1:]))


def load_user_config() -> Config:
    return load_config(Project(os.sep, [], None)).config


def _file_stamp(path: str) -> str:
    try:
        return stamp_of(os.stat(path))
    except OSError:
        return ""


def _installation_stamp() -> str:
    is_whole = os.path.exists(ENTRY) and os.path.exists(PYTHON)
    return _file_stamp(os.path.join(paths.PACKAGE, "__init__.py")) if is_whole else ""


class _Daemon:
    def __init__(self, lock: DaemonLock, idle_exit: float | None) -> None:
        self.is_upgraded = False
        self._lock, self._chosen_idle_exit = lock, idle_exit
        self._worker, self._follower = Worker(), Follower()
        self._idle_exit = 0.0
        self._exports: Exports | None = None
        self._config_stamp: str | None = None
        self._lock_stamp = ""
        self._first_installation_stamp = _installation_stamp()
        self._last_work = time.monotonic()
        self._next_batch = 0.0
        self._has_failed = False

    def tick(self) -> None:
        self._configure()
        lock_stamp = _file_stamp(paths.in_store(store_files.DAEMON_LOCK))  # See `launch.wake`.
        if lock_stamp != self._lock_stamp or time.monotonic() >= self._next_batch:
            self._lock_stamp, self._next_batch = lock_stamp, time.monotonic() + BATCH_SECONDS
            self._ingest()
        self._worker.stop_if_idle()
        if self._exports:
            self._exports.tick()

    def close(self) -> None:
        self._worker.stop()
        if self._exports:
            self._exports.close()

    def _configure(self) -> None:
        """Follow the user's config as it changes: an export that is turned off must stop."""
        if (stamp := _file_stamp(paths.user_config())) == self._config_stamp:
            return
        self._config_stamp, config, chosen = stamp, load_user_config(), self._chosen_idle_exit
        self._idle_exit = config.daemon.idle_exit if chosen is None else chosen
        if self._exports:
            self._exports.close()
        self._exports = Exports(config.export.interval) if config.export.is_on else None

    def should_exit(self) -> bool:
        if not self._lock.is_still_held():
            return True
        if _installation_stamp() != self._first_installation_stamp:
            time.sleep(_UPGRADE_SECONDS)  # An installer removes the old files, then adds the new.
            self.is_upgraded = bool(_installation_stamp())
            return True
        if not 0 < self._idle_exit < time.monotonic() - self._last_work:
            return False
        self._ingest()  # Calls may have come since the last batch.
        return self._idle_exit < time.monotonic() - self._last_work

    def _ingest(self) -> None:
        try:
            self._follower.scan()
        except (OSError, HarnezError) as error:
            if not self._has_failed:
                log_error("daemon", error)
            self._has_failed = True
            return
        if not self._follower.waiting:
            return
        answer = self._worker.ingest(self._follower.waiting, is_retry=self._has_failed)
        if answer == DONE:
            self._follower.waiting.clear()
            self._has_failed, self._last_work = False, time.monotonic()
        elif answer == BUSY:
            self._next_batch = 0.0
        elif answer == OUTDATED:
            problem = "this harnez cannot read it. Run `harnez doctor`; the daemon has exited."
            raise HarnezError(Instruction(paths.store(), "version", problem))
        else:
            self._has_failed = True


class Exports:
    """Repeats the user's exports in a process of their own, so that no receiver holds up calls."""

    def __init__(self, interval: float) -> None:
        self._interval = interval
        self._process: subprocess.Popen[bytes] | None = None
        self._next_round = self._due_until = self._round_started = 0.0
        self._database_stamp = ""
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
        if (changed := _file_stamp(paths.in_store(store_files.DATABASE))) != self._database_stamp:
            self._database_stamp, self._due_until = changed, now + _SECONDS_AFTER_CHANGE
        if self._has_failed or self._round_started < self._due_until:
            self._round_started, self._next_round = now, now + self._interval
            flags = ["--again"] if self._has_failed else []
            argv = own_command("daemon", "export", *flags)
            self._process = subprocess.Popen(argv, stdin=subprocess.DEVNULL, process_group=0)

    def close(self) -> None:
        if self._process:
            self._process.kill()
            self._process.wait()
