"""Whether the daemon runs, and how far the database is behind. Asking ingests nothing."""

import time
from datetime import UTC, datetime
from itertools import islice
from typing import Any

import msgspec

from harnez.daemon.instance import running
from harnez.ingest.cursors import key_of
from harnez.ingest.sources import Source, backlog
from harnez.store import schema
from harnez.store.database import snapshot


def process_status() -> dict[str, Any]:
    daemon = running()
    return {
        "running": daemon is not None,
        "pid": daemon and daemon.pid,
        "version": daemon and daemon.version,
        "started_at": daemon and datetime.fromtimestamp(daemon.started_at, UTC),
        "paused": daemon is not None and daemon.is_paused,
        **dict.fromkeys(("backlog_files", "backlog_bytes", "lag_ms")),
    }


def backlog_status() -> dict[str, int]:
    with snapshot() as db:
        unread, cursors = backlog(db if db and schema.is_current(db) else None)
    size, oldest = 0, time.time()
    for source in unread:
        cursor = cursors.get(key_of(source.path))
        position = cursor.position if cursor and cursor.position <= source.found.st_size else 0
        size += source.bytes_left(cursor)
        oldest = min(oldest, _waiting_since(source, position))
    lag_ms = round((time.time() - oldest) * 1000) if unread else 0
    return {"backlog_files": len(unread), "backlog_bytes": size, "lag_ms": lag_ms}


def _waiting_since(source: Source, position: int) -> float:
    """Return the time of a journal's first unread line, or of a transcript's last change."""
    try:
        if source.host_id is None:
            with open(source.path, "rb") as file:
                file.seek(position)
                for line in filter(bytes.strip, islice(file, 2)):
                    return float(msgspec.json.decode(line)["ts"]) / 1e6
    except (OSError, ValueError, KeyError, TypeError):
        pass
    return source.found.st_mtime
