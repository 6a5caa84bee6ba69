"""Read the calls of a folder of transcripts, with the output that the store does not keep."""

from __future__ import annotations

import json
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from harnez.core.hashing import short_hash
from harnez.hosts import adapters
from harnez.hosts.base import Host


@dataclass
class Call:
    id: str
    """A hash of the host's id for the call."""
    host: str
    session: str
    tool: str
    command: str | None
    cwd: str | None
    began: int
    ended: int
    status: str | None
    exit_code: int | None
    output: str
    """Its error, if it failed."""


def calls_in(folder: Path) -> list[Call]:
    """Return each call once, by session and in order of time."""
    found: dict[str, Call] = {}
    for path in sorted(folder.rglob("*.jsonl")):
        lines = list(_lines(path))
        calls = next(filter(None, (_read(host, path, lines) for host in adapters())), [])
        for call in calls:
            found.setdefault(call.id, call)
    return sorted(found.values(), key=lambda call: (call.session, call.began, call.id))


def _lines(path: Path) -> Iterator[dict]:
    with path.open("rb") as file:
        for line in file:
            with suppress(ValueError):
                yield json.loads(line)


def _read(host: Host, path: Path, lines: list[dict]) -> list[Call]:
    return [
        Call(
            id=short_hash(seen["host_call_id"]),
            host=host.id,
            session=seen["session_id"],
            tool=seen["tool"],
            command=seen.get("command"),
            cwd=seen.get("cwd"),
            began=seen["started_at"],
            ended=seen.get("ended_at", seen["started_at"]),
            status=seen.get("status"),
            exit_code=seen.get("exit_code"),
            output=seen.get("error") or seen.get("output") or "",
        )
        for seen in host.history.calls_in(str(path), lines)
        if seen.get("host_call_id") and "tool" in seen and "started_at" in seen
    ]
