"""Read values out of a host's files and payloads, where anything may have an unexpected shape."""

import datetime
import json
import os
import re
import time
from collections.abc import Callable, Iterable, Iterator
from typing import Any, TypeVar

from harnez.core.project import windows_path
from harnez.hosts.base import Json

SHAPE_ERRORS = (ValueError, KeyError, TypeError, AttributeError, IndexError, OverflowError)
"""What reading a line of an unexpected shape may raise."""
_END_BYTES = 4 << 20
"""How much of a transcript's start or end a hook reads."""
_MAX_HEADER_BYTES = 1 << 20
_MAX_DOCUMENT_BYTES = 256 << 20
_MAX_REMEMBERED = 200
_POLL_SECONDS = 0.02
# An escaped backslash or a whole surrogate pair, which stay; or else half a pair.
_SURROGATES = r"\\(?:(\\|u[dD][89abAB]\w\w\\u[dD][c-fC-F]\w\w)|u[dD][89a-fA-F]\w\w)"

_Found = TypeVar("_Found")


def parse_leniently(data: bytes) -> object:
    """Parse JSON despite a byte-order mark or broken Unicode. Return None if it is not JSON."""
    text = data.decode("utf-8-sig", errors="replace")
    try:
        return json.loads(re.sub(_SURROGATES, lambda found: found[0] if found[1] else "?", text))
    except (ValueError, RecursionError):
        return None


def read_document(path: str) -> Json:
    """Parse a transcript that is one JSON object. Raises ValueError if it is not, or is huge."""
    with open(path, "rb") as file:
        if os.fstat(file.fileno()).st_size > _MAX_DOCUMENT_BYTES:
            raise ValueError("too large")
        document = parse_leniently(file.read())
    if not isinstance(document, dict):
        raise ValueError("not a JSON object")
    return document


def first_bytes(path: str, size: int) -> bytes:
    """Return the start of a file, or nothing if it cannot be read."""
    try:
        with open(path, "rb") as file:
            return file.read(size)
    except OSError:
        return b""


def first_line(path: str) -> Json:
    """Return a transcript's header, in which most hosts name the session."""
    try:
        with open(path, "rb") as file:
            return as_object(parse_leniently(file.readline(_MAX_HEADER_BYTES)))
    except OSError:
        return {}


def first_lines(path: str) -> Iterator[Json]:
    """Yield the first lines of a transcript, parsed."""
    return _parsed(first_bytes(path, _END_BYTES).split(b"\n"))


def last_lines(path: str | None, holding: str, limit: int) -> Iterator[Json]:
    """Yield the last lines of a transcript that hold some text, parsed, the oldest first."""
    try:
        with open(path or "", "rb") as file:
            file.seek(max(0, os.fstat(file.fileno()).st_size - _END_BYTES))
            lines = file.read(_END_BYTES).split(b"\n")
    except OSError:
        return
    wanted = holding.encode(errors="replace")
    yield from _parsed([line for line in lines if wanted in line][-limit:])


def _parsed(lines: Iterable[bytes]) -> Iterator[Json]:
    return (parsed for line in lines if isinstance(parsed := parse_leniently(line), dict))


def wait_for(find: Callable[[], _Found | None], seconds: float) -> _Found | None:
    """Call `find` until it finds something or the time is up. Hosts write their lines late."""
    deadline = time.monotonic() + seconds
    while not (found := find()) and time.monotonic() < deadline:
        time.sleep(_POLL_SECONDS)
    return found


def remember(state: Json, table: str, key: object, value: object) -> None:
    """Keep a value for a later line. Calls that never end must not make the state grow."""
    entries = state.setdefault(table, {})
    entries[str(key)] = value
    if len(entries) > _MAX_REMEMBERED:
        del entries[next(iter(entries))]


def as_object(value: object) -> Json:
    """Return a JSON object, which may come as text, or an empty one for anything else."""
    if isinstance(value, str):
        try:
            value = json.loads(value)
        except (ValueError, RecursionError):
            return {}
    return value if isinstance(value, dict) else {}


def as_list(value: object) -> list[Any]:
    return value if isinstance(value, list) else []


def text_of(content: object) -> str:
    """Return the whole text of a message, which is a string or a list of blocks."""
    if isinstance(content, list):
        return "\n".join(b.get("text", "") for b in content if isinstance(b, dict))
    return content if isinstance(content, str) else ""


def texts_in(content: object) -> Iterator[str]:
    """Yield the text of each block of a message."""
    for block in content if isinstance(content, list) else [content]:
        match block:
            case str(text) | {"text": str(text)}:
                yield text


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


def microseconds(timestamp: str) -> int:
    """Read an ISO 8601 time; one without a zone is UTC."""
    moment = datetime.datetime.fromisoformat(timestamp)
    return round(
        (moment if moment.tzinfo else moment.replace(tzinfo=datetime.UTC)).timestamp() * 1e6
    )


def absolute_path(cwd: str | None, given: object) -> str | None:
    """Make a path absolute, whichever system wrote it. Return None if that cannot be done."""
    if not isinstance(given, str) or not given or "\0" in given:
        return None
    if given.startswith("file://"):
        given = given.removeprefix("file://")
        if "%" in given:
            from urllib.parse import unquote  # It is too slow to load in every hook.

            given = unquote(given)
    # Here C:\src would be a name in the working folder. /C:/src is its form in a file URL.
    cwd = windows_path(cwd or "") or cwd or ""
    relative = given.replace("\\", "/") if cwd[2:4] == ":/" else given
    path = os.path.normpath(os.path.join(cwd, windows_path(given) or relative))
    return path if os.path.isabs(path) else None


def file_path(cwd: str | None, given: object) -> str | None:
    """Return the path of a call's file: absolute if that can be done, and otherwise as given."""
    return absolute_path(cwd, given) or (given if isinstance(given, str) and given else None)


def folder_within(cwd: str | None, chosen: object) -> str | None:
    """Return where a call runs that may have chosen a folder of its own."""
    return absolute_path(cwd, chosen) or cwd


def is_below(path: str | None, folder: str | None) -> bool:
    """Tell whether a path is in a folder by their names alone, since both may be gone."""
    if not path or not folder:
        return False
    return f"{path}/".startswith(f"{folder.rstrip('/')}/")
