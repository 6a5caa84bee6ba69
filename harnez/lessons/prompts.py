"""Read what the person said in a session. The store never holds that, so transcripts are read."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from harnez.hosts import HOSTS, adapter
from harnez.hosts.base import Host
from harnez.store.cursors import Cursor
from harnez.store.ingest.formats import open_reader
from harnez.store.ingest.sources import history_of, sources_at

# Hosts put their own notices in the person's role, each in a tag.
_HOST_NOTICE = re.compile(r"\s*<[a-z]+[-_][a-z_-]+[ >]")


@dataclass(frozen=True)
class Prompt:
    text: str
    """Not redacted."""
    at: str
    interrupts: bool
    """Whether the person stopped the agent to say it."""


def find_transcript(session_id: str) -> tuple[Host, str] | None:
    for host in map(adapter, HOSTS):
        for source in history_of(host.id):
            if host.is_transcript_of(session_id, source.path):
                return host, source.path
    return None


def read_prompts(host: Host, path: str) -> Iterator[Prompt]:
    interrupts = False
    source = next(sources_at([path], host.id), None)
    if source is None:
        raise FileNotFoundError(path)
    with open_reader(source, Cursor("")) as reader:
        for line in reader:
            for message in host.prompts(line):
                interrupts |= message.interrupts
                if message.text.strip() and not _HOST_NOTICE.match(message.text):
                    yield Prompt(message.text.strip(), str(line.get("timestamp", "")), interrupts)
                    interrupts = False
