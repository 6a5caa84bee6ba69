"""Find the files that have changed since the daemon last had them ingested."""

import time

from harnez.ingest.cursors import stamp_of
from harnez.ingest.sources import followed_transcripts, journal_files, registered_transcripts

# Listing a host's whole history may take this share of a core, so a large one is listed seldom.
_HISTORY_SHARE = 0.001


class Follower:
    def __init__(self) -> None:
        self.waiting: dict[str, str | None] = {}
        """Each file that has changed, with its host."""
        self._stamps: dict[str, str] = {}
        self._next_history_scan = 0.0

    def scan(self) -> None:
        """Add the files that have changed to `waiting`."""
        known = self._stamps
        if time.monotonic() < self._next_history_scan:
            transcripts = registered_transcripts()
        else:
            began = time.process_time()
            transcripts, self._stamps = followed_transcripts(), {}
            cost = time.process_time() - began
            self._next_history_scan = time.monotonic() + cost / _HISTORY_SHARE
        for source in (*journal_files(), *transcripts):
            stamp = stamp_of(source.found)
            if known.get(source.path) != stamp:
                self.waiting[source.path] = source.host_id
            self._stamps[source.path] = stamp
