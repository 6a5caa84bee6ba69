"""Read a person's prompts from transcripts, and tell corrections by their English wording."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

from harnez.hosts import HOSTS, adapter
from harnez.hosts.base import Host
from harnez.ingest.cursors import Cursor
from harnez.ingest.readers import open_reader
from harnez.ingest.sources import history_of, sources_at

# Hosts put their own notices in the person's role, each in a tag.
_HOST_NOTICE = re.compile(r"\s*<[a-z]+[-_][a-z_-]+[ >]")


# What follows this much is pasted material: a log, a file, a specification.
_MAX_READ_CHARS = 600
_CODE = re.compile(r"```.*?(?:```|\Z)|^>.*?$", re.DOTALL | re.MULTILINE)
_START = r"(?:^|[.!?:;,]\s+|\n|\b(?:but|and|so|please)\s+)"
_HARMLESS = re.compile(
    r"\b(?:no (?:problem|worries|rush|thanks|need|idea)|never ?mind|don'?t worry|not sure)\b"
)
_LASTING = re.compile(r"\b(?:from now on|i (?:already )?told you|how many times)\b")
_CORRECTING = re.compile(
    "|".join(
        (
            r"^(?:no+|nope|nah)\s*(?:[,.!:;-]|\u2014|no\b|not\b|use\b|that|the\b|you\b|i\b)",
            r"^(?:wrong|incorrect|wait[,.!]|actually\b|not (?:that|like|there|in|with)\b)",
            rf"{_START}(?:don'?t|do not|never|always|stop|undo|revert)\s+\w",
            r"\b(?:that|this|it)(?:'?s| is| was) not (?:what|how|right|correct|the)\b",
            r"\b(?:that|this|it)(?:'?s| is| was) (?:wrong|incorrect)\b",
            r"\bwrong (?:file|branch|folder|directory|command|one|place|tool|version)\b",
            r"\byou(?:'ve| have| just)? (?:forgot|missed|broke|ignored|skipped|deleted)\b",
            r"\byou (?:keep|didn'?t|did not)\b",
            r"\byou(?: should(?:n'?t| not| have|'ve)| must not|'re not supposed| were supposed)\b",
            r"\bwhy (?:did|are|would|do) you\b",
            r"\bi (?:said|asked (?:you|for)|meant|didn'?t (?:ask|say|want))\b",
            r"\bwe (?:don'?t|do not|never|always|only) (?!have\b|need\b)\w[^.!?\n]*+(?!\?)",
            r"\b(?:use|run)\b[^.?!\n]{1,60}(?:\binstead\b|\brather than\b|, not\b)",
            r"\b(?:next time|in (?:the )?future|going forward|remember to)\b",
        )
    )
)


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


def corrections(prompts: Iterable[Prompt]) -> Iterator[Prompt]:
    for number, prompt in enumerate(prompts):
        text = _own_words(prompt.text)
        # The first prompt sets the task, and its "don't" corrects nothing yet.
        worded = _LASTING.search(text) or (number and _CORRECTING.search(text))
        if worded or (prompt.interrupts and len(text.split()) > 2):
            yield prompt


def is_worded_as_one(prompt: Prompt) -> bool:
    text = _own_words(prompt.text)
    return bool(_LASTING.search(text) or _CORRECTING.search(text))


def _own_words(prompt: str) -> str:
    text = prompt[:_MAX_READ_CHARS].lower().replace("\u2019", "'")
    return _HARMLESS.sub("", _CODE.sub("", text)).strip()
