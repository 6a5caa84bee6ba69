"""Watch folders with watchdog, and never many: inotify's watches are shared with every editor."""

import os
import queue
import sys
from collections.abc import Iterable
from contextlib import suppress
from itertools import islice
from typing import NamedTuple

from watchdog import events
from watchdog.observers import Observer
from watchdog.observers.api import ObservedWatch

from harnez.core import paths
from harnez.core.log import log

MAX_TREE_FOLDERS = 1000
"""A host's folder with up to this many folders in it is watched whole."""
MAX_FOLDERS = 200
"""How many single folders are watched besides."""

_NAME_EVENTS: list[type[events.FileSystemEvent]] = [
    events.FileCreatedEvent,
    events.FileMovedEvent,
    events.DirCreatedEvent,
    events.DirMovedEvent,
    events.DirDeletedEvent,
    events.EventsLostEvent,
]


class _WatchKey(NamedTuple):
    folder: str
    is_recursive: bool
    inode: int
    """With it, a folder that was deleted and made again gets a watch of its own."""


def is_in(path: str, folders: Iterable[str]) -> bool:
    return any(path == folder or path.startswith(folder + os.sep) for folder in folders)


def can_watch_recursively(tree: str) -> bool:
    if sys.platform == "darwin":  # FSEvents watches a tree as one.
        return True
    folders = list(islice(os.walk(tree, followlinks=True), MAX_TREE_FOLDERS + 1))
    return len(folders) <= MAX_TREE_FOLDERS


class Changes:
    def __init__(self) -> None:
        self.files: set[str] = set()
        self.folders: set[str] = set()
        """Those that came or went, or whose events were lost."""


class Watches(events.FileSystemEventHandler):
    def __init__(self) -> None:
        self.must_poll = False
        """Whether the system has refused a watch, so that changes must be looked for."""
        self._events: queue.SimpleQueue[events.FileSystemEvent | None] = queue.SimpleQueue()
        self._watches: dict[_WatchKey, ObservedWatch] = {}
        self._resolved: dict[str, str] = {}
        """Where each watched folder that lies behind a symlink really is."""
        self._deleted: set[str] = set()
        """Since the watches were last set. A folder that is made again may get the same inode."""
        self._observer = Observer()
        self._observer.start()

    def on_any_event(self, event: events.FileSystemEvent) -> None:
        self._events.put(event)

    def close(self) -> None:
        self._observer.stop()
        self._observer.join()

    def wake(self) -> None:
        """End a wait early. This is safe in a signal handler."""
        self._events.put(None)

    def wait(self, seconds: float, changes: Changes) -> None:
        """Wait for an event, and add all that have come to `changes`."""
        with suppress(queue.Empty):
            event = self._events.get(timeout=seconds)
            while event:
                is_file = not (event.is_directory or isinstance(event, events.EventsLostEvent))
                names = self._watched_names(os.fsdecode(event.dest_path or event.src_path))
                if isinstance(event, events.DirDeletedEvent):
                    self._deleted.update(names)
                (changes.files if is_file else changes.folders).update(names)
                event = self._events.get_nowait()

    def _watched_names(self, path: str) -> list[str]:
        """FSEvents reports a path with its symlinks resolved, not as it was asked to watch it."""
        names = [
            folder + path.removeprefix(resolved)
            for folder, resolved in self._resolved.items()
            if is_in(path, [resolved])
        ]
        if names and not is_in(path, [key.folder for key in self._watches]):
            return names
        return [path, *names]

    def watch_only(self, trees: Iterable[str], folders: Iterable[str]) -> bool:
        """Watch just these. Returns whether a watch is new, and so may have missed something."""
        wanted = {*_keys(trees, True), *_keys(folders, False)}
        alive = {emitter.watch for emitter in self._observer.emitters if emitter.is_alive()}
        for key, watch in list(self._watches.items()):
            if key not in wanted or watch not in alive or key.folder in self._deleted:
                self._observer.unschedule(self._watches.pop(key))
        self._deleted.clear()
        resolved = {key.folder: os.path.realpath(key.folder) for key in wanted}
        self._resolved = {folder: real for folder, real in resolved.items() if real != folder}
        count, was_polling = len(self._watches), self.must_poll
        self.must_poll = False
        for key in wanted - self._watches.keys():
            try:
                self._watches[key] = self._observer.schedule(
                    self,
                    key.folder,
                    recursive=key.is_recursive,
                    event_filter=_events_of(key.folder),
                    follow_symlink=True,
                )
            except (FileNotFoundError, NotADirectoryError, PermissionError):
                continue
            except OSError as error:
                if not (was_polling or self.must_poll):
                    log("daemon", f"cannot watch for changes ({error.strerror}), so it polls")
                self.must_poll = True
        return len(self._watches) > count


def _events_of(folder: str) -> list[type[events.FileSystemEvent]]:
    """Ingestion must not wake the daemon, by opening a file or by writing to the database.

    The files in the store's own folder that matter are replaced whole.
    """
    return _NAME_EVENTS if folder == paths.store() else [*_NAME_EVENTS, events.FileModifiedEvent]


def _keys(folders: Iterable[str], is_recursive: bool) -> Iterable[_WatchKey]:
    for folder in folders:
        with suppress(OSError):
            yield _WatchKey(folder, is_recursive, os.stat(folder).st_ino)
