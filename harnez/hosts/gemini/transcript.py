"""Read Gemini CLI's transcripts. A message is written again whenever one of its calls moves on.

tmp/<project>/.project_root
tmp/<project>/chats/session-<time>-<start of the session id>.jsonl
tmp/<project>/chats/<session id>/<subagent id>.jsonl

Earlier versions wrote .json in place of .jsonl, a document that is rewritten whole.
"""

import glob
import os
from codecs import BOM_UTF8
from collections.abc import Iterable, Iterator
from hashlib import sha256
from pathlib import PurePosixPath

from harnez.calls.event import Observation
from harnez.core.errors import HarnezError
from harnez.core.files import read_text
from harnez.hosts.base import Json
from harnez.hosts.gemini import HOST, results
from harnez.hosts.history import History, Prompt
from harnez.hosts.observations import count, exited, request_at, token_counts
from harnez.hosts.reading import (
    absolute_path,
    as_list,
    as_object,
    first_bytes,
    first_line,
    microseconds,
    read_document,
    remember,
    text_of,
    texts_in,
)
from harnez.shell.markers import may_hold_markers

_ENDED = ("success", "error", "cancelled")
_MAX_PATH_CHARS = 1000
_PATH_ARGUMENTS = ("file_path", "absolute_path", "dir_path", "directory", "path")


class GeminiHistory(History):
    version = 3
    rewritten_suffixes = (".json",)

    def folders(self) -> Iterable[tuple[str, str]]:
        return [(os.path.join(top, "tmp"), "*/chats/**/*") for top in HOST.state_folders()]

    def is_rewritten(self, path: str) -> bool:
        # A tool that archives sessions may name them all .jsonl, so the first line decides.
        if header := first_line(path):
            return "messages" in header
        opening = first_bytes(path, 20).removeprefix(BOM_UTF8).partition(b"\n")[0]
        return path.lower().endswith(".json") or opening.strip() == b"{"

    def records(self, path: str, since: int) -> Iterator[tuple[int, Json]]:
        """Yield what the lines of a later version would hold: a header, then each message."""
        # Any message may have changed, or been taken back, so all are read.
        header = read_document(path)
        messages = list(map(as_object, as_list(header.pop("messages", None))))
        header["projectRoot"] = _project_root(header.get("projectHash"), messages)
        yield from enumerate([header, *messages], start=1)

    def transcripts_beside(self, path: str) -> list[str]:
        """Return the subagents' files, and the first file of a resumed session, which goes on."""
        folder, name = map(glob.escape, os.path.split(path))
        start = os.path.splitext(name)[0].rpartition("-")[2]
        patterns = (os.path.join(folder, each) for each in (f"*-{start}.*", f"{start}-*/**/*"))
        found = (other for pattern in patterns for other in glob.iglob(pattern, recursive=True))
        return [other for other in found if other != path and other.endswith((".jsonl", ".json"))]

    def first_state(self, path: str) -> Json:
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

    def read(self, line: Json, state: Json) -> Iterator[Observation]:
        if "sessionId" in line:
            _read_header(line, state)
        if line.get("type") == "gemini":
            for call in line.get("toolCalls") or ():
                yield from (_with_context(seen, state) for seen in _observations(line, call, state))

    def request_or_compaction(self, line: Json, state: Json) -> Observation | None:
        if line.get("type") != "gemini" or line.get("toolCalls"):
            return None
        request, at = line.get("id") or line["timestamp"], microseconds(line["timestamp"])
        return _with_context(request_at(request, at), state)

    def prompts(self, line: Json) -> Iterable[Prompt]:
        return map(Prompt, texts_in(line.get("content"))) if line.get("type") == "user" else ()

    def is_transcript_of(self, session_id: str, path: str) -> bool:
        if session_id[:8] not in path:  # Only the header has the whole id.
            return False
        try:
            header = read_document(path) if self.is_rewritten(path) else first_line(path)
        except (OSError, ValueError):
            return False
        return header.get("sessionId") == session_id


HISTORY = GeminiHistory(HOST)


def _with_context(seen: Observation, state: Json) -> Observation:
    seen["session_id"], seen["subagent_id"] = state["session"], state["subagent"]
    seen["cwd"] = seen.get("cwd") or state.get("cwd")
    return seen


def _project_root(project_hash: object, messages: list[Json]) -> str | None:
    """Find the project's folder in the calls' paths. The earliest versions keep only its hash."""
    for message in messages:
        for call in as_list(message.get("toolCalls")):
            for path in _paths_in(as_object(call)):
                for folder in map(str, (path, *path.parents)):
                    if sha256(folder.encode()).hexdigest() == project_hash:
                        return folder
    return None


def _paths_in(call: Json) -> Iterator[PurePosixPath]:
    texts = [as_object(call.get("args")).get(name) for name in _PATH_ARGUMENTS]
    if call.get("name") in ("write_file", "replace"):  # Their results name the whole path.
        match call.get("result"):
            case [{"functionResponse": {"response": {"output": str(output)}}}, *_]:
                texts.append(output.partition("\n")[0].partition(": ")[2])
    for text in texts:
        if isinstance(text, str) and text.startswith("/"):
            yield PurePosixPath(text[:_MAX_PATH_CHARS])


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
        **results.TOOLS.call(name, given, state.get("cwd")),
    }
    if name == results.SHELL:
        chosen = given.get("dir_path") or given.get("directory")
        seen["cwd"] = absolute_path(state.get("cwd"), chosen)
        _keep_first_command(seen, state)
    if call.get("status") not in _ENDED:
        yield seen
        return
    text, is_error = _response(call)
    seen["output_chars"] = len(text)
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
    """Drop the command from a call's later copies, if the hook has taken its markers out."""
    command, call = seen.get("command") or "", seen["host_call_id"]
    first_length = state.get("marked", {}).get(call)
    if first_length is None and may_hold_markers(command):
        remember(state, "marked", call, len(command))
    elif len(command) < (first_length or 0):
        del seen["tool"], seen["command"]


def _time_in_id(call_id: str) -> int | None:
    """Return the time in an id of the form <tool>-<milliseconds>-<random>.

    Early versions write a message once its calls have ended, and add later calls to it.
    """
    match call_id.rsplit("-", 2):
        case [_, digits, _] if len(digits) == 13 and digits.isdecimal():
            return int(digits) * 1000
    return None


def _tokens(tokens: Json) -> Observation:
    return token_counts(
        all_input=count(tokens, "input", "tool"),
        cache_read=count(tokens, "cached"),
        output=count(tokens, "output", "thoughts"),
    )


def _response(call: Json) -> tuple[str, bool]:
    parts = [part.get("functionResponse") for part in call.get("result") or ()]
    response = next((part.get("response") or {} for part in parts if part), {})
    is_error = call["status"] == "error" or "error" in response
    return text_of(response.get("error") or response.get("output")), is_error
