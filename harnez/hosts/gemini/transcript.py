"""Read Gemini CLI's transcripts. A message is written again whenever one of its calls moves on.

tmp/<project>/.project_root
tmp/<project>/chats/session-<time>-<start of the session id>.jsonl
tmp/<project>/chats/<session id>/<subagent id>.jsonl
"""

from __future__ import annotations

import os

from harnez.core.errors import HarnezError
from harnez.core.files import read_text
from harnez.hosts.gemini import results
from harnez.hosts.reading import as_object, exited, folder_within, microseconds, remember, text_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from harnez.hosts.base import Json
    from harnez.journal.event import Observation

_ENDED = ("success", "error", "cancelled")


def first_state(path: str) -> Json:
    folder = os.path.dirname(os.path.abspath(path))
    state: Json = {"folder": os.path.basename(folder)}
    for top in (os.path.dirname(folder), os.path.dirname(os.path.dirname(folder))):
        try:
            return {**state, "cwd": read_text(os.path.join(top, ".project_root")).strip()}
        except (OSError, HarnezError):
            continue
    return state


def files_beside(path: str) -> list[str]:
    """A resumed session goes on in its first file, whichever one SessionStart has named."""
    folder, name = os.path.split(path)
    start = name.removesuffix(".jsonl").rpartition("-")[2]
    found = []
    try:
        for other in os.listdir(folder):
            if other.endswith(f"-{start}.jsonl"):
                found.append(os.path.join(folder, other))
            elif other.startswith(f"{start}-"):
                below = os.walk(os.path.join(folder, other))
                found += [os.path.join(top, n) for top, _, names in below for n in names]
    except OSError:
        pass
    return [other for other in found if other != path and other.endswith(".jsonl")]


def read(line: Json, state: Json) -> Iterator[Observation]:
    if "sessionId" in line and "session" not in state:
        own, is_subagent = line["sessionId"], line.get("kind") == "subagent"
        state["session"] = state.get("folder", own) if is_subagent else own
        state["subagent"], state["born"] = own if is_subagent else None, line.get("startTime")
    if line.get("type") != "gemini":
        return
    for call in line.get("toolCalls") or ():
        for seen in _observations(line, call, state):
            seen["session_id"], seen["subagent_id"] = state["session"], state["subagent"]
            seen["cwd"] = seen.get("cwd") or state.get("cwd")
            yield seen


def _observations(message: Json, call: Json, state: Json) -> Iterator[Observation]:
    name, given = call["name"], as_object(call.get("args"))
    seen: Observation = {
        "host_call_id": call["id"],
        "origin": f"{call['id']} {message['timestamp']}",
        "inherited": message["timestamp"] < (state["born"] or ""),
        "started_at": microseconds(message["timestamp"]),
        "model": message.get("model"),
        **results.of_request(name, given),
    }
    if name == results.SHELL:
        seen["cwd"] = folder_within(state.get("cwd"), given.get("dir_path"))
    if call.get("status") not in _ENDED:
        yield seen
        return
    text, is_error = _response(call)
    ending = results.of_result(name, given, text, call.get("resultDisplay"), is_error)
    if call["status"] == "cancelled" and ending.get("status") not in ("denied", "timeout"):
        ending = {"status": "cancelled"}
    if ending:
        seen["ended_at"] = microseconds(call.get("timestamp") or message["timestamp"])
    elif pid := results.background_pid(text):
        remember(state, "running", pid, [call["id"], seen["started_at"]])
    yield {**seen, **ending}
    if name == "list_background_processes":
        for pid, code in results.background_ends(text):
            if running := state.get("running", {}).pop(str(pid), None):
                # The list does not say when it ended, so it gets no duration.
                yield {"host_call_id": running[0], "started_at": running[1], **exited(code, "")}


def _response(call: Json) -> tuple[str, bool]:
    parts = [part.get("functionResponse") for part in call.get("result") or ()]
    response = next((part.get("response") or {} for part in parts if part), {})
    is_error = call["status"] == "error" or "error" in response
    return text_of(response.get("error") or response.get("output")), is_error
