"""Read calls straight from a part of a transcript, for those who cannot wait for the store."""

import os
from collections.abc import Iterable

from harnez.hosts.base import Host, Json
from harnez.hosts.reading import SHAPE_ERRORS, first_line, last_lines, parsed_lines

_HEAD_BYTES = 4 << 20
_MAX_BESIDE = 3
_LINES_PER_RECORD = 4
_MAX_FIRST_RECORDS = 200


def latest_calls(
    host: Host, path: str, max_lines: int, session_id: str | None = None
) -> list[Json]:
    """Each call is its observations merged, and is not redacted."""
    if host.history.has_one_history:
        return _of_session(host, path, session_id, max_lines // _LINES_PER_RECORD, first=False)
    return _merged(host, path, (first_line(path), *last_lines(path, "{", max_lines)))


def first_calls(host: Host, path: str, session_id: str | None = None) -> list[Json]:
    if host.history.has_one_history:
        return _of_session(host, path, session_id, _MAX_FIRST_RECORDS, first=True)
    return _merged(host, path, _first_lines(path))


def with_subagents(host: Host, path: str) -> list[str]:
    """Return a session's transcript, and those of the subagents that worked last."""
    return [path, *sorted(host.history.transcripts_beside(path), key=_changed_at)[-_MAX_BESIDE:]]


def _changed_at(path: str) -> float:
    try:
        return os.stat(path).st_mtime
    except OSError:
        return 0


def _of_session(
    host: Host, path: str, session_id: str | None, limit: int, *, first: bool
) -> list[Json]:
    try:
        return _merged(
            host, path, host.history.session_records(path, session_id, limit, first=first)
        )
    except (OSError, ValueError):
        return []


def _first_lines(path: str) -> Iterable[Json]:
    try:
        with open(path, "rb") as file:
            return parsed_lines(file.read(_HEAD_BYTES).split(b"\n"))
    except OSError:
        return []


def _merged(host: Host, path: str, lines: Iterable[Json]) -> list[Json]:
    state = host.history.first_state(path)
    calls: dict[object, Json] = {}
    for line in lines:
        try:
            for seen in host.history.read(line, state):
                known = calls.setdefault(seen.get("host_call_id"), {})
                known.update((name, value) for name, value in seen.items() if value is not None)
        except SHAPE_ERRORS:
            continue
    return list(calls.values())
