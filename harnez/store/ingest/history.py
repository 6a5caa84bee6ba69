"""Import the transcripts that are on disk already."""

import json
import os
import subprocess
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from harnez.core.installation import own_command
from harnez.core.progress import Progress
from harnez.hosts import adapter
from harnez.store.cursors import Cursor, key_of
from harnez.store.database import snapshot, writing
from harnez.store.ingest.files import ingest
from harnez.store.ingest.sources import Source, backlog, sources_at
from harnez.store.sql import scalar

# From this size on, a second process pays for its start.
SHARED_FROM_BYTES = 30 << 20


class Import:
    def __init__(self, sources: list[Source]) -> None:
        self._sources = sources
        self._calls_before = _count_calls()
        self.unread, self._cursors = _backlog(sources)
        # Following such a file has moved its cursor past the sessions that were not recorded.
        self._whole = [s for s in sources if s.host_id and adapter(s.host_id).has_one_history]
        self.unread += [source for source in self._whole if source not in self.unread]
        self.size = sum(map(self._bytes_left, self.unread))

    def _bytes_left(self, source: Source) -> int:
        return source.bytes_left(self._cursors.get(key_of(source.path)))

    def run(self, progress: Progress) -> int:
        """Return the number of new calls. Each batch is kept, however this ends."""
        if self._whole:
            ingest(self._whole, {}, progress, is_sharing=True)
        largest_first = sorted(self.unread, key=lambda source: -self._bytes_left(source))
        theirs = set()
        if self.size >= SHARED_FROM_BYTES and (os.cpu_count() or 1) > 1:
            theirs = {source.path for source in largest_first[1::2]}
        with _worker([source for source in self.unread if source.path in theirs], progress):
            _read([source for source in self.unread if source.path not in theirs], progress)
        # The worker only saves time. What it left is read here, where an error can be seen.
        _read(self._sources, progress)
        return max(_count_calls() - self._calls_before, 0)

    def broken_lines(self) -> dict[Source, int]:
        """Return the count for each file that has any, also from earlier imports."""
        _, cursors = _backlog([])
        counts = {}
        for source in self._sources:
            cursor = cursors.get(key_of(source.path))
            if cursor and cursor.broken_lines:
                counts[source] = cursor.broken_lines
        return counts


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

        def relay_progress() -> None:
            assert worker.stdin and worker.stdout
            with suppress(BrokenPipeError), worker.stdin:
                worker.stdin.write(json.dumps({s.path: s.host_id for s in sources}).encode())
            for line in filter(bytes.isdigit, map(bytes.strip, worker.stdout)):
                progress(int(line))

        listener = threading.Thread(target=relay_progress)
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
