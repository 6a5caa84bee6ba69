"""Whether the daemon runs, and how far the database is behind. Asking ingests nothing."""

import time
from collections.abc import Iterator
from datetime import UTC, datetime
from itertools import islice
from typing import Any

import msgspec

from harnez import __version__
from harnez.daemon.instance import running
from harnez.finding import Finding, ok, problem
from harnez.store import schema
from harnez.store.access import backlog
from harnez.store.cursors import key_of
from harnez.store.database import snapshot
from harnez.store.sources import Source

_LATE_SECONDS = 60


def presence() -> dict[str, Any]:
    daemon = running()
    return {
        "running": daemon is not None,
        "pid": daemon and daemon.pid,
        "version": daemon and daemon.version,
        "started_at": daemon and datetime.fromtimestamp(daemon.started_at, UTC),
        "paused": daemon is not None and daemon.is_paused,
        **dict.fromkeys(("backlog_files", "backlog_bytes", "lag_ms")),
    }


def arrears() -> dict[str, int]:
    with snapshot() as db:
        unread, cursors = backlog(db if db and schema.is_current(db) else None)
    size, oldest = 0, time.time()
    for source in unread:
        cursor = cursors.get(key_of(source.path))
        position = cursor.position if cursor and cursor.position <= source.found.st_size else 0
        size += source.found.st_size - position
        oldest = min(oldest, _waiting_since(source, position))
    lag_ms = round((time.time() - oldest) * 1000) if unread else 0
    return {"backlog_files": len(unread), "backlog_bytes": size, "lag_ms": lag_ms}


def check_daemon() -> Iterator[Finding]:
    daemon = running()
    if daemon is None:
        yield ok("not running; nothing depends on it, and each query catches up by itself")
    elif daemon.is_paused or daemon.is_older:
        state = "paused" if daemon.is_paused else f"harnez {daemon.version}, not {__version__}"
        yield problem("daemon", "pid", f"{daemon.pid} is {state}. Run `harnez daemon start`.")
    elif (lag := min(arrears()["lag_ms"] / 1000, time.time() - daemon.started_at)) > _LATE_SECONDS:
        text = (
            f"new calls have waited for {lag:,.0f} s. Fix what is said of the store and the log, "
            "then run `harnez daemon stop` and `harnez daemon start`."
        )
        yield problem("daemon", "lag", text)
    else:
        yield ok(f"running (pid {daemon.pid}, harnez {daemon.version})")


def _waiting_since(source: Source, position: int) -> float:
    """A journal line has its time. Of a transcript, only the time of its last line is known."""
    try:
        if source.host_id is None:
            with open(source.path, "rb") as file:
                file.seek(position)
                for line in filter(bytes.strip, islice(file, 2)):
                    return float(msgspec.json.decode(line)["ts"]) / 1e6
    except (OSError, ValueError, KeyError, TypeError):
        pass
    return source.found.st_mtime
