"""Move what is new in some files into the database, a batch at a time."""

import gc
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

import msgspec

from harnez.hosts import adapter
from harnez.hosts.reading import MISSHAPEN
from harnez.store.cursors import Cursor, Lines, key_of, positions
from harnez.store.database import writing
from harnez.store.load import load_batch
from harnez.store.readers import TranscriptReader, journal_event
from harnez.store.retire import retire_journal, retire_notes
from harnez.store.sources import Source
from harnez.store.sql import Connection

_BATCH_EVENTS = 30_000
_SHARING_BATCH_EVENTS = 16_000
_SHARING_SETTINGS = (
    "SET threads = 1; SET allocator_flush_threshold = '8MB'; "
    "SET allocator_bulk_deallocation_flush_threshold = '8MB'"
)
_BATCH_BYTES = 200 << 20
_BATCH_TEXT = 16 << 20


def ingest(
    sources: Iterable[Source],
    cursors: dict[str, Cursor],
    progress: Callable[[int], None] = lambda size: None,
    *,
    is_sharing: bool = False,
) -> int:
    """Read each source from its cursor. `progress` is told of the bytes read.

    Returns how many files were missed: gone or unreadable at their turn, or to be read anew.

    Files are read without the lock, so that others can query between batches. Two processes may
    then read the same lines, which costs time and nothing else. `is_sharing` keeps to one core
    and half the memory, for when a second process is at work.
    """
    run = _Run(progress, is_sharing)
    with _collecting_rarely():
        for source in sources:
            key = key_of(source.path)
            try:
                file = open(source.path, "rb", buffering=1 << 20)  # noqa: SIM115
            except OSError:
                run.missed_files += 1
                continue
            with file:
                run.read(source, Lines(file, replace(cursors.get(key) or Cursor(key))))
        run.commit()
    return run.missed_files


@contextmanager
def _collecting_rarely() -> Iterator[None]:
    """A batch is tens of thousands of live dicts, which the collector would keep walking."""
    thresholds = gc.get_threshold()
    gc.set_threshold(_BATCH_EVENTS * 3)
    try:
        yield
    finally:
        gc.set_threshold(*thresholds)


class _Run:
    def __init__(self, progress: Callable[[int], None], is_sharing: bool) -> None:
        self.missed_files = 0
        self._progress = progress
        self._is_sharing = is_sharing
        self._transcripts = TranscriptReader()
        self._events: list[dict[str, Any]] = []
        self._cursors: list[Cursor] = []
        self._starts: dict[str, int] = {}
        self._bytes = self._text = 0

    def read(self, source: Source, lines: Lines) -> None:
        cursor, host_id = lines.cursor, source.host_id
        state = msgspec.json.decode(cursor.state)
        if host_id and not state:
            state["host"] = adapter(host_id).first_state(source.path)
        reported = cursor.position

        def mark() -> None:
            nonlocal reported
            cursor.state = msgspec.json.encode(state).decode()
            self._cursors.append(lines.mark())
            self._starts.setdefault(cursor.path, reported)
            self._bytes += cursor.position - reported
            self._progress(cursor.position - reported)
            reported = cursor.position

        for record in lines:
            try:
                if host_id:
                    events = list(self._transcripts.events(host_id, record, state))
                else:
                    events = [journal_event(record)]
                for event in events:
                    self._text += len(event.get("command") or "") + len(event.get("error") or "")
            except MISSHAPEN:
                cursor.broken_lines += 1
                continue
            self._events += events
            if self._is_full(cursor.position - reported):
                mark()
                self.commit()
        mark()

    def _is_full(self, more_bytes: int) -> bool:
        return (
            len(self._events) >= (_SHARING_BATCH_EVENTS if self._is_sharing else _BATCH_EVENTS)
            or self._text >= _BATCH_TEXT
            or self._bytes + more_bytes >= _BATCH_BYTES
        )

    def _seamless(self, db: Connection) -> list[Cursor]:
        """Leave out a cursor that would skip lines, as when the database was replaced meanwhile."""
        resumed = [path for path, start in self._starts.items() if start]
        saved = positions(db, resumed) if resumed else {}
        skipping = {path for path in resumed if saved.get(path, 0) < self._starts[path]}
        self.missed_files += len(skipping)
        return [cursor for cursor in self._cursors if cursor.path not in skipping]

    def commit(self) -> None:
        with writing() as db:
            if self._is_sharing:
                db.execute(_SHARING_SETTINGS)
            if self._cursors:
                load_batch(db, self._events, self._seamless(db))
            retire_journal(db)
            retire_notes(db)
        self._events, self._cursors, self._starts = [], [], {}
        self._bytes = self._text = 0
