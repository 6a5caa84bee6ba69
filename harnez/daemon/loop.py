"""The daemon's life: wait for a change, have it ingested, and leave when there is reason to."""

import os
import signal
import sys
import time

from harnez.config.load import load_config
from harnez.config.schema import Config
from harnez.core import paths
from harnez.core.errors import HarnezError, Instruction
from harnez.core.installation import ENTRY, PYTHON, own_command
from harnez.core.log import log_error
from harnez.core.project import Project
from harnez.daemon.exports import Exports
from harnez.daemon.follow import Follower
from harnez.daemon.instance import DaemonLock
from harnez.daemon.watches import Changes, Watches
from harnez.daemon.worker import BUSY, DONE, OUTDATED, Worker
from harnez.ingest.cursors import stamp_of

_TICK_SECONDS = 1.0
# Between two batches the database is free for this long, for an outside `duckdb -readonly`.
_PAUSE_SECONDS = 0.5
# A call's start, its end and its transcript lines come one by one, and should share a batch.
_DEBOUNCE_SECONDS = 0.7
_MAX_RETRY_SECONDS = 30.0
_UPGRADE_SECONDS = 5.0


def run(lock: DaemonLock, idle_exit: float | None) -> None:
    """Serve the store until a signal, or until nothing has come for `idle_exit` seconds."""
    daemon = _Daemon(lock, idle_exit)
    try:
        daemon.serve()
    finally:
        daemon.close()
    if daemon.is_upgraded and not daemon.is_stopping:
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
        self._worker = Worker()
        self.is_stopping = self.is_upgraded = False
        self._lock, self._chosen_idle_exit = lock, idle_exit
        self._idle_exit = 0.0
        self._exports: Exports | None = None
        self._config_stamp: str | None = None
        self._watches = Watches()
        self._follower = Follower(self._watches)
        self._first_installation_stamp = _installation_stamp()
        self._last_work = time.monotonic()
        self._next_batch = 0.0
        self._failures = 0
        self._last_error: type | None = None

    def serve(self) -> None:
        for number in (signal.SIGTERM, signal.SIGINT, signal.SIGHUP):
            signal.signal(number, self._stop)
        signal.pthread_sigmask(signal.SIG_SETMASK, ())
        changes = Changes()
        while not self._should_exit():
            self._configure()
            was_waiting = bool(self._follower.waiting)
            self._note_changes(changes)
            if self._follower.waiting and not was_waiting and self._worker.is_running:
                self._next_batch = max(self._next_batch, time.monotonic() + _DEBOUNCE_SECONDS)
            if self._follower.waiting and time.monotonic() >= self._next_batch:
                self._ingest()
            self._worker.stop_if_idle()
            if self._exports:
                self._exports.tick()
            changes = Changes()
            pause = min(self._next_batch - time.monotonic(), _TICK_SECONDS)
            if pause > 0:
                time.sleep(pause)
            self._watches.wait(0 if self._follower.waiting else _TICK_SECONDS, changes)

    def close(self) -> None:
        self._worker.stop()
        self._watches.close()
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

    def _stop(self, *_: object) -> None:
        self.is_stopping = True
        self._watches.wake()

    def _should_exit(self) -> bool:
        if self.is_stopping or not self._lock.is_still_held():
            return True
        if _installation_stamp() != self._first_installation_stamp:
            time.sleep(_UPGRADE_SECONDS)  # An installer removes the old files, then adds the new.
            self.is_upgraded = bool(_installation_stamp())
            return True
        return 0 < self._idle_exit < time.monotonic() - self._last_work

    def _note_changes(self, changes: Changes) -> None:
        try:
            self._follower.note_changes(changes)
        except (OSError, HarnezError) as error:
            if type(error) is not self._last_error:
                log_error("daemon", error)
            self._last_error = type(error)

    def _ingest(self) -> None:
        waiting = self._follower.waiting
        answer = self._worker.ingest(waiting, self._failures > 0, lambda: self.is_stopping)
        pause = _PAUSE_SECONDS
        if answer == DONE:
            waiting.clear()
            self._failures, self._last_work = 0, time.monotonic()
        elif answer == OUTDATED:
            problem = "this harnez cannot read it. Run `harnez doctor`; the daemon has left."
            raise HarnezError(Instruction(paths.store(), "version", problem))
        elif answer != BUSY:
            pause = min(_PAUSE_SECONDS * 2 ** min(self._failures, 10), _MAX_RETRY_SECONDS)
            self._failures += 1
        self._next_batch = time.monotonic() + pause
