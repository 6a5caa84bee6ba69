"""Find the files that ingestion reads: the journal, and the transcripts that harnez follows."""

import glob
import os
import stat
from collections.abc import Container, Iterable, Iterator
from dataclasses import dataclass

from harnez import places
from harnez.capture import journal
from harnez.hosts import HOSTS, adapter
from harnez.hosts.installs import load_installs
from harnez.hosts.sessions import NotedSession, noted_sessions
from harnez.store.cursors import Cursor, key_of, stamp_of


@dataclass(frozen=True)
class Source:
    path: str
    host_id: str | None
    """None for a journal file."""
    found: os.stat_result

    def is_read(self, cursors: dict[str, Cursor]) -> bool:
        cursor = cursors.get(key_of(self.path))
        return cursor is not None and cursor.stamp == stamp_of(self.found)


def sources_at(paths: Iterable[str], host_id: str | None) -> Iterator[Source]:
    for path in paths:
        try:
            found = os.stat(path)
        except (OSError, ValueError):
            continue
        if stat.S_ISREG(found.st_mode):
            yield Source(path, host_id, found)


def _matching(folder: str, pattern: str) -> list[str]:
    names = glob.glob(pattern, root_dir=folder, recursive=True)
    return [os.path.join(folder, name) for name in sorted(names)]


def journal_files() -> list[Source]:
    folders = [os.path.join(top, journal.FOLDER) for top in (places.store(), *places.spools())]
    return [s for folder in folders for s in sources_at(_matching(folder, "*.jsonl"), None)]


def history_of(host_id: str) -> list[Source]:
    """Return all of a host's transcripts in their usual place."""
    usual = adapter(host_id).history()
    return [s for folder, pattern in usual for s in sources_at(_matching(folder, pattern), host_id)]


def followed_hosts() -> dict[str, int]:
    """Return each host that has harnez installed for the user, and since when."""
    return {
        install.host: install.installed_at
        for install in sorted(load_installs(), key=lambda install: -install.installed_at)
        if install.project_root is None and install.removed_at is None and install.host in HOSTS
    }


def followed_transcripts() -> list[Source]:
    """Return the transcripts of sessions that a hook saw, and those written since an install."""
    found: dict[str, Source] = {}
    for host_id, since in followed_hosts().items():
        found |= {s.path: s for s in history_of(host_id) if s.found.st_mtime_ns >= since * 1000}
    for session in noted_sessions():
        found |= {source.path: source for source in transcripts_of(session, found)}
    return list(found.values())


def transcripts_of(session: NotedSession, but: Container[str] = ()) -> Iterator[Source]:
    for path in session.transcripts if session.host_id in HOSTS else ():
        paths = [path, *adapter(session.host_id).transcripts_beside(path)]
        yield from sources_at((path for path in paths if path not in but), session.host_id)
