"""Read OpenCode's tool calls, which its database, its exports and its plugin give in like words.

A record is one message of the model's with its tool calls. Version 2 renamed tools and fields, but
keeps the old names in the sessions that it has copied, so each call is read by what it has.
"""

import signal
from collections.abc import Iterator

from harnez.calls.event import Observation
from harnez.calls.observation import MADE_UP_ID
from harnez.hosts.base import Json
from harnez.hosts.observations import (
    Tools,
    compaction_at,
    count,
    exited,
    request_at,
    token_counts,
    unique_call_id,
    unread_call,
)
from harnez.hosts.reading import (
    SHAPE_ERRORS,
    absolute_path,
    as_list,
    as_object,
    folder_within,
    text_of,
    texts_in,
    without_tips,
)

_SHELLS = ("bash", "shell")
_SCRIPT = "execute"
"""Version 2 calls MCP tools from a script, which this tool runs."""
_INVALID = "invalid"
"""Version 1 turns a call to an unknown tool into one to this, which succeeds."""
_TOOLS = Tools(_SHELLS, files=("read", "edit", "write"), path_arguments=("filePath", "path"))
_BEING_WRITTEN = ("pending", "streaming")
_DENIED = ("The user has specified a rule which", "The user rejected perm", "The user declined")
_CANCELLED = ("Tool execution aborted", "The user dismissed", "Cancelled", "Command cancelled")
_BEFORE_ARGUMENTS = (" Text: ", "\n\nArguments provided:", "\nInput excerpt (")
"""Arguments that do not parse are quoted after these, and may hold a file's content."""
_NOTES = "\n\n<shell_metadata>\n"
_PERSONS_OWN = "The following tool was executed by the user"


def record_of(
    message: Json, session_id: str, root_id: str, folder: object, began: int
) -> Json | None:
    """Return the record of a message, or None if it has neither a tool call nor tokens.

    Beside the host's own fields, `message` has `prompt`, a list of the parts that it answers, and
    may have `notices`, the messages that tell how background commands ended.
    """
    parts = map(as_object, as_list(message.get("content")))
    calls = [part for part in parts if "tool" in str(part.get("type"))]
    if not calls and not _tokens(message):
        return None
    is_persons = any(as_object(part).get("text") == _PERSONS_OWN for part in message["prompt"])
    return {
        "info": message,
        "calls": [] if is_persons else calls,
        "session": root_id,
        "subagent": None if root_id == session_id else session_id,
        "directory": folder,
        "began": began,
    }


def background_shell(part: object) -> str | None:
    """Return the id of the shell that a call has left running in the background."""
    match part:
        case {"state": {"metadata": {"status": "running", "shellID": str(shell_id)}}}:
            return shell_id
    return None


def ended_shell(message: Json) -> str | None:
    """Return the id of the background shell whose end a message reports."""
    match message:
        case {"metadata": {"source": "shell", "shellID": str(shell_id)}}:
            return shell_id
    return None


def read(record: Json) -> Iterator[Observation]:
    if "calls" not in record:
        return
    info = record["info"]
    model, asked = as_object(info.get("model")), as_object(info.get("time")).get("created")
    shared = _place(record)
    request: Observation = {
        "model": info.get("modelID") or model.get("id"),
        "provider": info.get("providerID") or model.get("providerID"),
        "request": str(asked or info["id"]),
        **_tokens(info),
    }
    for number, part in enumerate(record["calls"]):
        # A tool that archives sessions may put one word, such as REDACTED, in place of every id.
        if (given := str(part.get("callID") or part.get("id"))).isalpha() and given.isupper():
            part = {**part, "callID": f"{MADE_UP_ID}{asked} {number}"}
        try:
            found = [request | seen for seen in _read_part(part, record, shared["cwd"])]
        except SHAPE_ERRORS:
            call_id = unique_call_id(str(part.get("callID") or part.get("id") or ""), info["id"])
            found = [unread_call(part["type"], call_id, (asked or 0) * 1000)]
        yield from (shared | seen for seen in found)


def request_or_compaction(record: Json) -> Observation | None:
    info = record["info"]
    if record.get("calls") != [] or not _tokens(info):
        return None
    asked = info["time"]["created"]
    is_summary = info.get("summary") is True
    seen = compaction_at(asked * 1000) if is_summary else request_at(asked, asked * 1000)
    return seen | _place(record)


def _place(record: Json) -> Observation:
    folder = as_object(record["info"].get("path")).get("cwd") or record["directory"]
    return {
        "session_id": record["session"],
        "subagent_id": record["subagent"],
        "cwd": absolute_path(None, folder),
    }


def _read_part(part: Json, record: Json, cwd: str | None) -> Iterator[Observation]:
    """Yield the call of one part of a message, or the calls that its script made."""
    state, message = part["state"], record["info"]
    if state["status"] in _BEING_WRITTEN:
        return
    call_id, name = part.get("callID") or part["id"], part.get("tool") or part["name"]
    times = state.get("time") or part["time"]
    start = int(times.get("start") or times.get("ran") or times["created"])
    end = int(times.get("end") or times.get("completed") or start)

    def observed(own_id: str, call: Observation, ending: Observation | None) -> Observation:
        seen: Observation = {
            "host_call_id": unique_call_id(own_id, message["id"]),
            "started_at": start * 1000,
            "inherited": start < record["began"],
            **call,
        }
        if ending is not None:
            seen["origin"] = f"{own_id} {start}"
            seen.update({"ended_at": end * 1000, **ending} if ending else {})
        return seen

    call = of_request(name, as_object(state.get("input")), cwd)
    if state["status"] == "running":
        if name != _SCRIPT:  # Its own calls may take its place.
            yield observed(call_id, call, None)
        return
    if state["status"] not in ("completed", "error"):
        raise ValueError("unknown status")
    error = state.get("error")
    given = state.get("output") or state.get("content") or as_object(error).get("message") or error
    length = call["output_chars"] = len(text_of(given))
    if shell_id := background_shell(part):
        yield observed(call_id, call, _background_end(shell_id, message))
        return
    metadata = as_object(state.get("metadata"))
    # After the output come notes, such as the exit status and harnez's tips.
    text = text_of(state.get("output")) or next(texts_in(state.get("content")), "")
    has_failed = state["status"] == "error" or (name == _SCRIPT and metadata.get("error"))
    ending = of_result(name, text, state.get("error", text) if has_failed else None, metadata)
    inner = as_list(metadata.get("toolCalls")) if name == _SCRIPT else []
    for index, each in enumerate(inner):
        own: Observation = {"status": "ok" if each["status"] == "completed" else "cancelled"}
        if each["status"] == "error":  # A script that caught the error has not kept its text.
            own = {"status": "failed", "error": ending.get("error")}
        own["output_chars"] = length // len(inner)
        yield observed(f"{call_id}.{index}", of_request(each["tool"], {}, cwd), own)
    if not inner or (has_failed and all(each["status"] != "error" for each in inner)):
        yield observed(call_id, call, ending)


def _background_end(shell_id: str, message: Json) -> Observation:
    """Return how a background command ended, or nothing while it runs."""
    for notice in message.get("notices", ()):
        if ended_shell(notice) == shell_id:
            metadata = notice["metadata"]
            text = notice["text"].partition(f'{notice.get("description", "")}">\n')[2]
            output, _, note = text.removesuffix("\n</shell>").rpartition("\n\n")
            error = None if metadata["state"] == "completed" else note
            output = text if metadata.get("exit") == 0 else output
            ending = of_result("shell", output, error, metadata)
            return {**ending, "ended_at": notice["time"]["created"] * 1000}
    return {}


def _tokens(message: Json) -> Observation:
    usage = as_object(message.get("tokens"))
    cache = as_object(usage.get("cache"))
    return token_counts(
        all_input=count(usage, "input") + count(cache, "read", "write"),
        cache_read=count(cache, "read"),
        cache_write=count(cache, "write"),
        output=count(usage, "output", "reasoning"),
        cost_usd=message.get("cost"),
    )


def of_request(name: str, given: Json, cwd: str | None) -> Observation:
    if name == _INVALID and isinstance(given.get("tool"), str):
        name = given["tool"]
    name = name.replace(".", "_")  # A script calls `db.get` what is otherwise `db_get`.
    folder = folder_within(cwd, given.get("workdir")) if name in _SHELLS else cwd
    return {**_TOOLS.call(name, given, cwd), "cwd": folder, "waited": name == "question"}


def of_result(name: str, text: str, error: object, metadata: Json) -> Observation:
    """Return how a call ended. `error` is text, or in version 2 has a `type` and a `message`.

    A command that ran is not an error to OpenCode, whatever its exit status.
    """
    kind = None
    if isinstance(error, dict):
        kind, error = error.get("type"), error.get("message") or ""
    if isinstance(error, str) or name == _INVALID:
        text = without_tips(text_of(error) or text)
        if text.startswith(_DENIED) or kind == "permission.rejected":
            return {"status": "denied"}
        if text.startswith(_CANCELLED) or kind in ("aborted", "tool.interrupted"):
            return {"status": "cancelled"}
        for sign in _BEFORE_ARGUMENTS:
            text = text.partition(sign)[0]
        return {"status": "failed", "error": text}
    if name not in _SHELLS:
        return {"status": "ok"}
    text = without_tips(text)
    code, notes = metadata.get("exit"), text.rpartition(_NOTES)[2]
    if str(metadata.get("signal")) in signal.Signals.__members__:
        code = 128 + signal.Signals[metadata["signal"]]
    if isinstance(code, int) and not metadata.get("timeout"):
        return exited(code, "" if text == "(no output)" else text)
    if metadata.get("timeout") or "exceeding timeout" in notes:
        return {"status": "timeout", "error": text}
    return {"status": "cancelled"} if "aborted" in notes else {"status": "failed", "error": text}
