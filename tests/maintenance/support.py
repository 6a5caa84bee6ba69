"""Fill a scratch store, and look into all of it."""

from pathlib import Path

import duckdb

from harnez.calls.context import ProjectContext
from harnez.calls.observation import call_event
from harnez.calls.sessions import Session
from harnez.core import paths
from harnez.core.durations import now
from harnez.core.hashing import random_id
from harnez.ingest.access import reading
from harnez.ingest.files import ingest
from harnez.ingest.sources import history_of
from harnez.journal import writer
from harnez.store.copying import tables_of

DAY = 86_400


def event(command, session="s", *, ago=0, cwd=None, own=None, **seen):
    at = now() - round(ago * 1e6)
    failure = {"status": "failed", "exit_code": 1, "error": f"Error: {command} broke"}
    call = {"host_call_id": random_id(), "tool": "Bash", "command": command, **failure}
    call |= {"started_at": at - 1000, "ended_at": at, **seen}
    where, who = ProjectContext(cwd and str(cwd)), Session("claude-code", own or session, session)
    return vars(call_event(call, where, who, "hook")) | {"ts": at}


def record(*commands, **options):
    events = [event(command, **options) for command in commands]
    writer.append(*events)
    return events


def rows(query):
    with reading() as db:
        return db.execute(query).fetchall()


def commands():
    return sorted(command for (command,) in rows("SELECT command FROM calls"))


def import_history():
    """Read every transcript from its start."""
    ingest(history_of("claude-code"), {})


def decoded(path):
    """Return all that a database holds as text. Its bytes are compressed, and may hide a word."""
    with duckdb.connect(str(path), read_only=True) as db:
        return repr([db.execute(f"FROM {table}").fetchall() for table in tables_of(db)]).encode()


def traces(*words):
    """Return each word that is in a name, the bytes or the rows of a file of the store."""
    found = []
    for top in map(Path, (paths.store(), *paths.spools())):
        for path in top.rglob("*"):
            name = str(path.relative_to(top))
            content = name.encode() + (path.read_bytes() if path.is_file() else b"")
            content += decoded(path) if path.suffix == ".duckdb" else b""
            found += [(word, name) for word in words if word.encode() in content]
    return found


def repository(harnez, path):
    folder = harnez.home / path
    folder.mkdir(parents=True)
    harnez.git("init", "-q", cwd=folder)
    harnez.git("remote", "add", "origin", f"https://example.com/{path}.git", cwd=folder)
    return folder
