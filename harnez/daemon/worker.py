"""Ingest in a process of its own, which comes and goes with the work.

DuckDB does not give its memory back, so only this keeps an idle daemon small. It also means that
a daemon which is paused or killed never holds the database.
"""

import json
import os
import select
import subprocess
import time
from collections.abc import Callable
from contextlib import suppress

from harnez.core.installation import own_command
from harnez.core.log import log

DONE, BUSY, FAILED, OUTDATED = "done", "busy", "failed", "outdated"
# To start one costs as much as ten batches, so it outlasts an agent's usual pause.
_IDLE_TIMEOUT = 20.0


class Worker:
    def __init__(self) -> None:
        self._process: subprocess.Popen[bytes] | None = None
        self._last_used = 0.0

    @property
    def is_running(self) -> bool:
        return self._process is not None

    def ingest(
        self, files: dict[str, str | None], is_retry: bool, is_cancelled: Callable[[], bool]
    ) -> str:
        """Return `DONE`, or why not. Trouble is logged, unless this is a retry."""
        if self._process is None or self._process.poll() is not None:
            self.stop()
            self._process = subprocess.Popen(
                own_command("daemon", "work"),
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                process_group=0,  # Ctrl-C is for the daemon.
            )
        requests, answers = self._process.stdin, self._process.stdout
        assert requests and answers
        with suppress(BrokenPipeError):
            requests.write(json.dumps({"files": files, "is_retry": is_retry}).encode() + b"\n")
            requests.flush()
        while not select.select([answers], [], [], 0.2)[0]:
            if is_cancelled():
                return BUSY
        self._last_used = time.monotonic()
        answer = os.read(answers.fileno(), 100).decode().strip()
        if not answer and not is_retry and not is_cancelled():
            log("daemon", f"its worker ended with status {self._process.wait()}")
        return answer or FAILED

    def stop_if_idle(self) -> None:
        if time.monotonic() - self._last_used > _IDLE_TIMEOUT:
            self.stop()

    def stop(self) -> None:
        """A batch that is cut short has not happened, so there is nothing to wait for."""
        process, self._process = self._process, None
        if process:
            with suppress(BrokenPipeError), process:
                process.kill()
