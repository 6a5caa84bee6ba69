"""Read what the person said in a session. The store never holds that, so transcripts are read."""

import json
import os
import re
from collections.abc import Iterator
from dataclasses import dataclass
from glob import iglob
from typing import Any

from harnez.hosts import HOSTS, adapter

_LONGEST_LINE = 16 << 20
_INTERRUPTION = "[Request interrupted by user"
_REFUSAL = "The user doesn't want to proceed with this tool use."
_REASON_GIVEN = re.compile(r"the user said:\s*", re.IGNORECASE)
# Hosts put their own notices in the person's role, each in a tag.
_HOSTS_OWN = re.compile(r"\s*<[a-z]+[-_][a-z_-]+[ >]")


@dataclass(frozen=True)
class Prompt:
    text: str
    """Not redacted."""
    at: str
    interrupts: bool
    """Whether the person stopped the agent to say it."""


def find_transcript(session_id: str) -> str | None:
    for host in map(adapter, HOSTS):
        for folder, pattern in host.history():
            for name in iglob(pattern, root_dir=folder, recursive=True):
                path = os.path.join(folder, name)
                if session_id[:8] in name and belongs_to(session_id, path):
                    return path
    return None


def belongs_to(session_id: str, path: str) -> bool:
    stem, folder = os.path.splitext(path)[0], os.path.dirname(path)
    if stem.endswith((f"/{session_id}", f"-{session_id}")) or folder.endswith(f"/{session_id}"):
        return True
    # Gemini's file names hold only the start of the id. Its first line has all of it.
    header = next(_records(path, b""), {})
    return "projectHash" in header and header.get("sessionId") == session_id


def read_prompts(path: str) -> Iterator[Prompt]:
    interrupts = False
    for record in _records(path, b"user"):
        for text in _said(record):
            if text.startswith((_INTERRUPTION, _REFUSAL)):
                interrupts, text = True, "".join(_REASON_GIVEN.split(text, maxsplit=1)[1:])
            if text.strip() and not _HOSTS_OWN.match(text):
                yield Prompt(text.strip(), str(record.get("timestamp", "")), interrupts)
                interrupts = False


def _records(path: str, holding: bytes) -> Iterator[dict[str, Any]]:
    if not os.path.isfile(path):
        return
    with open(path, "rb") as file:
        # The pieces of a longer line are no JSON, and so are passed over.
        while line := file.readline(_LONGEST_LINE):
            try:
                record = json.loads(line) if holding in line.lower() else None
            except (ValueError, RecursionError):
                continue
            if isinstance(record, dict):
                yield record


def _said(record: dict[str, Any]) -> list[str]:
    match record:
        case {"isSidechain": True} | {"isMeta": True} | {"isCompactSummary": True}:
            return []
        case (
            {"type": "user", "message": {"content": content}}  # Claude Code
            | {"attachment": {"type": "queued_command", "prompt": content}}  # The same, mid-turn
            | {"payload": {"item": {"type": "UserMessage", "content": content}}}  # Codex
            | {"payload": {"type": "user_message", "message": content}}  # Older Codex
            | {"type": "user", "content": content}  # Gemini
            | {"type": "user.message", "data": {"content": content}}  # Copilot
        ):
            return list(_texts(content))
    return []


def _texts(content: object) -> Iterator[str]:
    for block in content if isinstance(content, list) else [content]:
        match block:
            case {"type": "tool_result", "is_error": True, "content": str(text)}:
                if text.startswith(_REFUSAL):
                    yield text
            case str(text) | {"text": str(text)}:
                yield text
