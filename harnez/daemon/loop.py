"""The daemon's life: wait for a change, have it ingested, and leave when there is reason to."""

import os
import signal
import sys
import time
from typing import Protocol

from harnez import places
from harnez.daemon.follow import Follower
from harnez.daemon.instance import Claim
from harnez.daemon.watches import Changes, Watches
from harnez.daemon.worker import BUSY, DONE, OUTDATED, Worker
from harnez.hosts.autostart import command
from harnez.hosts.launch import ENTRY, PYTHON
from harnez.instruction import Instruction, Refusal
from harnez.log import log_error
from harnez.store.cursors import stamp_of

_TICK_SECONDS = 1.0
# Between two batches the database is free for this long, for an outside `duckdb -readonly`.
_REST_SECONDS = 0.5
_LONGEST_RETRY_SECONDS = 30.0
_UPGRADE_SECONDS = 5.0


class Chore(Protocol):
    """More work for the daemon. No method may block."""

    def tick(self, has_new_rows: bool) -> None: ...

    def close(self) -> None: ...


def run(claim: Claim, idle_exit: float, chore: Chore | None = None) -> None:
    """Serve the store until a signal, or until nothing has come for `idle_exit` seconds."""
    daemon = _Daemon(claim, idle_exit, chore)
    try:
        daemon.serve()
    finally:
        daemon.close()
    if daemon.is_upgraded and not daemon.is_stopping:
        # The lock's descriptor closes here, and the new code claims it under the same pid.
        os.execv(PYTHON, command(*sys.argv[1:]))


def _installation() -> str | None:
    try:
        stamp = stamp_of(os.stat(os.path.join(places.PACKAGE, "__init__.py")))
    except OSError:
        return None
    return stamp if os.path.exists(ENTRY) and os.path.exists(PYTHON) else None


class _Daemon:
    def __init__(self, claim: Claim, idle_exit: float, chore: Chore | None) -> None:
        self._worker = Worker()
        self.is_stopping = self.is_upgraded = False
        self._claim, self._idle_exit, self._chore = claim, idle_exit, chore
        self._watches = Watches()
        self._follower = Follower(self._watches)
        self._installed = _installation()
        self._last_work = time.monotonic()
        self._next_batch = 0.0
        self._failures = 0
        self._last_error: type | None = None

    def serve(self) -> None:
        for number in (signal.SIGTERM, signal.SIGINT, signal.SIGHUP):
            signal.signal(number, self._stop)
        signal.pthread_sigmask(signal.SIG_SETMASK, ())
        changes = Changes()
        while not self._should_leave():
            self._look(changes)
            has_new_rows = False
            if self._follower.waiting and time.monotonic() >= self._next_batch:
                has_new_rows = self._ingest()
            self._worker.dismiss_if_idle()
            if self._chore:
                self._chore.tick(has_new_rows)
            changes = Changes()
            rest = min(self._next_batch - time.monotonic(), _REST_SECONDS)
            if rest > 0:
                time.sleep(rest)
            self._watches.wait(0 if self._follower.waiting else _TICK_SECONDS, changes)

    def close(self) -> None:
        self._worker.dismiss()
        self._watches.close()
        if self._chore:
            self._chore.close()

    def _stop(self, *_: object) -> None:
        self.is_stopping = True
        self._watches.wake()

    def _should_leave(self) -> bool:
        if self.is_stopping or not self._claim.is_kept():
            return True
        if _installation() != self._installed:
            time.sleep(_UPGRADE_SECONDS)  # An installer removes the old files, then adds the new.
            self.is_upgraded = _installation() is not None
            return True
        return 0 < self._idle_exit < time.monotonic() - self._last_work

    def _look(self, changes: Changes) -> None:
        try:
            self._follower.take_in(changes)
        except (OSError, Refusal) as error:
            if type(error) is not self._last_error:
                log_error("daemon", error)
            self._last_error = type(error)

    def _ingest(self) -> bool:
        waiting = self._follower.waiting
        answer = self._worker.ingest(waiting, self._failures > 0, lambda: self.is_stopping)
        pause = _REST_SECONDS
        if answer == DONE:
            waiting.clear()
            self._failures, self._last_work = 0, time.monotonic()
        elif answer == OUTDATED:
            problem = "this harnez cannot read it. Run `harnez doctor`; the daemon has left."
            raise Refusal(Instruction(places.store(), "version", problem))
        elif answer != BUSY:
            pause = min(_REST_SECONDS * 2 ** min(self._failures, 10), _LONGEST_RETRY_SECONDS)
            self._failures += 1
        self._next_batch = time.monotonic() + pause
        return answer == DONE
