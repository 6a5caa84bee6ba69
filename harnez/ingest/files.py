"""Move what is new in some files into the database, a batch at a time."""

from collections.abc import Callable, Iterable
from contextlib import ExitStack
from dataclasses import replace
from functools import cached_property
from typing import Any

import duckdb
import msgspec

from harnez.advice.recall import refresh_recall
from harnez.calls.event import OWN_RUNS, Event, Observation
from harnez.calls.event_json import as_event, decode_event
from harnez.calls.observation import call_id
from harnez.calls.sessions import Session
from harnez.core.files import is_inside
from harnez.core.versions import DERIVATION_VERSION
from harnez.hosts import adapter
from harnez.hosts.base import Host
from harnez.hosts.reading import SHAPE_ERRORS
from harnez.ingest.cursors import Cursor, key_of, load_cursors, save_cursors
from harnez.ingest.derive.sessions import derive
from harnez.ingest.journal_files import expire_journal, expire_registrations
from harnez.ingest.readers import Lines, Reader, open_reader
from harnez.ingest.reread import reconcile
from harnez.ingest.sources import Source
from harnez.ingest.tombstones import load_tombstones
from harnez.ingest.transcripts import Json, TranscriptReader, join, storable_state
from harnez.journal import writer
from harnez.store.database import writing
from harnez.store.events import begin_batch, insert_events
from harnez.store.schema import newer_store
from harnez.store.sql import Connection

_BATCH_EVENTS = 35_000
_BATCH_BYTES = 500 << 20
_BATCH_JOURNAL_BYTES = 32 << 20
_BATCH_TEXT = 12 << 20
_MAX_OPEN_RECORDS = 200
# DuckDB keeps what it has read up to its limit, and gives freed memory back late.
_LOW_MEMORY = (
    "SET threads = 1; SET memory_limit = '128MB'; SET allocator_flush_threshold = '8MB'; "
    "SET allocator_bulk_deallocation_flush_threshold = '8MB'"
)

_NEVER_FITTED = ("started_at", "ended_at", "ref", "source", "score")


def ingest(
    sources: Iterable[Source],
    cursors: dict[str, Cursor],
    progress: Callable[[int], None] = lambda size: None,
    *,
    only_again: bool = False,
    is_import: bool = False,
) -> int:
    """Read each source from its cursor. `progress` is told of the bytes read.

    Returns how many files were missed: gone or unreadable at their turn, or to be read anew.

    Files are read outside the lock, so that others can query between batches. Two
    processes may then read the same lines, which costs time and nothing else. `only_again` stops
    where an earlier adapter did.
    """
    run = _Run(progress, only_again, is_import)
    for source in sources:
        key = key_of(source.path)
        cursor = replace(cursors.get(key) or Cursor(key))
        with ExitStack() as stack:
            try:
                reader = stack.enter_context(open_reader(source, cursor))
            except OSError:
                run.missed_files += 1
                continue
            run.read(source, reader)
    run.commit(is_last=True)
    return run.missed_files


class _Run:
    def __init__(
        self,
        progress: Callable[[int], None],
        only_again: bool,
        is_import: bool,
    ) -> None:
        self.missed_files = 0
        self._progress = progress
        self._only_again = only_again
        self._is_import = is_import
        self._events: list[Event] = []
        self._open_records: dict[str | None, Event] = {}
        """The latest calls of the present file, by `ref`. Later lines may add to them."""
        self._read_again: list[Event] = []
        self._cursors: list[Cursor] = []
        self._starts: dict[str, int] = {}
        self._bytes = self._text = 0
        self._position = self._offset = 0
        """Where the file that is being read was last marked."""

    @cached_property
    def _transcripts(self) -> TranscriptReader:
        return TranscriptReader(is_import=self._is_import)

    def read(self, source: Source, reader: Reader) -> None:
        if source.host_id:
            self._read_transcript(source.path, adapter(source.host_id), reader)
        elif isinstance(reader, Lines):
            self._read_journal(reader)

    def _read_journal(self, reader: Lines) -> None:
        self._begin(reader)
        cursor = reader.cursor
        for line in reader.decoded(decode_event):
            try:
                self._events.append(_journal_event(line))
            except SHAPE_ERRORS:
                cursor.broken_lines += 1
            size = self._bytes + cursor.position - self._offset
            if len(self._events) >= _BATCH_EVENTS or size >= _BATCH_JOURNAL_BYTES:
                self._mark(reader, {})
                self.commit()
        self._end(reader, {})

    def _read_transcript(self, path: str, host: Host, reader: Reader) -> None:
        history = host.history
        reader.read_with(history.version)
        cursor, transcripts = reader.cursor, self._transcripts
        if self._only_again and cursor.position >= cursor.read_before:
            return  # The file has been replaced since.
        state = msgspec.json.decode(cursor.state) or {"host": history.first_state(path)}
        host_state = state.setdefault("host", {})
        is_elsewhere = not any(is_inside(path, top) for top, _ in history.folders())
        safe: Json | None = state
        self._begin(reader)
        # A request waits here for its calls, which make an event of its own needless.
        held: list[Observation] = []

        def add(observations: list[Observation]) -> None:
            try:
                found = [transcripts.event(host, seen, state) for seen in observations]
            except SHAPE_ERRORS:
                cursor.broken_lines += 1
                return
            for event in filter(None, found):
                self._text += len(event.command or "") + len(event.error or "")
                if is_elsewhere:
                    transcripts.remember_path(path, event, state)
                if cursor.position <= cursor.read_before:
                    self._read_again.append(event)
                else:
                    self._add_to_call(event)

        for line in reader.read_again() if self._only_again else reader:
            try:
                # Before the first call there is no result that a request could carry.
                other = "first_folder" in state and history.request_or_compaction(line, host_state)
                observations = list(history.read(line, host_state))
            except SHAPE_ERRORS:
                cursor.broken_lines += 1
                continue
            if not (observations or other):
                continue
            if held and not (observations and observations[0].get("request") == held[0]["request"]):
                add(held)
            held = [other] if other and "request" in other else []
            add([*observations, other] if other and not held else observations)
            if not held and self._is_full(reader.offset() - self._offset):
                safe = safe and storable_state(state, transcripts.context_at)
                self._mark(reader, safe)
                self.commit()
        add(held)
        self._end(reader, safe and storable_state(state, transcripts.context_at))

    def _add_to_call(self, event: Event) -> None:
        """Make one record of a call's start, end and tokens, which halves what is stored."""
        records, ref = self._open_records, event.ref
        if ref in records:
            if join(records[ref], event):
                return
            self._close_record(ref)
        elif len(records) >= _MAX_OPEN_RECORDS:
            self._close_record(next(iter(records)))
        records[ref] = event

    def _close_record(self, ref: str | None) -> None:
        self._events.append(as_event(vars(self._open_records.pop(ref))))

    def _begin(self, reader: Reader) -> None:
        self._position, self._offset = reader.cursor.position, reader.offset()

    def _mark(self, reader: Reader, state: Json | None) -> None:
        """Add the cursor to the batch. Without a `state`, the file must later be read anew."""
        for ref in list(self._open_records):
            self._close_record(ref)
        reader.cursor.state = msgspec.json.encode(state or {}).decode()
        marked = reader.mark()
        self._cursors.append(marked.without_state() if state is None else marked)
        self._starts.setdefault(marked.path, 0 if state is None else self._position)
        size = reader.offset() - self._offset
        self._bytes += size
        self._progress(size)
        self._position, self._offset = marked.position, self._offset + size

    def _end(self, reader: Reader, state: Json | None) -> None:
        self._mark(reader, state)
        if not reader.cursor.stamp:  # It could not be read to its end.
            self.missed_files += 1

    def _is_full(self, more_bytes: int) -> bool:
        count = len(self._events) + len(self._open_records) + len(self._read_again)
        return (
            count >= _BATCH_EVENTS
            or self._text >= _BATCH_TEXT
            or self._bytes + more_bytes >= _BATCH_BYTES
        )

    def _without_gaps(self, db: Connection) -> list[Cursor]:
        """Leave out a cursor that would skip lines, as when the database was replaced meanwhile."""
        resumed = [path for path, start in self._starts.items() if start]
        if not resumed:
            return self._cursors
        saved = {path: cursor.position for path, cursor in load_cursors(db, resumed).items()}
        skipping = {path for path in resumed if saved.get(path, 0) < self._starts[path]}
        self.missed_files += len(skipping)
        return [cursor for cursor in self._cursors if cursor.path not in skipping]

    def commit(self, is_last: bool = False) -> None:
        try:
            self._load(_LOW_MEMORY if self._is_import else None, is_last)
        except duckdb.OutOfMemoryException:
            if not self._is_import:  # It has had all the memory already.
                raise
            self._load(None, is_last)
        self._events, self._read_again, self._cursors, self._starts = [], [], [], {}
        self._bytes = self._text = 0

    def _load(self, settings: str | None, is_last: bool) -> None:
        with writing() as db:
            if settings:
                db.execute(settings)
            if self._cursors:
                events = [as_event(vars(e)) for e in reconcile(db, self._read_again)] + self._events
                cursors = self._without_gaps(db)
                if tombstones := load_tombstones():
                    events = tombstones.filter(events)
                    # In the middle of a file, the next batch needs the cursor as it is.
                    cursors = [tombstones.scrub_cursor(c) if c.stamp else c for c in cursors]
                load_batch(db, events, cursors)
            if is_last:
                refresh_recall(db)
            expire_journal(db)
            if not self._only_again:  # The day's clean-up should come after the new lines.
                expire_registrations(db)


def _journal_event(line: Event | dict[str, Any]) -> Event:
    """Check a journal line, which is a dict if it did not decode as an event. Raises ValueError."""
    if (line if isinstance(line, dict) else vars(line))["v"] > writer.FORMAT:
        raise newer_store("part of the journal")
    event = _fitted(line) if isinstance(line, dict) else line
    if event.ref is None and event.host_call_id and event.agent:
        # Format 1 lets a line name its call by the host's id alone.
        event.ref = call_id(Session(event.agent, event.own_session), event.host_call_id)
        event.named = True
    if event.kind == "call" and (event.ref is None or event.source is None):
        raise ValueError
    if event.kind == "rating" and not 1 <= (event.score or 0) <= 5:
        raise ValueError
    return event


def _fitted(line: dict[str, Any]) -> Event:
    event = as_event(line)
    if any(line.get(name) != getattr(event, name) for name in _NEVER_FITTED):
        raise ValueError
    return event


def load_batch(db: Connection, events: list[Event], cursors: Iterable[Cursor] = ()) -> None:
    """Commit some events, the calls derived from them, and how far each file was read.

    Events that are there already change nothing, so a batch may be repeated. The recall files are
    left to `refresh_recall`.
    """
    batch = begin_batch(db)
    if new := insert_events(db, _without_repeats(events), batch, DERIVATION_VERSION):
        derive(db, {event.session_id for event in new}, batch, new)
    save_cursors(db, cursors)
    db.commit()


def _without_repeats(events: list[Event]) -> list[Event]:
    """Drop duplicates, and each start of `exec` whose end is here, since that repeats all of it."""
    unique = {(event.session_id, event.id): event for event in events}.values()
    ended = {e.ref for e in unique if e.source in OWN_RUNS and e.status}
    return [
        event
        for event in unique
        if event.status or event.source not in OWN_RUNS or event.ref not in ended
    ]
