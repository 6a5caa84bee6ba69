"""Find the person's corrections in transcripts, each with the failure that it answers.

A correction is told by its English wording, or by an interruption.
"""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cache
from typing import Any, NamedTuple

from harnez.calls.context import MAX_SUMMARY_CHARS, ProjectContext
from harnez.hosts import adapters
from harnez.hosts.base import Host
from harnez.ingest.cursors import Cursor
from harnez.ingest.readers import open_reader
from harnez.ingest.sources import history_of, sources_at
from harnez.lessons.cases import Proposal, key_of
from harnez.lessons.failures import shortened
from harnez.store.sql import Connection, Row, put_rows, select, shipped_sql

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

_PROMPTS = {
    "number": "INTEGER",
    "session_id": "VARCHAR",
    "said_at": "TIMESTAMP",
    "turn_began_at": "TIMESTAMP",
}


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


class Correction(NamedTuple):
    prompt: Prompt
    proposal: Proposal


def find_corrections(
    context: ProjectContext, sessions: dict[str, list[str]], since: datetime | None
) -> tuple[list[Correction], list[str]]:
    """Return the corrections of some sessions, and the sessions that have no transcript here.

    `sessions` has the ids that the hosts give each. This is slow, so close the database first.
    """
    changed_since = since.replace(tzinfo=UTC).timestamp() if since else 0

    @cache
    def paths_of(host: Host) -> list[str]:
        # The changes to a database wait in its log, so its own time says nothing.
        start = 0 if host.history.has_one_history else changed_since
        return [source.path for source in history_of(host.id) if source.found.st_mtime >= start]

    def transcript_of(host_id: str) -> Transcript | None:
        files = (Transcript(host, path, host_id) for host in adapters() for path in paths_of(host))
        return next((f for f in files if f.host.history.is_transcript_of(host_id, f.path)), None)

    found, missing = [], []
    for session_id, host_ids in sessions.items():
        transcripts = list(filter(None, map(transcript_of, host_ids)))
        try:
            for transcript in transcripts:
                for prompt in corrections(read_prompts(transcript)):
                    if not (since and (said_at := _utc(prompt.at)) and said_at < since):
                        found.append(Correction(prompt, _proposal(context, session_id, prompt)))
        except (OSError, ValueError):  # The second is a damaged database.
            transcripts = []
        if not transcripts:
            missing.append(session_id)
    return found, missing


def _proposal(context: ProjectContext, session_id: str, prompt: Prompt) -> Proposal:
    text = context.redact(prompt.text.encode(errors="replace").decode(), MAX_SUMMARY_CHARS)
    how = "stopped the agent to say" if prompt.interrupts else "said"
    evidence = [f"The person {how} this in session {session_id} at {prompt.at}."]
    return Proposal(key_of(text), "correction", text, session_id, evidence)


def read_prompts(transcript: Transcript) -> Iterator[Prompt]:
    """Yield what the person typed, without the host's own notices."""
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
    """Yield the prompts of one session that correct the agent."""
    for number, prompt in enumerate(prompts):
        text = _own_words(prompt.text)
        # The first prompt sets the task, and its "don't" corrects nothing yet.
        worded = _LASTING.search(text) or (number and _CORRECTING.search(text))
        if worded or (prompt.interrupts and len(text.split()) > 2):
            yield prompt


def is_worded_as_correction(prompt: Prompt) -> bool:
    text = _own_words(prompt.text)
    return bool(_LASTING.search(text) or _CORRECTING.search(text))


def _own_words(prompt: str) -> str:
    text = prompt[:_MAX_READ_CHARS].lower().replace("\u2019", "'")
    return _HARMLESS.sub("", _CODE.sub("", text)).strip()


def _utc(timestamp: str) -> datetime | None:
    try:
        moment = datetime.fromisoformat(timestamp)
        return moment.astimezone(UTC).replace(tzinfo=None) if moment.tzinfo else moment
    except (ValueError, OverflowError):
        return None


def tie_to_failures(db: Connection, found: list[Correction], project: str | None) -> None:
    """Give each proposal the signature of the failure that it answers, if there is one."""
    if not found:
        return
    prompts = [
        {
            "number": number,
            "session_id": proposal.session_id,
            "said_at": _utc(prompt.at),
            "turn_began_at": _utc(prompt.previous_at),
        }
        for number, (prompt, proposal) in enumerate(found)
    ]
    put_rows(db, "prompts", _PROMPTS, prompts)
    for call in select(db, shipped_sql("lessons/calls_before"), {"project": project}):
        proposal = found[call["number"]].proposal
        if not proposal.signature and _answers(proposal.text, call):
            proposal.signature = call["signature"]
            proposal.evidence += [
                f"It followed a failure with signature {call['signature']}: "
                f"{call['signature_text']}",
                f"That was call {call['id']}: {shortened(call['command'])}",
            ]


def _answers(text: str, call: Row) -> bool:
    """Tell whether a prompt is about a failed call.

    A failure that the agent has moved on from is seldom what the person speaks of.
    """
    if not call["command"]:
        return False  # A missed read or edit, which the agent mends unasked.
    names_it = call["program"] in re.findall(r"[\w-]{3,}", text)
    return names_it or not call["had_passed"]
