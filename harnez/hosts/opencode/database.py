"""Read OpenCode's SQLite database, which it holds open, without writing to it or holding it up.

A record is one message of the model's with its tool calls. Every query ends before anything is
yielded, since an open one would keep OpenCode from emptying its write-ahead log.
"""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from datetime import UTC, datetime
from urllib.parse import quote

from harnez.hosts.base import Json
from harnez.hosts.reading import as_object, parse_leniently

_COMMIT_SLACK_MS = 5_000
"""A row may show after one with a later time."""
_MAX_CHANGE_AGE_MS = 86_400_000
_MAX_OLD_ROWS = 1_000
_MAX_DEPTH = 20
_BUSY_TIMEOUT = 1.0
_FAMILY = """
    WITH RECURSIVE family(id) AS (
        SELECT ? UNION SELECT session.id FROM session JOIN family ON parent_id = family.id
    )
    SELECT id FROM message WHERE session_id IN family ORDER BY time_created {order} LIMIT ?
"""


def changed_records(path: str, since: int) -> Iterator[tuple[int, Json]]:
    """Yield the messages that changed from `since` on, each with the time of that change."""
    with _opened(path) as db:
        for message_id, at in _changed_messages(db, since) if _is_opencodes(db) else ():
            if record := _record(db, message_id):
                yield at, record


def session_records(path: str, session_id: str | None, limit: int, *, first: bool) -> list[Json]:
    """Return the first or last messages of a session and its subagents, or else of any session."""
    order = "ASC" if first else "DESC"
    with _opened(path) as db:
        if session_id:
            found = db.execute(_FAMILY.format(order=order), [session_id, limit]).fetchall()
        else:
            query = f"SELECT id FROM message ORDER BY rowid {order} LIMIT ?"
            found = db.execute(query, [limit]).fetchall()
        records = [record for (message_id,) in found if (record := _record(db, message_id))]
    return records if first else records[::-1]


def has_session(path: str, session_id: str) -> bool:
    with _opened(path) as db:
        return bool(db.execute("SELECT 1 FROM session WHERE id = ?", [session_id]).fetchall())


def conversation(path: str, session_id: str) -> list[Json]:
    """Return a session's messages without its subagents'. Only the person's have their parts."""
    messages = "SELECT id, time_created, data FROM message WHERE session_id = ? ORDER BY 2, 1"
    parts = "SELECT data FROM part WHERE message_id = ? ORDER BY id"
    records = []
    with _opened(path) as db:
        for message_id, at, data in db.execute(messages, [session_id]).fetchall():
            info = _parsed(data)
            found = db.execute(parts, [message_id]).fetchall() if info.get("role") == "user" else []
            said = [_parsed(part) for (part,) in found]
            records.append({"timestamp": _timestamp(at), "info": info, "parts": said})
    return records


def _timestamp(milliseconds: object) -> str:
    try:
        return datetime.fromtimestamp(float(str(milliseconds)) / 1000, UTC).isoformat()
    except (ValueError, OverflowError, OSError):
        return ""


@contextmanager
def _opened(path: str) -> Iterator[sqlite3.Connection]:
    """Raises OSError for what may pass, and ValueError for damage."""
    before = os.stat(path)
    # With no log, nobody has it open. Even a read-only connection would then leave files beside it.
    is_at_rest = not any(os.path.exists(path + suffix) for suffix in ("-wal", "-journal"))
    uri = f"file:{quote(os.fsencode(path))}?{'immutable=1' if is_at_rest else 'mode=ro'}"
    try:
        with closing(sqlite3.connect(uri, uri=True, timeout=_BUSY_TIMEOUT)) as db:
            db.text_factory = lambda data: data.decode(errors="replace")
            yield db
    except sqlite3.Error as error:
        has_changed = os.stat(path).st_mtime_ns != before.st_mtime_ns
        is_damaged = getattr(error, "sqlite_errorname", "") in ("SQLITE_CORRUPT", "SQLITE_NOTADB")
        is_unknown = "no such" in str(error)  # A table or column of another version's.
        if (is_damaged or is_unknown) and not has_changed:
            raise ValueError(str(error)) from None
        raise OSError(str(error)) from None


def _is_opencodes(db: sqlite3.Connection) -> bool:
    tables = {name for (name,) in db.execute("SELECT name FROM sqlite_master").fetchall()}
    return {"session", "message", "part"} <= tables


def _changed_messages(db: sqlite3.Connection, since: int) -> list[tuple[str, int]]:
    """No index has the time of change. Only recent rows change, so the search starts at the end."""
    changed: dict[str, int] = {}
    for table, key in (("part", "message_id"), ("message", "id")):
        query, old_rows = f"SELECT {key}, time_updated FROM {table} ORDER BY rowid DESC", 0
        with closing(db.execute(query)) as rows:
            for message_id, at in rows:
                if not isinstance(at, int):
                    continue
                if at > max(since - _COMMIT_SLACK_MS, changed.get(message_id, 0)):
                    changed[message_id] = at
                old_rows = old_rows + 1 if at < since - _MAX_CHANGE_AGE_MS else 0
                if old_rows > _MAX_OLD_ROWS:
                    break
    return sorted(changed.items(), key=lambda each: each[1])


def _record(db: sqlite3.Connection, message_id: str) -> Json | None:
    query = "SELECT data FROM part WHERE message_id = ? AND instr(data, '\"callID\"') ORDER BY id"
    parts = [_parsed(data) for (data,) in db.execute(query, [message_id]).fetchall()]
    if not (calls := [part for part in parts if part.get("type") == "tool"]):
        return None
    query = """
        SELECT data, session.id, parent_id, directory, session.time_created,
            (SELECT data FROM part WHERE part.message_id = json_extract(message.data, '$.parentID'))
        FROM message JOIN session ON session.id = session_id
        WHERE message.id = ? AND json_valid(data)
    """
    for data, own, parent, folder, began, prompt in db.execute(query, [message_id]).fetchall():
        return {
            "id": message_id,
            "info": _parsed(data),
            "calls": calls,
            "session": _root_of(db, parent) if parent else own,
            "subagent": own if parent else None,
            "directory": folder,
            "began": began,
            "prompt": _parsed(prompt),
        }
    return None


def _root_of(db: sqlite3.Connection, session_id: str) -> str:
    for _ in range(_MAX_DEPTH):
        found = db.execute("SELECT parent_id FROM session WHERE id = ?", [session_id]).fetchall()
        if not (found and found[0][0]):
            break
        session_id = found[0][0]
    return session_id


def _parsed(data: object) -> Json:
    return as_object(parse_leniently(data.encode())) if isinstance(data, str) else {}
