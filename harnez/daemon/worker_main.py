"""The daemon's worker: ingests the files that each line of its input names."""

import fcntl
import json
import os
import sys

from harnez.core.errors import HarnezError
from harnez.core.log import log, log_error
from harnez.daemon.worker import BUSY, DONE, FAILED, OUTDATED
from harnez.ingest.access import keep_up
from harnez.ingest.sources import journal_files, sources_at
from harnez.store.connection import database_path
from harnez.store.lock import Busy, ingest_lock


def serve() -> None:
    for line in sys.stdin:
        request = json.loads(line)
        print(_ingest(request["files"], request["is_retry"]), flush=True)


def _ingest(files: dict[str, str | None], is_retry: bool) -> str:
    try:
        if _is_locked_by_another_program():
            return BUSY
        # The journal always comes along: it tells under which name a session is recorded.
        transcripts = [s for path, host in files.items() if host for s in sources_at([path], host)]
        keep_up([*journal_files(), *transcripts])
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
    """To wait for such a process inside the ingest lock would keep every query waiting too."""
    with ingest_lock(exclusive=True):
        if not os.path.exists(database_path()):
            return False
        with open(database_path(), "r+b") as file:
            try:
                fcntl.lockf(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except (BlockingIOError, PermissionError):
                return True
    return False
