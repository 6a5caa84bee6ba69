"""Where OpenCode keeps its transcripts, and how they are read."""

import glob
import os
from collections.abc import Iterable, Iterator

from harnez.calls.event import Observation
from harnez.hosts.base import Json
from harnez.hosts.history import History, Prompt
from harnez.hosts.opencode import HOST, OpenCode, calls, exports
from harnez.hosts.reading import as_object, text_of

_LINES_PER_RECORD = 4
_MAX_FIRST_RECORDS = 200


class OpenCodeHistory(History):
    version = 2
    rewritten_suffixes = (".db", ".json")
    has_one_history = True
    host: OpenCode

    def folders(self) -> Iterable[tuple[str, str]]:
        folder, name = os.path.split(self.host.database())
        own = self.host.id
        # A build from another channel has the channel in the name.
        return [(folder, f"{own}*.db" if name == f"{own}.db" else glob.escape(name))]

    def is_rewritten(self, path: str) -> bool:
        return path.lower().endswith(".db") or exports.is_export(path)

    def records(self, path: str, since: int) -> Iterator[tuple[int, Json]]:
        from harnez.hosts.opencode.database import changed_records

        if exports.is_export(path):
            return enumerate(exports.records_in(path), start=1)
        return changed_records(path, since)

    def latest_calls(self, path: str, max_lines: int, session_id: str | None = None) -> list[Json]:
        from harnez.hosts.opencode.database import session_records

        limit = max_lines // _LINES_PER_RECORD
        return self.calls_in(path, session_records(path, session_id, limit, first=False))

    def first_calls(self, path: str, session_id: str | None = None) -> list[Json]:
        from harnez.hosts.opencode.database import session_records

        return self.calls_in(
            path, session_records(path, session_id, _MAX_FIRST_RECORDS, first=True)
        )

    def conversation(self, path: str, session_id: str) -> list[Json]:
        from harnez.hosts.opencode.database import conversation

        return conversation(path, session_id)

    def prompts(self, line: Json) -> Iterable[Prompt]:
        error = as_object(as_object(line.get("info")).get("error"))
        if error.get("name") == "MessageAbortedError" or error.get("type") == "aborted":
            return [Prompt("", interrupts=True)]
        # It adds text of its own to a prompt, such as the files that are named there.
        typed = (part for part in line.get("parts", ()) if not part.get("synthetic"))
        return [Prompt(text_of(part.get("text"))) for part in typed if part.get("type") == "text"]

    def is_transcript_of(self, session_id: str, path: str) -> bool:
        from harnez.hosts.opencode.database import has_session

        try:
            return has_session(path, session_id)
        except (OSError, ValueError):
            return False

    def read(self, line: Json, state: Json) -> Iterable[Observation]:
        return calls.read(line)

    def request_or_compaction(self, line: Json, state: Json) -> Observation | None:
        return calls.request_or_compaction(line)


HISTORY = OpenCodeHistory(HOST)
