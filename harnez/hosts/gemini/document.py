"""Read a session that an earlier Gemini CLI kept as one JSON document, rewritten at each change."""

import os
from codecs import BOM_UTF8
from collections.abc import Iterator
from hashlib import sha256
from pathlib import PurePosixPath
from typing import Any

from harnez.hosts.history import parse_leniently
from harnez.hosts.reading import as_list, as_object, first_line

MAX_DOCUMENT_BYTES = 256 << 20
MAX_PATH_CHARS = 1000
_PATH_ARGUMENTS = ("file_path", "absolute_path", "dir_path", "directory", "path")


def is_document(path: str) -> bool:
    """A tool that archives sessions may name them all .jsonl, so the first line decides."""
    if header := first_line(path):
        return "messages" in header
    if path.lower().endswith(".json"):
        return True
    try:
        with open(path, "rb") as file:
            return file.readline(20).removeprefix(BOM_UTF8).strip() == b"{"
    except OSError:
        return False


def records_in(path: str) -> Iterator[dict[str, Any]]:
    """Yield what the lines of a later version would hold: a header, then each message."""
    with open(path, "rb") as file:
        if os.fstat(file.fileno()).st_size > MAX_DOCUMENT_BYTES:
            raise ValueError("too large")
        document = _parse(file.read())
    if not isinstance(document, dict):
        raise ValueError("no JSON object")
    messages = list(map(as_object, as_list(document.pop("messages", None))))
    yield {**document, "projectRoot": _project_root(document.get("projectHash"), messages)}
    yield from messages


def _parse(data: bytes) -> object:
    import msgspec

    try:
        return msgspec.json.decode(data)
    except (ValueError, RecursionError):
        return parse_leniently(data)


def _project_root(project_hash: object, messages: list[dict[str, Any]]) -> str | None:
    """The earliest versions keep only a hash of the folder. Look for it in the calls' paths."""
    for message in messages:
        for call in as_list(message.get("toolCalls")):
            for path in _paths_in(as_object(call)):
                for folder in map(str, (path, *path.parents)):
                    if sha256(folder.encode()).hexdigest() == project_hash:
                        return folder
    return None


def _paths_in(call: dict[str, Any]) -> Iterator[PurePosixPath]:
    texts = [as_object(call.get("args")).get(name) for name in _PATH_ARGUMENTS]
    if call.get("name") in ("write_file", "replace"):  # Their results name the whole path.
        match call.get("result"):
            case [{"functionResponse": {"response": {"output": str(output)}}}, *_]:
                texts.append(output.partition("\n")[0].partition(": ")[2])
    for text in texts:
        if isinstance(text, str) and text.startswith("/"):
            yield PurePosixPath(text[:MAX_PATH_CHARS])
