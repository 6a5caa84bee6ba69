"""Import the transcripts that are on disk already."""

import json
import os
import subprocess
import sys
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field

from harnez.core.errors import HarnezError, Instruction
from harnez.core.installation import own_command
from harnez.core.progress import Progress
from harnez.core.text import closest, quoted
from harnez.hosts import HOSTS, adapter
from harnez.hosts.reading import SHAPE_ERRORS
from harnez.store.cursors import Cursor, Lines, key_of
from harnez.store.database import snapshot, writing
from harnez.store.ingest.files import ingest
from harnez.store.ingest.sources import Source, backlog, history_of, sources_at
from harnez.store.sql import scalar

# From this size on, a second process pays for its start.
SHARED_FROM_BYTES = 30 << 20


@dataclass
class Found:
    sources: list[Source] = field(default_factory=list)
    skipped: list[str] = field(default_factory=list)
    """Named files in which no host's calls were found."""
    unreadable: list[str] = field(default_factory=list)


def find(words: Sequence[str]) -> Found:
    """`words` are `[HOST] [PATH…]`. A mistake in them is refused before anything is stored."""
    host_id = words[0].lower() if words and words[0].lower() in HOSTS else None
    paths = words[1:] if host_id else words
    found = Found()
    if not paths:
        found.sources = [s for name in ([host_id] if host_id else HOSTS) for s in history_of(name)]
        found.unreadable = [s.path for s in found.sources if not os.access(s.path, os.R_OK)]
        return found
    for path in dict.fromkeys(file for top in paths for file in _files_at(top, found)):
        try:
            writer = _host_of(path, host_id)
        except OSError:
            found.unreadable.append(path)
            continue
        if host_id and writer not in (None, host_id):
            problem = f"this is a transcript of {writer}, not of {host_id}. Leave HOST out."
            raise HarnezError(Instruction(path, "HOST", problem), exit_code=2)
        if writer:
            found.sources += sources_at([path], writer)
        else:  # Not even as HOST's: its cursor would skip lines that its own host has to read.
            found.skipped.append(path)
    return found


def _files_at(path: str, found: Found) -> list[str]:
    top = path and os.path.abspath(path)  # An unset variable must not mean the working folder.
    if os.path.isdir(top):
        below = os.walk(top, onerror=lambda error: found.unreadable.append(error.filename))
        files = (os.path.join(folder, name) for folder, _, names in below for name in names)
        return sorted(f for f in files if f.lower().endswith(".jsonl") and os.path.isfile(f))
    if os.path.isfile(top):
        return [top]
    problem = f"{quoted(path)} is not a regular file, so an import could not resume. Save it first."
    if not os.path.exists(top):
        problem = (
            f"{quoted(path, 300)} is no file, folder or host. Check the path, or put one of these "
            f"first: {', '.join(closest(path, HOSTS))}."
        )
    raise HarnezError(Instruction("harnez import", "PATH", problem), exit_code=2)


def _host_of(path: str, likely: str | None) -> str | None:
    """Return the host whose adapter is the first to find a call in the file."""
    names = (*filter(None, [likely]), *HOSTS)
    states = {name: adapter(name).first_state(path) for name in names}
    with open(path, "rb") as file:
        for line in Lines(file, Cursor("")):
            for name, state in states.items():
                with suppress(*SHAPE_ERRORS):
                    if list(adapter(name).read(line, state)):
                        return name
    return None


class Import:
    def __init__(self, sources: list[Source]) -> None:
        self._sources = sources
        self._calls_before = _count_calls()
        self.unread, self._cursors = _backlog(sources)
        self.size = sum(map(self._bytes_left, self.unread))

    def _bytes_left(self, source: Source) -> int:
        cursor, size = self._cursors.get(key_of(source.path)), source.found.st_size
        if not cursor or cursor.position > size or source.must_be_read_again(cursor):
            return size
        return size - cursor.position

    def run(self, progress: Progress) -> int:
        """Return the number of new calls. Each batch is kept, however this ends."""
        largest_first = sorted(self.unread, key=lambda source: -self._bytes_left(source))
        is_shared = self.size >= SHARED_FROM_BYTES and (os.cpu_count() or 1) > 1
        theirs = {source.path for source in largest_first[1::2] if is_shared}
        with _worker([source for source in self.unread if source.path in theirs], progress):
            _read([source for source in self.unread if source.path not in theirs], progress)
        # The worker only saves time. What it left is read here, where an error can be seen.
        _read(self._sources, progress)
        return max(_count_calls() - self._calls_before, 0)

    def broken_lines(self) -> dict[str, int]:
        """Return the count for each file that has any, also from earlier imports."""
        cursors = _backlog([])[1]
        found = ((source.path, cursors.get(key_of(source.path))) for source in self._sources)
        return {path: c.broken_lines for path, c in found if c and c.broken_lines}


def _count_calls() -> int:
    with writing() as db:
        return int(scalar(db, "SELECT count(*) FROM calls"))


def _backlog(sources: list[Source]) -> tuple[list[Source], dict[str, Cursor]]:
    with snapshot() as db:
        return backlog(db, [now for s in sources for now in sources_at([s.path], s.host_id)])


def _read(sources: list[Source], progress: Progress) -> None:
    unread, cursors = _backlog(sources)
    if unread:
        ingest(unread, cursors, progress, is_sharing=True)


@contextmanager
def _worker(sources: list[Source], progress: Progress) -> Iterator[None]:
    if not sources:
        yield
        return
    pipe = subprocess.PIPE
    argv = own_command("import", "--worker")
    with subprocess.Popen(argv, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL) as worker:

        def talk() -> None:
            assert worker.stdin and worker.stdout
            with suppress(BrokenPipeError), worker.stdin:
                worker.stdin.write(json.dumps({s.path: s.host_id for s in sources}).encode())
            for line in filter(bytes.isdigit, map(bytes.strip, worker.stdout)):
                progress(int(line))

        listener = threading.Thread(target=talk)
        listener.start()
        try:
            yield
            worker.wait()
        finally:
            worker.kill()
            listener.join()


def run_worker() -> None:
    """Be the second process. It ends at its next report if the first one is killed."""
    files = json.load(sys.stdin).items()
    sources = [source for path, host_id in files for source in sources_at([path], host_id)]
    _read(sources, lambda size: print(size, flush=True))
