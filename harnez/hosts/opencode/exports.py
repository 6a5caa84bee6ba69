"""Read what `opencode export` writes, or `opencode session export` in version 2: one session."""

import os
import re
from collections.abc import Iterator

from harnez.hosts.base import Json
from harnez.hosts.opencode.calls import ended_shell, record_of
from harnez.hosts.reading import as_list, as_object, parse_leniently

_MAX_BYTES = 256 << 20
_OPENING = re.compile(rb'(?:\xef\xbb\xbf)?\s*\{\s*"info"\s*:\s*\{')


def is_export(path: str) -> bool:
    """Tell an export by how it begins, since people choose its name."""
    try:
        with open(path, "rb") as file:
            return bool(_OPENING.match(file.read(100)))
    except OSError:
        return False


def records_in(path: str) -> Iterator[Json]:
    """Yield the messages that have tool calls, as the database's reader does."""
    with open(path, "rb") as file:
        if os.fstat(file.fileno()).st_size > _MAX_BYTES:
            raise ValueError("too large")
        match parse_leniently(file.read()):
            case {"info": {"id": str(own)} as session, "messages": list(given)}:
                messages = [_flattened(as_object(message)) for message in given]
            case _:
                raise ValueError("not an export")
    folder = session.get("directory") or as_object(session.get("location")).get("directory")
    began = as_object(session.get("time")).get("created") or 0
    notices = list(filter(ended_shell, messages))
    before: Json = {}
    for message in messages:
        prompt = as_list(before.get("content"))[:1] or [before]
        whole = {**message, "prompt": prompt, "notices": notices}
        if record := record_of(whole, own, session.get("parentID") or own, folder, began):
            yield record
        before = message


def _flattened(message: Json) -> Json:
    """Put a message of version 1, which has `info` beside `parts`, in the form of version 2."""
    if "parts" not in message:
        return message
    return {**as_object(message.get("info")), "content": message["parts"]}
