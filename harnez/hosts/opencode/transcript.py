"""Read OpenCode's history: its database, or the export of one session."""

import glob
import os
import re
from collections.abc import Iterable, Iterator

from harnez.calls.event import Observation
from harnez.hosts.base import Json
from harnez.hosts.history import History, Prompt
from harnez.hosts.opencode import HOST, OpenCode, calls, database
from harnez.hosts.reading import as_list, as_object, first_bytes, read_document, text_of

_LINES_PER_RECORD = 4
_MAX_FIRST_RECORDS = 200
_EXPORT_OPENING = re.compile(rb'(?:\xef\xbb\xbf)?\s*\{\s*"info"\s*:\s*\{')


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
        return path.lower().endswith(".db") or _is_export(path)

    def records(self, path: str, since: int) -> Iterator[tuple[int, Json]]:
        if _is_export(path):
            return enumerate(_records_in_export(path), start=1)
        return database.changed_records(path, since)

    def latest_calls(self, path: str, max_lines: int, session_id: str | None = None) -> list[Json]:
        limit = max_lines // _LINES_PER_RECORD
        return self.calls_in(path, database.session_records(path, session_id, limit, first=False))

    def first_calls(self, path: str, session_id: str | None = None) -> list[Json]:
        records = database.session_records(path, session_id, _MAX_FIRST_RECORDS, first=True)
        return self.calls_in(path, records)

    def conversation(self, path: str, session_id: str) -> list[Json]:
        return database.conversation(path, session_id)

    def prompts(self, line: Json) -> Iterable[Prompt]:
        error = as_object(as_object(line.get("info")).get("error"))
        if error.get("name") == "MessageAbortedError" or error.get("type") == "aborted":
            return [Prompt("", interrupts=True)]
        # It adds text of its own to a prompt, such as the files that are named there.
        typed = (part for part in line.get("parts", ()) if not part.get("synthetic"))
        return [Prompt(text_of(part.get("text"))) for part in typed if part.get("type") == "text"]

    def is_transcript_of(self, session_id: str, path: str) -> bool:
        return database.has_session(path, session_id)

    def read(self, line: Json, state: Json) -> Iterable[Observation]:
        return calls.read(line)

    def request_or_compaction(self, line: Json, state: Json) -> Observation | None:
        return calls.request_or_compaction(line)


HISTORY = OpenCodeHistory(HOST)


def _is_export(path: str) -> bool:
    """Tell an export by how it begins, since people choose its name."""
    return bool(_EXPORT_OPENING.match(first_bytes(path, 100)))


def _records_in_export(path: str) -> Iterator[Json]:
    """Read what `opencode export` writes, or `opencode session export` in version 2."""
    match read_document(path):
        case {"info": {"id": str(own)} as session, "messages": list(given)}:
            messages = [_flattened(as_object(message)) for message in given]
        case _:
            raise ValueError("not an export")
    folder = session.get("directory") or as_object(session.get("location")).get("directory")
    began = as_object(session.get("time")).get("created") or 0
    notices = list(filter(calls.ended_shell, messages))
    before: Json = {}
    for message in messages:
        prompt = as_list(before.get("content"))[:1] or [before]
        whole = {**message, "prompt": prompt, "notices": notices}
        if record := calls.record_of(whole, own, session.get("parentID") or own, folder, began):
            yield record
        before = message


def _flattened(message: Json) -> Json:
    """Put a message of version 1, which has `info` beside `parts`, in the form of version 2."""
    if "parts" not in message:
        return message
    return {**as_object(message.get("info")), "content": message["parts"]}
