"""Read OpenCode's SQLite database, which it holds open, without writing to it or holding it up.

Every query ends before anything is yielded, since an open one would keep OpenCode from emptying
its write-ahead log.

Versions 1 and 2 use the same file. Version 2 has tables of its own, and copies the old sessions
into them. A message that is in both is read from the old tables, since the copy leaves things out.
"""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from datetime import UTC, datetime
from typing import Any, NamedTuple

from harnez.hosts.base import Json
from harnez.hosts.opencode.calls import background_shell, ended_shell, record_of
from harnez.hosts.reading import as_list, as_object, parse_leniently
from harnez.hosts.sqlite import opened

_COMMIT_SLACK_MS = 5_000
"""A row may show after one with a later time."""
_MAX_CHANGE_AGE_MS = 86_400_000
_MAX_OLD_ROWS = 1_000
_MAX_DEPTH = 20


class _Tables(NamedTuple):
    sessions: str
    messages: str
    parts: str


_V1 = _Tables("session", "message", "part")
_V2 = _Tables("session_v2", "session_message", "session_part")


def changed_records(path: str, since: int) -> Iterator[tuple[int, Json]]:
    """Yield the messages that changed from `since` on, each with the time of that change."""
    with _opened(path) as db:
        changes = [
            (at, tables, message_id)
            for tables in db.versions
            for message_id, at in db.changed_messages(tables, since).items()
        ]
        for at, tables, message_id in sorted(changes, key=lambda change: change[0]):
            if record := db.record(tables, message_id):
                yield at, record


def session_records(path: str, session_id: str | None, limit: int, *, first: bool) -> list[Json]:
    """Return the first or last messages of a session and its subagents, or else of any session."""
    order = "ASC" if first else "DESC"
    family = """
        WITH RECURSIVE family(id) AS (
            SELECT :session UNION SELECT s.id FROM {0} AS s JOIN family ON parent_id = family.id
        )
        SELECT time_created, id FROM {1} WHERE session_id IN family ORDER BY 1 {order} LIMIT :limit
    """
    anyones = "SELECT time_created, id FROM {1} ORDER BY rowid {order} LIMIT :limit"
    query, values = family if session_id else anyones, {"session": session_id, "limit": limit}
    with suppress(OSError, ValueError), _opened(path) as db:
        found = sorted(
            (at, tables, message_id)
            for tables in db.versions
            for at, message_id in db.rows(query.format(*tables, order=order), values)
        )
        chosen = found[:limit] if first else found[-limit:]
        return [
            record for _, tables, message_id in chosen if (record := db.record(tables, message_id))
        ]
    return []


def has_session(path: str, session_id: str) -> bool:
    with suppress(OSError, ValueError), _opened(path) as db:
        queries = (f"SELECT 1 FROM {tables.sessions} WHERE id = ?" for tables in db.versions)
        return any(db.rows(query, [session_id]) for query in queries)
    return False


def root_session(path: str, session_id: str) -> str:
    """Return the session that a subagent of version 2 belongs to; for any other, its own id."""
    with suppress(OSError, ValueError), _opened(path) as db:
        return db.root_of(_V2, session_id)
    return session_id


def conversation(path: str, session_id: str) -> list[Json]:
    """Return a session's messages without its subagents'. Only the person's have their parts."""
    old = "SELECT id, time_created, data FROM message WHERE session_id = ? ORDER BY 2, 1"
    new = (
        "SELECT id, time_created, data, type FROM session_message WHERE session_id = ? ORDER BY seq"
    )
    records = {}
    with _opened(path) as db:
        for message_id, at, data in db.rows(old, [session_id]) if _V1 in db.versions else ():
            info = _parsed(data)
            query = "SELECT data FROM part WHERE message_id = ? ORDER BY id"
            said = db.objects(query, [message_id]) if info.get("role") == "user" else []
            records[message_id] = {"timestamp": _timestamp(at), "info": info, "parts": said}
        for message_id, at, data, kind in db.rows(new, [session_id]) if _V2 in db.versions else ():
            info = _parsed(data)
            said = [{"type": "text", "text": info.get("text")}] if kind == "user" else []
            records.setdefault(
                message_id, {"timestamp": _timestamp(at), "info": info, "parts": said}
            )
    return list(records.values())


def _timestamp(milliseconds: object) -> str:
    try:
        return datetime.fromtimestamp(float(str(milliseconds)) / 1000, UTC).isoformat()
    except (ValueError, OverflowError, OSError):
        return ""


@contextmanager
def _opened(path: str) -> Iterator["_Database"]:
    with opened(path) as connection:
        yield _Database(connection)


class _Database:
    def __init__(self, connection: sqlite3.Connection) -> None:
        self._connection = connection
        self._names = {name for (name,) in self.rows("SELECT name FROM sqlite_master", [])}
        self.versions = [t for t in (_V1, _V2) if {t.sessions, t.messages} <= self._names]

    def rows(self, query: str, values: list[Any] | Json) -> list[Any]:
        return self._connection.execute(query, values).fetchall()

    def objects(self, query: str, values: list[Any]) -> list[Json]:
        return [_parsed(data) for (data,) in self.rows(query, values)]

    def changed_messages(self, tables: _Tables, since: int) -> dict[str, int]:
        """Return the ids of the messages that changed from `since` on, each with the time."""
        oldest, since = since - _MAX_CHANGE_AGE_MS, since - _COMMIT_SLACK_MS
        changes = self._last_rows(tables.parts, "message_id", oldest)
        if tables is _V1:
            changes += self._last_rows(tables.messages, "id", oldest)
        else:
            # Copies and forks are added with their old times, so the last rows may be old ones.
            query = "SELECT id, time_updated, type FROM session_message WHERE time_created > ?"
            for message_id, at, kind in self.rows(query, [oldest]):
                if kind == "assistant":
                    changes.append((message_id, at))
                elif kind == "synthetic" and at > since:
                    changes += [(started, at) for started in self._starts_of_shell(message_id)]
        changed: dict[str, int] = {}
        for message_id, at in changes:
            if isinstance(at, int) and at > max(since, changed.get(message_id, 0)):
                changed[message_id] = at
        return changed

    def _last_rows(self, table: str, key: str, oldest: int) -> list[tuple[str, int]]:
        """Return the key and time of change of a table's last rows. No index has that time."""
        if table not in self._names:
            return []
        found, old_rows = [], 0
        query = f"SELECT {key}, time_updated FROM {table} ORDER BY rowid DESC"
        with closing(self._connection.execute(query)) as rows:
            for message_id, at in rows:
                found.append((message_id, at))
                old_rows = old_rows + 1 if isinstance(at, int) and at < oldest else 0
                if old_rows > _MAX_OLD_ROWS:
                    break
        return found

    def _starts_of_shell(self, notice_id: str) -> list[str]:
        """Return the messages that may have started the background command that a notice ends."""
        query = "SELECT session_id, data FROM session_message WHERE id = ?"
        for session_id, data in self.rows(query, [notice_id]):
            if shell_id := ended_shell(_parsed(data)):
                query = "SELECT {} FROM {} WHERE session_id = ? AND instr(data, ?)"
                return [
                    message_id
                    for key, table in (("id", _V2.messages), ("message_id", _V2.parts))
                    if table in self._names
                    for (message_id,) in self.rows(query.format(key, table), [session_id, shell_id])
                ]
        return []

    def record(self, tables: _Tables, message_id: str) -> Json | None:
        """Return what `calls.read` takes of a message, or None if there is nothing to read."""
        found = self._v1_message(message_id) if tables is _V1 else self._v2_message(message_id)
        if not found:
            return None
        session_id, message = found
        query = f"SELECT parent_id, directory, time_created FROM {tables.sessions} WHERE id = ?"
        for parent, folder, began in self.rows(query, [session_id]):
            root = self.root_of(tables, parent) if parent else session_id
            return record_of(message, session_id, root, folder, began)
        return None

    def _v1_message(self, message_id: str) -> tuple[str, Json] | None:
        query = (
            "SELECT data FROM part WHERE message_id = ? AND instr(data, '\"callID\"') ORDER BY id"
        )
        parts = self.objects(query, [message_id])
        query = "SELECT session_id, data FROM message WHERE id = ?"
        for session_id, data in self.rows(query, [message_id]):
            info = _parsed(data)
            query = "SELECT data FROM part WHERE message_id = ? LIMIT 1"
            prompt = self.objects(query, [str(info.get("parentID"))])
            return session_id, {**info, "id": message_id, "content": parts, "prompt": prompt}
        return None

    def _v2_message(self, message_id: str) -> tuple[str, Json] | None:
        if _V1 in self.versions and self.rows("SELECT 1 FROM message WHERE id = ?", [message_id]):
            return None
        query = (
            "SELECT session_id, seq, data FROM session_message WHERE id = ? AND type = 'assistant'"
        )
        for session_id, seq, data in self.rows(query, [message_id]):
            message = {**_parsed(data), "id": message_id}
            if not as_list(message.get("content")) and _V2.parts in self._names:
                query = "SELECT data FROM session_part WHERE message_id = ? ORDER BY ordinal"
                message["content"] = self.objects(query, [message_id])
            notices = "SELECT data FROM session_message WHERE session_id = ? AND type = 'synthetic'"
            message["prompt"] = self.objects(f"{notices} AND seq = ?", [session_id, seq - 1])
            if any(map(background_shell, as_list(message.get("content")))):
                message["notices"] = self.objects(f"{notices} AND seq > ?", [session_id, seq])
            return session_id, message
        return None

    def root_of(self, tables: _Tables, session_id: str) -> str:
        for _ in range(_MAX_DEPTH):
            found = self.rows(f"SELECT parent_id FROM {tables.sessions} WHERE id = ?", [session_id])
            if not (found and found[0][0]):
                break
            session_id = found[0][0]
        return session_id


def _parsed(data: object) -> Json:
    return as_object(parse_leniently(data.encode())) if isinstance(data, str) else {}
