"""Stand in for a host whose history is one SQLite file, which it holds open."""

import sqlite3
from contextlib import closing

from harnez.hosts import adapter


class Database:
    def __init__(self, harnez, monkeypatch):
        self.path = harnez.home / ".gemini/history.db"
        self.path.parent.mkdir()
        self.asked_since = []
        self._project, self._db = str(harnez.project), sqlite3.connect(self.path)
        self._db.execute("PRAGMA journal_mode = WAL")
        self._db.execute("CREATE TABLE calls (command PRIMARY KEY, status, changed)")
        host = type(adapter("gemini").history)
        monkeypatch.setattr(host, "rewritten_suffixes", (".db",))
        monkeypatch.delattr(host, "is_rewritten")
        monkeypatch.setattr(host, "folders", lambda _: [(str(self.path.parent), "*.db")])
        monkeypatch.setattr(host, "records", self._records)
        monkeypatch.setattr(host, "read", self._read)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._db.close()

    def put(self, changed, command, status):
        with self._db:
            self._db.execute("REPLACE INTO calls VALUES (?, ?, ?)", (command, status, changed))

    def _records(self, path, since):
        self.asked_since.append(since)
        query = "SELECT changed, command, status FROM calls WHERE changed >= ? ORDER BY changed"
        with closing(sqlite3.connect(f"file:{path}?mode=ro", uri=True)) as db:
            for changed, command, status in db.execute(query, [since]):
                yield changed, {"command": command, "status": status, "started_at": changed}

    def _read(self, record, state):
        call = {"host_call_id": record["command"], "tool": "Bash", **record}
        return [{**call, "session_id": "s", "cwd": self._project}]
