"""Read Claude Code's transcripts."""

from __future__ import annotations

import os
import time

from harnez.hosts.claude_code import results
from harnez.hosts.reading import as_list, microseconds, text_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from harnez.hosts.base import Json
    from harnez.journal.event import Observation

_NOTIFICATION = "<task-notification>"
_TAIL_BYTES = 1 << 20
_FLUSH_SECONDS = 0.3


def read(line: Json, state: Json) -> Iterator[Observation]:
    kind, timestamp = line.get("type"), line.get("timestamp")
    if not timestamp:
        return
    # A fork opens with lines of its own, which are newer than the history that it copies.
    born = state.setdefault("born", timestamp)
    if kind in ("assistant", "user"):
        content = line["message"].get("content")
    elif kind == "attachment":
        content = line["attachment"].get("prompt")
    elif kind == "queue-operation":
        content = line.get("content")
    else:
        return
    for seen in _observations(line, content):
        key = "started_at" if kind == "assistant" else "ended_at"
        if kind == "assistant" or "status" in seen:
            seen[key] = microseconds(timestamp)  # type: ignore[literal-required]
            seen["session_id"], seen["cwd"] = line["sessionId"], line.get("cwd")
            seen["subagent_id"], seen["inherited"] = line.get("agentId"), timestamp < born
            yield seen


def _observations(line: Json, content: object) -> Iterator[Observation]:
    if isinstance(content, str) and content.startswith(_NOTIFICATION):
        yield from filter(None, [results.background_end(content)])
    for block in as_list(content):
        if block.get("type") == "tool_use":
            yield _use(line, block)
        elif block.get("type") == "tool_result":
            yield {"host_call_id": block["tool_use_id"], **_result(line, block)}


def _use(line: Json, block: Json) -> Observation:
    given = block.get("input")
    command = given.get("command") if block["name"] == "Bash" and isinstance(given, dict) else None
    return {
        "host_call_id": block["id"],
        "origin": f"{block['id']} {line['timestamp']}",
        "tool": block["name"],
        "command": command if isinstance(command, str) else None,
        "model": line["message"].get("model"),
        "branch": line.get("gitBranch"),
    }


def _result(line: Json, block: Json) -> Observation:
    if results.was_stopped(line):
        return {"status": "cancelled"}
    if block.get("is_error"):
        seen = results.failure(text_of(block.get("content")))
        is_denied = results.is_refused(line) and seen["status"] != "cancelled"
        return {"status": "denied"} if is_denied else seen
    if "toolUseResult" in line:
        return results.success(line["toolUseResult"])
    # A subagent's lines may lack the structured result.
    text = text_of(block.get("content"))
    if results.is_in_background(text):
        return {}
    return {"status": "ok", "output": text}


def same_turn(path: str, call_id: str) -> list[str] | None:
    """Return the other calls to the same tool in the model's message that made this one."""
    deadline = time.monotonic() + _FLUSH_SECONDS
    while os.path.exists(path):
        uses = _recent_uses(path)
        if call_id in uses:
            return [other for other in uses if other != call_id and uses[other] == uses[call_id]]
        if time.monotonic() > deadline:
            break
        time.sleep(0.02)  # The client writes its transcript about ten times a second.
    return None


def _recent_uses(path: str) -> dict[str, tuple[str, str]]:
    import json

    with open(path, "rb") as file:
        file.seek(max(0, os.fstat(file.fileno()).st_size - _TAIL_BYTES))
        lines = [line for line in file.read(_TAIL_BYTES).split(b"\n") if b'"tool_use"' in line]
    uses = {}
    for line in lines[-100:]:
        try:
            message = json.loads(line)["message"]
            blocks = [block for block in message["content"] if block["type"] == "tool_use"]
            uses.update({block["id"]: (message["id"], block["name"]) for block in blocks})
        except (ValueError, KeyError, TypeError):
            continue
    return uses
