"""Know which files have changed since ingestion last had them."""

import os
import time
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import NamedTuple

from harnez.core import paths, store_files
from harnez.daemon.watches import MAX_FOLDERS, Changes, Watches, can_watch_recursively, is_in
from harnez.hosts import HOSTS, adapter
from harnez.ingest.cursors import stamp_of
from harnez.ingest.sources import (
    WAL_SUFFIX,
    Source,
    followed_hosts,
    followed_transcripts,
    journal_files,
    sources_at,
    transcript_suffixes,
)
from harnez.journal import session_registry

_RECENT_SESSIONS = 20
# A scan finds what the watches missed. It may take this share of a core.
_SCAN_SHARE, _SCAN_SECONDS = 0.0005, 60.0
_POLL_SHARE, _POLL_SECONDS = 0.02, 1.0


class _FileState(NamedTuple):
    host_id: str | None
    stamp: str


class Follower:
    """A scan finds every followed file; between scans, events name those that change."""

    def __init__(self, watches: Watches) -> None:
        self.waiting: dict[str, str | None] = {}
        """Each file that has changed, with its host."""
        self._watches = watches
        self._known: dict[str, _FileState] = {}
        self._unfollowed: set[str] = set()
        self._new_folders: list[str] = []
        self._missing_folders: list[str] = []
        self._spools: list[str] = []
        self._next_scan = 0.0

    def note_changes(self, changes: Changes) -> None:
        store = paths.store()
        changed = {path.removesuffix(WAL_SUFFIX) for path in changes.files}
        files = {path for path in changed if _is_relevant(path, store)} - self._unfollowed
        folders = [path for path in changes.folders if _is_relevant_folder(path, store)]
        self._new_folders = [*folders, *self._new_folders][:_RECENT_SESSIONS]
        unknown = files - self._known.keys()
        if folders or unknown or self._is_scan_due():
            self._scan()
            # Such as another project's sessions, where harnez is installed for one project.
            self._unfollowed |= {p for p in unknown - self._known.keys() if not is_in(p, [store])}
        for path in files & self._known.keys():
            self._compare(sources_at([path], self._known[path].host_id))

    def _is_scan_due(self) -> bool:
        if time.monotonic() >= self._next_scan:
            self._unfollowed.clear()
            return True
        return any(map(os.path.isdir, self._missing_folders)) or paths.spools() != self._spools

    def _compare(self, sources: Iterable[Source]) -> None:
        for source in sources:
            state = _FileState(source.host_id, stamp_of(source.found))
            if self._known.get(source.path) != state:
                self._known[source.path] = state
                self.waiting[source.path] = source.host_id

    def _scan(self) -> None:
        self._next_scan = time.monotonic() + _SCAN_SECONDS  # In case this one fails.
        began = time.process_time()
        transcripts = followed_transcripts()
        sources = [*journal_files(), *transcripts]
        self._compare(sources)
        self._known = {source.path: self._known[source.path] for source in sources}
        self._unfollowed -= self._known.keys()
        has_new_watches = self._watch(transcripts)
        cost = time.process_time() - began
        pause = max(_SCAN_SECONDS, cost / _SCAN_SHARE)
        if self._watches.must_poll:
            pause = max(_POLL_SECONDS, cost / _POLL_SHARE)
        self._next_scan = 0.0 if has_new_watches else time.monotonic() + pause

    def _watch(self, transcripts: list[Source]) -> bool:
        self._spools = paths.spools()
        tops = [paths.store(), *self._spools]
        roots = [root for host in followed_hosts() for root, _ in adapter(host).history.folders()]
        needed = [
            paths.store(),
            paths.in_store(store_files.SESSION_REGISTRY),
            *(os.path.join(top, store_files.JOURNAL.name) for top in tops),
            *roots,
        ]
        registered = _recent_transcripts()
        needed += map(os.path.dirname, registered)
        self._missing_folders = [
            folder for folder in dict.fromkeys(needed) if not os.path.isdir(folder)
        ]
        trees = [
            root
            for root in roots
            if root not in self._missing_folders and can_watch_recursively(root)
        ]
        large = [root for root in roots if root not in trees]
        newest = sorted(transcripts, key=lambda source: -source.found.st_mtime)
        candidates = [
            *needed,
            # A host may come to keep more transcripts in a folder named after the main one.
            *(os.path.splitext(path)[0] for path in registered),
            *(below for folder in self._new_folders for below in _first_folders_in(folder)),
            *(
                up
                for source in newest[: 10 * MAX_FOLDERS]
                for up in _parent_folders(source.path, large)
            ),
            *(folder for root in large for folder in _newest_subfolders(root)),
        ]
        single = (f for f in dict.fromkeys(candidates) if not is_in(f, trees) and os.path.isdir(f))
        return self._watches.watch_only(trees, islice(single, MAX_FOLDERS))


def _is_relevant(path: str, store: str) -> bool:
    folder, name = os.path.split(path)
    if folder == store:
        return name == store_files.INSTALLS.name
    registry = os.path.join(store, store_files.SESSION_REGISTRY.name)
    return folder == registry or name.endswith(transcript_suffixes())


def _is_relevant_folder(path: str, store: str) -> bool:
    """Of the store's own, only those that are watched: one that is made again needs a new watch."""
    folder, name = os.path.split(path)
    return folder != store or name in (store_files.JOURNAL.name, store_files.SESSION_REGISTRY.name)


def _recent_transcripts() -> list[str]:
    """Return the transcripts of the latest sessions, which may not have been written yet."""
    registered = [
        s for s in session_registry.registered_sessions() if s.switches and s.host_id in HOSTS
    ]
    registered.sort(key=lambda session: session.switches[-1], reverse=True)
    return [path for session in registered[:_RECENT_SESSIONS] for path in session.transcripts]


def _first_folders_in(folder: str) -> list[str]:
    return [top for top, _, _ in islice(os.walk(folder), 5)]


def _parent_folders(path: str, roots: list[str]) -> Iterator[str]:
    """Yield a file's folder, and those between it and its root."""
    yield (folder := os.path.dirname(path))
    while is_in(folder := os.path.dirname(folder), roots):
        yield folder


def _newest_subfolders(root: str) -> list[str]:
    try:
        with os.scandir(root) as entries:
            dated = [(entry.stat().st_mtime, entry.path) for entry in entries if entry.is_dir()]
    except OSError:
        return []
    return [path for _, path in sorted(dated, reverse=True)[:MAX_FOLDERS]]
