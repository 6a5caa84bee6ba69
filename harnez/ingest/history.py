"""Find the transcripts that `harnez import` is asked for, tell their hosts, and read them."""

import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import NamedTuple

from harnez.calls.event import Observation
from harnez.core.errors import HarnezError, Instruction
from harnez.core.progress import Progress
from harnez.core.text import closest, quoted
from harnez.hosts import HOSTS, adapter
from harnez.hosts.reading import SHAPE_ERRORS
from harnez.ingest.cursors import Cursor, key_of
from harnez.ingest.files import ingest
from harnez.ingest.readers import Reader, open_reader
from harnez.ingest.sources import (
    Source,
    backlog,
    files_below,
    history_of,
    sources_at,
    transcript_suffixes,
)
from harnez.ingest.tombstones import load_tombstones
from harnez.ingest.upgrade import upgraded
from harnez.reports.unread import unread_calls
from harnez.store.database import snapshot, writing
from harnez.store.sql import Connection, scalar


class Skipped(NamedTuple):
    """Why a file at a given path is not read, and what to do about it."""

    cause: str
    fix: str


_DAMAGED = Skipped("it is damaged, too large or no JSON", "Import a sound copy.")
_NO_CALLS = Skipped(
    "no host's tool calls were found in this file",
    "If it has another framework's, use `harnez record`.",
)
_NOT_A_FILE = Skipped("this is a broken link or no regular file", "Put the file there.")
_HAS_PLAIN_COPY = Skipped(
    "the file of this name without .zst comes first", "If the two differ, rename one."
)


@dataclass
class Found:
    sources: list[Source] = field(default_factory=list)
    skipped: dict[str, Skipped] = field(default_factory=dict)
    unreadable: list[str] = field(default_factory=list)


def find(words: Sequence[str]) -> Found:
    """Return the transcripts that `[HOST] [PATH…]` name. Refuse a mistake in the words."""
    host_id = words[0].lower() if words and words[0].lower() in HOSTS else None
    paths = words[1:] if host_id else words
    found = Found()
    if not paths:
        host_ids = [host_id] if host_id else HOSTS
        found.sources = [s for name in host_ids for s in history_of(name, is_import=True)]
        found.unreadable = [s.path for s in found.sources if not os.access(s.path, os.R_OK)]
        return found
    for path in dict.fromkeys(file for top in paths for file in _files_at(top, found)):
        found.skipped.pop(path, None)  # It may be named by itself, beside its folder.
        try:
            result = _identify(path, host_id)
        except OSError:
            found.unreadable.append(path)
            continue
        if isinstance(result, Skipped):
            found.skipped[path] = result
        elif host_id in (None, result.host_id):
            found.sources.append(result)
        else:
            problem = f"this is a transcript of {result.host_id}, not of {host_id}. Leave HOST out."
            raise HarnezError(Instruction(path, "HOST", problem), exit_code=2)
    return found


def _files_at(path: str, found: Found) -> list[str]:
    top = path and os.path.abspath(path)  # An unset variable must not mean the working folder.
    if os.path.isdir(top):
        files, suffixes = [], transcript_suffixes()
        for file in sorted(files_below(top, found.unreadable.append)):
            if not os.path.isfile(file):
                found.skipped[file] = _NOT_A_FILE
            elif file.lower().endswith(suffixes):
                files.append(file)
            else:
                found.skipped[file] = Skipped(
                    f"its name ends in none of {', '.join(suffixes)}",
                    "If it is a transcript, unpack it or give its own path.",
                )
        return files
    if os.path.isfile(top):
        return [top]
    problem = f"{quoted(path)} is not a regular file, so an import could not resume. Save it first."
    if not os.path.exists(top):
        problem = (
            f"{quoted(path, 300)} is not a file, folder or host. Check the path, or put one of "
            f"these first: {', '.join(closest(path, HOSTS))}."
        )
    raise HarnezError(Instruction("harnez import", "PATH", problem), exit_code=2)


def _identify(path: str, likely: str | None) -> Source | Skipped:
    """Return the file as a source of the host whose adapter is the first to find a call in it.

    A file without calls is not even HOST's: its cursor would skip lines that its own host needs.
    """
    # Where two hosts write one format, a file is taken for that of the one that it is named after.
    named = (host_id for host_id in HOSTS if os.path.basename(path).startswith(host_id))
    host_ids = dict.fromkeys(filter(None, [likely, *named, *HOSTS]))
    candidates = [source for host_id in host_ids for source in sources_at([path], host_id)]
    if not candidates:
        return _NOT_A_FILE
    if candidates[0].path != path:
        return _HAS_PLAIN_COPY
    rewritten = [source for source in candidates if source.is_rewritten]
    groups = [[source] for source in rewritten]
    # Hosts that write lines share one pass over the file.
    groups.append([source for source in candidates if source not in rewritten])
    results = []
    for group in groups:
        result = _first_with_a_call(group)
        if isinstance(result, Source):
            return result
        results.append(result)
    return results[0]


def _first_with_a_call(candidates: list[Source]) -> Source | Skipped:
    with open_reader(candidates[0], Cursor("")) as reader:
        has_records = False
        for source, observations in _read_as(reader, candidates):
            if observations:
                return source
            has_records = True
    is_damaged = reader.cursor.broken_lines and not has_records
    return _DAMAGED if is_damaged else _NO_CALLS


def first_call_at(source: Source) -> int:
    """Return when a transcript's first call began, or 0."""
    with suppress(OSError), open_reader(source, Cursor("")) as reader:
        for _, observations in _read_as(reader, [source]):
            for seen in observations:
                if at := seen.get("started_at") or seen.get("ended_at"):
                    return at
    return 0


def _read_as(reader: Reader, sources: list[Source]) -> Iterator[tuple[Source, list[Observation]]]:
    """Yield what the adapter of each source makes of each of one file's records."""
    histories = [adapter(source.host_id or "").history for source in sources]
    states = [history.first_state(sources[0].path) for history in histories]
    for record in reader:
        for source, history, state in zip(sources, histories, states, strict=True):
            try:
                observations = list(history.read(record, state))
            except SHAPE_ERRORS:
                observations = []
            yield source, observations


class Import:
    def __init__(self, sources: list[Source]) -> None:
        self._sources = sources
        with upgraded() as db:  # Afterwards, an upgrade would go through the new calls too.
            self._calls_before = _count_calls(db)
            self.unread, self._cursors = self._backlog(db)
            self.unread_calls: list[Instruction] = []
            self._pruned_before = load_tombstones().before
        # Following such a file has moved its cursor past the sessions that were not recorded.
        for source in sources:
            if source.host_id and adapter(source.host_id).history.has_one_history:
                self._cursors.pop(key_of(source.path), None)
                if all(source.path != other.path for other in self.unread):
                    self.unread.append(source)
        # A session's own file comes before its subagents', so that most of it is read in order.
        self.unread.sort(key=lambda source: source.path)
        self.size = sum(s.bytes_left(self._cursors.get(key_of(s.path))) for s in self.unread)

    def _backlog(self, db: Connection | None) -> tuple[list[Source], dict[str, Cursor]]:
        now = [found for s in self._sources for found in sources_at([s.path], s.host_id)]
        return backlog(db, now)

    def run(self, progress: Progress) -> int:
        """Return the number of new calls. Each batch is kept, however this ends."""
        if self.unread and ingest(self.unread, self._cursors, progress, is_import=True):
            with snapshot() as db:  # A file that was missed may be there under another name.
                again = self._backlog(db)
            ingest(*again, progress, is_import=True)
        with writing() as db:
            _, self._cursors = self._backlog(db)
            self.unread_calls = unread_calls(db)
            return max(_count_calls(db) - self._calls_before, 0)

    def broken_lines(self) -> dict[Source, int]:
        """Return the count for each file that has any, also from earlier imports."""
        cursors = {source: self._cursors.get(key_of(source.path)) for source in self._sources}
        return {source: c.broken_lines for source, c in cursors.items() if c and c.broken_lines}

    def pruned_before(self) -> int | None:
        """Return a prune's cut-off, if a transcript has calls from before it."""
        cut_off = self._pruned_before
        starts = (first_call_at(source) for source in self._sources)
        return cut_off if cut_off and any(0 < at < cut_off for at in starts) else None


def _count_calls(db: Connection) -> int:
    return int(scalar(db, "SELECT count(*) FROM internal.calls"))
