"""Read what the person said in a session. The store never holds that, so transcripts are read."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

from harnez.hosts import HOSTS, adapter
from harnez.hosts.base import Host
from harnez.ingest.cursors import Cursor
from harnez.ingest.formats import open_reader
from harnez.ingest.sources import history_of, sources_at

# Hosts put their own notices in the person's role, each in a tag.
_HOST_NOTICE = re.compile(r"\s*<[a-z]+[-_][a-z_-]+[ >]")


@dataclass(frozen=True)
class Prompt:
    text: str
    """Not redacted."""
    at: str
    interrupts: bool
    """Whether the person stopped the agent to say it."""
    previous_at: str = ""
    """When the prompt before it was given."""


@dataclass(frozen=True)
class Transcript:
    host: Host
    path: str
    session_id: str
    """The host's own. One file may hold all its sessions."""


class Transcripts:
    """The hosts' transcripts in their usual place, listed once for any number of sessions."""

    def __init__(self, changed_since: datetime | None = None) -> None:
        self._since = changed_since.replace(tzinfo=UTC).timestamp() if changed_since else 0
        self._paths: dict[str, list[str]] = {}

    def find(self, session_id: str) -> Transcript | None:
        for host in map(adapter, HOSTS):
            if host.id not in self._paths:
                sources = history_of(host.id)
                since = (
                    0 if host.history.has_one_history else self._since
                )  # Changes wait in its log.
                self._paths[host.id] = [s.path for s in sources if s.found.st_mtime >= since]
            for path in self._paths[host.id]:
                if host.history.is_transcript_of(session_id, path):
                    return Transcript(host, path, session_id)
        return None


def read_prompts(transcript: Transcript) -> Iterator[Prompt]:
    interrupts, previous_at = False, ""
    for line in _lines(transcript):
        for message in transcript.host.history.prompts(line):
            interrupts |= message.interrupts
            if message.text.strip() and not _HOST_NOTICE.match(message.text):
                at = str(line.get("timestamp", ""))
                yield Prompt(message.text.strip(), at, interrupts, previous_at)
                interrupts, previous_at = False, at


def _lines(transcript: Transcript) -> Iterator[dict[str, Any]]:
    host, path = transcript.host, transcript.path
    if host.history.has_one_history:
        yield from host.history.conversation(path, transcript.session_id)
        return
    source = next(sources_at([path], host.id), None)
    if source is None:
        raise FileNotFoundError(path)
    with open_reader(source, Cursor("")) as reader:
        yield from reader
