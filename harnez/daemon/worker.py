"""Ingest in a process of its own, which exits when there is no work.

DuckDB does not give its memory back, so only this keeps an idle daemon small. It also means that
a daemon which is paused or killed never holds the database.
"""

import fcntl
import json
import os
import subprocess
import sys
import time
from contextlib import suppress

from harnez.core import paths, store_files
from harnez.core.errors import HarnezError
from harnez.core.launcher import own_command
from harnez.core.log import log, log_error
from harnez.ingest.sources import journal_files, sources_at
from harnez.store.lock import Busy, ingest_lock

DONE, BUSY, FAILED, OUTDATED = "done", "busy", "failed", "outdated"
# To start one costs as much as several batches, so it outlasts an agent's usual pause.
_IDLE_TIMEOUT = 300.0


class Worker:
    """Starts the worker process and talks to it. A request and its answer are a line each."""

    def __init__(self) -> None:
        self._process: subprocess.Popen[bytes] | None = None
        self._last_used = 0.0

    def ingest(self, files: dict[str, str | None], is_retry: bool) -> str:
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
        answer = answers.readline().decode().strip()
        self._last_used = time.monotonic()
        if not answer and not is_retry:
            log("daemon", f"its worker ended with status {self._process.wait()}")
        return answer or FAILED

    def stop_if_idle(self) -> None:
        if time.monotonic() - self._last_used > _IDLE_TIMEOUT:
            self.stop()

    def stop(self) -> None:
        """Kill the worker. A batch that is cut short is rolled back."""
        process, self._process = self._process, None
        if process:
            with suppress(BrokenPipeError), process:
                process.kill()


def serve() -> None:
    """Run as the worker: ingest the files that each line of the input names."""
    for line in sys.stdin:
        request = json.loads(line)
        print(_ingest(request["files"], request["is_retry"]), flush=True)


def _ingest(files: dict[str, str | None], is_retry: bool) -> str:
    from harnez.ingest.access import catch_up  # The daemon itself must not load DuckDB.

    try:
        if _is_locked_by_another_program():
            return BUSY
        # The journal always comes along: it tells under which name a session is recorded.
        transcripts = [s for path, host in files.items() if host for s in sources_at([path], host)]
        catch_up([*journal_files(), *transcripts])
    except Busy:
        return BUSY
    except HarnezError as error:
        if not is_retry:
            log("daemon", str(error))
        return OUTDATED if error.instructions[0].field == "version" else FAILED
    except Exception as error:
        if not is_retry:
            log_error("daemon", error)
        return FAILED
    return DONE


def _is_locked_by_another_program() -> bool:
    """Test DuckDB's own lock, since to wait for it inside ours would keep every query waiting."""
    database = paths.in_store(store_files.DATABASE)
    with ingest_lock(exclusive=True):
        if not os.path.exists(database):
            return False
        with open(database, "r+b") as file:
            try:
                fcntl.lockf(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except (BlockingIOError, PermissionError):
                return True
    return False
