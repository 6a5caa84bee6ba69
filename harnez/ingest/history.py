"""Import the transcripts that are on disk already."""

from harnez.core.errors import Instruction
from harnez.core.progress import Progress
from harnez.hosts import adapter
from harnez.ingest.cursors import Cursor, key_of
from harnez.ingest.discovery import first_call_at
from harnez.ingest.files import ingest
from harnez.ingest.sources import Source, backlog, sources_at
from harnez.ingest.tombstones import load_tombstones
from harnez.ingest.upgrade import upgraded
from harnez.reports.unread import unread_calls
from harnez.store.database import snapshot, writing
from harnez.store.sql import Connection, scalar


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
