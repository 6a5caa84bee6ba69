"""Read Gemini CLI's transcripts. A message is written again whenever one of its calls moves on.

tmp/<project>/.project_root
tmp/<project>/chats/session-<time>-<start of the session id>.jsonl
tmp/<project>/chats/<session id>/<subagent id>.jsonl

Earlier versions wrote .json in place of .jsonl, which `document.py` turns into the same records.
"""

from __future__ import annotations

import os

from harnez.core.errors import HarnezError
from harnez.core.files import read_text
from harnez.hosts.folders import absolute_path
from harnez.hosts.gemini import results
from harnez.hosts.reading import as_object, exited, microseconds, remember, text_of
from harnez.hosts.usage import count, token_counts
from harnez.shell.markers import may_hold_markers

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from harnez.hosts.base import Json
    from harnez.journal.event import Observation

_ENDED = ("success", "error", "cancelled")


def first_state(path: str) -> Json:
    folder = os.path.dirname(os.path.abspath(path))
    name = os.path.basename(folder)
    state: Json = {} if name == "chats" else {"parent": name}
    for top in (os.path.dirname(folder), os.path.dirname(os.path.dirname(folder))):
        try:
            root = read_text(os.path.join(top, ".project_root")).strip()
            return {**state, "cwd": absolute_path(None, root)}
        except (OSError, HarnezError):
            continue
    return state


def files_beside(path: str) -> list[str]:
    """A resumed session goes on in its first file, whichever one SessionStart has named."""
    folder, name = os.path.split(path)
    start = os.path.splitext(name)[0].rpartition("-")[2]
    found = []
    try:
        for other in os.listdir(folder):
            if os.path.splitext(other)[0].endswith(f"-{start}"):
                found.append(os.path.join(folder, other))
            elif other.startswith(f"{start}-"):
                below = os.walk(os.path.join(folder, other))
                found += [os.path.join(top, n) for top, _, names in below for n in names]
    except OSError:
        pass
    return [other for other in found if other != path and other.endswith((".jsonl", ".json"))]


def read(line: Json, state: Json) -> Iterator[Observation]:
    if "sessionId" in line:
        _read_header(line, state)
    if line.get("type") != "gemini":
        return
    for call in line.get("toolCalls") or ():
        for seen in _observations(line, call, state):
            seen["session_id"], seen["subagent_id"] = state["session"], state["subagent"]
            seen["cwd"] = seen.get("cwd") or state.get("cwd")
            yield seen


def _read_header(header: Json, state: Json) -> None:
    state["cwd"] = state.get("cwd") or absolute_path(None, header.get("projectRoot"))
    if "session" in state:
        return
    own, parent = header["sessionId"], state.pop("parent", None)
    state["session"], state["subagent"] = own, None
    if header.get("kind") == "subagent":
        state["session"], state["subagent"] = parent or own, own
    state["began"] = header.get("startTime")


def _observations(message: Json, call: Json, state: Json) -> Iterator[Observation]:
    name, given = call["name"], as_object(call.get("args"))
    seen: Observation = {
        "host_call_id": call["id"],
        "origin": f"{call['id']} {message['timestamp']}",
        "inherited": message["timestamp"] < (state["began"] or ""),
        "started_at": _time_in_id(call["id"]) or microseconds(message["timestamp"]),
        "model": message.get("model"),
        "request": str(message.get("id") or message["timestamp"]),
        **_tokens(as_object(message.get("tokens"))),
        **results.of_request(name, given, state.get("cwd")),
    }
    if name == results.SHELL:
        chosen = given.get("dir_path") or given.get("directory")
        seen["cwd"] = absolute_path(state.get("cwd"), chosen)
        _keep_first_command(seen, state)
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
        remember(state, "running", pid, {"call": call["id"], "at": seen["started_at"]})
    yield {**seen, **ending}
    if name == "list_background_processes":
        for pid, code in results.background_ends(text):
            if running := state.get("running", {}).pop(str(pid), None):
                # The list does not say when it ended, so it gets no duration.
                ending = exited(code, "")
                yield {"host_call_id": running["call"], "started_at": running["at"], **ending}


def _keep_first_command(seen: Observation, state: Json) -> None:
    """The `shell` route takes markers out, so only a call's first copy has the agent's command."""
    command, call = seen.get("command") or "", seen["host_call_id"]
    first_length = state.get("marked", {}).get(call)
    if first_length is None and may_hold_markers(command):
        remember(state, "marked", call, len(command))
    elif len(command) < (first_length or 0):
        del seen["tool"], seen["command"]


def _time_in_id(call_id: str) -> int | None:
    """Early versions write a message once its calls have ended, and add later calls to it.

    Their ids tell when a call was made: <tool>-<milliseconds>-<random>.
    """
    match call_id.rsplit("-", 2):
        case [_, digits, _] if len(digits) == 13 and digits.isdecimal():
            return int(digits) * 1000
    return None


def _tokens(tokens: Json) -> Observation:
    return token_counts(
        all_input=count(tokens, "input", "tool"),
        cache_read=count(tokens, "cached"),
        cache_write=0,
        output=count(tokens, "output", "thoughts"),
    )


def _response(call: Json) -> tuple[str, bool]:
    parts = [part.get("functionResponse") for part in call.get("result") or ()]
    response = next((part.get("response") or {} for part in parts if part), {})
    is_error = call["status"] == "error" or "error" in response
    return text_of(response.get("error") or response.get("output")), is_error
