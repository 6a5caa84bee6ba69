"""Small steps that the readers of several hosts' payloads and transcripts share."""

import datetime
import json
import os
import re
from collections.abc import Iterable, Iterator
from typing import Any, Literal

from harnez.calls.event import Observation
from harnez.core.durations import now
from harnez.hosts.base import Json
from harnez.runner.limits import TIMEOUT_SIGN

SHAPE_ERRORS = (ValueError, KeyError, TypeError, AttributeError, IndexError, OverflowError)
"""What reading a line of an unexpected shape may raise."""
_TAIL_BYTES = 4 << 20
_MAX_HEADER_BYTES = 1 << 20
_MAX_REMEMBERED = 200
# An escaped backslash or a whole surrogate pair, which stay; or else half a pair.
_SURROGATES = r"\\(?:(\\|u[dD][89abAB]\w\w\\u[dD][c-fC-F]\w\w)|u[dD][89a-fA-F]\w\w)"


def parse_leniently(data: bytes) -> object:
    """Parse JSON despite a byte-order mark or broken Unicode. Return None if it is not JSON."""
    text = data.decode("utf-8-sig", errors="replace")
    try:
        return json.loads(re.sub(_SURROGATES, lambda found: found[0] if found[1] else "?", text))
    except (ValueError, RecursionError):
        return None


def exited(code: int, output: str) -> Observation:
    """Return the end of a shell call of which the host gives only the status and the output."""
    if not isinstance(code, int) or abs(code) >= 1 << 31:
        raise ValueError("no exit status")
    if code == 0:
        return {"status": "ok", "exit_code": 0, "output": output}
    timed_out = code == 124 and TIMEOUT_SIGN in output
    return {"status": "timeout" if timed_out else "failed", "exit_code": code, "error": output}


def ended_now(duration_ms: object) -> Observation:
    """Return the times of a call that a hook reports as over."""
    at = now()
    if not isinstance(duration_ms, int | float):
        return {"ended_at": at}
    took = round(duration_ms)
    return {"started_at": at - 1000 * took, "ended_at": at, "duration_ms": took}


def unread_call(kind: object, call_id: object, at: int) -> Observation:
    """Return the observation of a call that an adapter met and cannot read, to have it reported.

    `kind` is the transcript's name for such a record. Add a `session_id` and a `cwd`, as to any
    other. A call counts once, and only while no source has given it a row.
    """
    return {"unread": str(kind), "host_call_id": str(call_id or f"unread {at}"), "seen_at": at}


def request_at(request: object, at: int) -> Observation:
    """Return the observation of a model request, under the name that its calls would have."""
    return {"host_call_id": f"request {request}", "request": str(request), "seen_at": at}


def compaction_at(at: int) -> Observation:
    return {"host_call_id": f"compaction {at}", "is_compaction": True, "seen_at": at}


def time_field(seen: Observation) -> Literal["started_at", "ended_at", "seen_at"]:
    """Return which time of an observation that of its line is."""
    return "started_at" if "tool" in seen else "ended_at" if "status" in seen else "seen_at"


def without_tips(text: str) -> str:
    """Take off the tips that a host has put at the end of a result."""
    while (last := text.rpartition("\n"))[2].startswith("harnez tip: "):
        text = last[0].rstrip("\n")
    return text


def number_after(label: str, text: str) -> int | None:
    """Return the number that follows the first `label` in `text`."""
    rest = text.partition(label)[2][:10]
    digits = rest[: len(rest) - len(rest.lstrip("0123456789"))]
    return int(digits) if 0 < len(digits) < 10 else None


def text_of(content: object) -> str:
    if isinstance(content, list):
        return "\n".join(b.get("text", "") for b in content if isinstance(b, dict))
    return content if isinstance(content, str) else ""


def as_object(arguments: object) -> Json:
    """Return a call's arguments, which may come as JSON text and are whatever the model wrote."""
    if isinstance(arguments, str):
        try:
            arguments = json.loads(arguments)
        except (ValueError, RecursionError):
            return {}
    return arguments if isinstance(arguments, dict) else {}


def as_list(value: object) -> list[Any]:
    return value if isinstance(value, list) else []


def folder_within(cwd: str | None, chosen: object) -> str | None:
    """Return where a call runs that may have chosen a folder of its own."""
    if not isinstance(chosen, str) or "\0" in chosen or not (cwd or os.path.isabs(chosen)):
        return cwd
    return os.path.normpath(os.path.join(cwd or "", chosen))


def remember(state: Json, table: str, key: object, value: object) -> None:
    """Keep a value for a later line. Calls that never end must not make the state grow."""
    entries = state.setdefault(table, {})
    entries[str(key)] = value
    if len(entries) > _MAX_REMEMBERED:
        del entries[next(iter(entries))]


def last_lines(path: str | None, holding: str, limit: int) -> Iterator[Json]:
    """Yield the last lines of a transcript that hold some text, parsed, the oldest first."""
    try:
        with open(path or "", "rb") as file:
            file.seek(max(0, os.fstat(file.fileno()).st_size - _TAIL_BYTES))
            lines = file.read(_TAIL_BYTES).split(b"\n")
    except OSError:
        return
    wanted = holding.encode(errors="replace")
    yield from parsed_lines([line for line in lines if wanted in line][-limit:])


def parsed_lines(lines: Iterable[bytes]) -> Iterator[Json]:
    """Yield those of `lines` that are JSON objects, parsed."""
    return (parsed for line in lines if isinstance(parsed := parse_leniently(line), dict))


def microseconds(timestamp: str) -> int:
    """Read an ISO 8601 time; one without a zone is UTC."""
    moment = datetime.datetime.fromisoformat(timestamp)
    return round(
        (moment if moment.tzinfo else moment.replace(tzinfo=datetime.UTC)).timestamp() * 1e6
    )


def first_line(path: str) -> Json:
    """Return a transcript's header, in which most hosts name the session."""
    try:
        with open(path, "rb") as file:
            return as_object(parse_leniently(file.readline(_MAX_HEADER_BYTES)))
    except OSError:
        return {}


def texts_in(content: object) -> Iterator[str]:
    """Yield the text of each block of a message."""
    for block in content if isinstance(content, list) else [content]:
        match block:
            case str(text) | {"text": str(text)}:
                yield text


def unique_call_id(call_id: str, message: object) -> str:
    """Some providers count from `call_0` in every message. Such an id needs its message's too."""
    stem = call_id.rstrip("0123456789")
    is_count = 0 < len(call_id) - len(stem) < 5 and not stem[-1:].isalnum()
    return f"{call_id} {message}" if is_count and message else call_id
