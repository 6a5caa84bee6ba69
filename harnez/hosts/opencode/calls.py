"""Read OpenCode's tool calls, which its database and its plugin give in the same words."""

from collections.abc import Iterator

from harnez.calls.event import Observation
from harnez.calls.observation import SHELL_TOOL
from harnez.hosts.base import Json
from harnez.hosts.folders import file_path
from harnez.hosts.reading import (
    as_object,
    exited,
    folder_within,
    text_of,
    unique_call_id,
    without_tips,
)
from harnez.hosts.usage import count, token_counts

_SHELL = "bash"
_INVALID = "invalid"
"""It turns a call to an unknown tool into one to this, which succeeds."""
_FILE_TOOLS = ("read", "edit", "write")
_DENIED = ("The user has specified a rule which", "The user rejected permission")
_CANCELLED = ("Tool execution aborted", "The user dismissed", "Cancelled")
_NOTES = "\n\n<shell_metadata>\n"
_PERSONS_OWN = "The following tool was executed by the user"


def read(record: Json) -> Iterator[Observation]:
    if "calls" not in record or record["prompt"].get("text") == _PERSONS_OWN:
        return
    info = record["info"]
    cwd = as_object(info.get("path")).get("cwd") or record["directory"]
    for part in record["calls"]:
        state = as_object(part.get("state"))
        times = as_object(state.get("time"))
        if not isinstance(start := times.get("start"), int):
            continue  # The model is still writing it.
        seen: Observation = {
            "host_call_id": unique_call_id(part["callID"], record["id"]),
            "session_id": record["session"],
            "subagent_id": record["subagent"],
            "model": info.get("modelID"),
            "started_at": start * 1000,
            "inherited": start < record["began"],
            "request": f"{as_object(info.get('time')).get('created', record['id'])}",
            **_tokens(as_object(info.get("tokens"))),
            **of_request(part["tool"], as_object(state.get("input")), cwd),
        }
        if state.get("status") in ("completed", "error"):
            text = text_of(state.get("error") or state.get("output"))
            code = as_object(state.get("metadata")).get("exit")
            seen.update(of_result(part["tool"], text, state["status"] == "error", code))
            seen["ended_at"] = (times.get("end") or start) * 1000
            seen["origin"] = f"{part['callID']} {start}"
        yield seen


def _tokens(usage: Json) -> Observation:
    cache = as_object(usage.get("cache"))
    return token_counts(
        all_input=count(usage, "input") + count(cache, "read", "write"),
        cache_read=count(cache, "read"),
        cache_write=count(cache, "write"),
        output=count(usage, "output", "reasoning"),
    )


def of_request(name: str, given: Json, cwd: str | None) -> Observation:
    if name == _SHELL:
        command = given["command"] if isinstance(given.get("command"), str) else None
        cwd = folder_within(cwd, given.get("workdir"))
        return {"tool": SHELL_TOOL, "command": command, "cwd": cwd}
    if name == _INVALID and isinstance(given.get("tool"), str):
        name = SHELL_TOOL if given["tool"] == _SHELL else given["tool"]
    path = given.get("filePath") if name in _FILE_TOOLS else None
    return {"tool": name, "file": file_path(cwd, path), "cwd": cwd, "waited": name == "question"}


def of_result(name: str, text: str, is_error: bool, code: object) -> Observation:
    """A command that ran is no error to OpenCode, whatever its exit status."""
    text = without_tips(text)
    if is_error and text.startswith(_DENIED):
        return {"status": "denied"}
    if is_error and text.startswith(_CANCELLED):
        return {"status": "cancelled"}
    if is_error or name == _INVALID:
        # Arguments that do not parse are quoted after this, and may hold a file's content.
        return {"status": "failed", "error": text.partition(" Text: ")[0]}
    if name != _SHELL:
        return {"status": "ok"}
    if isinstance(code, int):
        return exited(code, "" if text == "(no output)" else text)
    notes = text.rpartition(_NOTES)[2]
    if "exceeding timeout" in notes:
        return {"status": "timeout", "error": text}
    return {"status": "cancelled"} if "aborted" in notes else {"status": "failed", "error": text}
