"""Read Pi's transcripts, and the results in them, which its extension reports in the same words."""

import os
from collections.abc import Iterable, Iterator

from harnez.calls.event import Observation
from harnez.hosts.base import Json, folder_from
from harnez.hosts.history import History, Prompt
from harnez.hosts.observations import (
    Tools,
    compaction_at,
    count,
    exited,
    request_at,
    token_counts,
    unique_call_id,
)
from harnez.hosts.pi import HOST
from harnez.hosts.reading import (
    absolute_path,
    as_list,
    as_object,
    microseconds,
    number_after,
    text_of,
    texts_in,
    without_tips,
)

_SHELL = "bash"
TOOLS = Tools(shells=(_SHELL,), files=("read", "edit", "write"), path_arguments=("path",))
_EXITED = "Command exited with code "
_CANCELLED = ("Command aborted", "Operation aborted", "This operation was aborted")
_NOT_STARTED = ("Validation failed for tool ", "Tool ")
_ARGUMENTS = "\n\nReceived arguments:"
"""What follows may be a file's content."""


class PiHistory(History):
    version = 2
    folder_setting = ("sessionDir",)

    def folders(self) -> Iterable[tuple[str, str]]:
        usual = os.path.join(HOST.home(), "sessions")
        return [(folder_from("PI_CODING_AGENT_SESSION_DIR", usual), "**/*.jsonl")]

    def chosen_folders(self, chosen: str) -> Iterable[tuple[str, str]]:
        return [(chosen, "*.jsonl")]

    def read(self, line: Json, state: Json) -> Iterator[Observation]:
        if line.get("type") == "session":
            cwd = absolute_path(None, line["cwd"])
            state.update(session=line["id"], cwd=cwd, began=line["timestamp"])
        if line.get("type") != "message" or "session" not in state:
            return
        message, at = line["message"], microseconds(line["timestamp"])
        shared: Observation = {
            "session_id": state["session"],
            "cwd": state["cwd"],
            "inherited": line["timestamp"] < state["began"],
        }
        if message.get("role") == "assistant":
            state["asked"] = message.get("timestamp")
            for seen in _starts(line, message, state["cwd"]):
                yield {**shared, "started_at": at, **seen}
        elif message.get("role") == "toolResult":
            if "durationMs" in message:
                state["times_runs"] = True
            yield {**shared, "ended_at": at, **_end(message, state)}

    def request_or_compaction(self, line: Json, state: Json) -> Observation | None:
        if line.get("type") == "compaction":
            seen = compaction_at(microseconds(line["timestamp"]))
        elif as_object(line.get("message")).get("stopReason") in ("stop", "length"):
            request = f"{line.get('id')} {line['timestamp']}"
            seen = request_at(request, microseconds(line["timestamp"]))
        else:
            return None
        return {**seen, "session_id": state["session"], "cwd": state["cwd"]}

    def prompts(self, line: Json) -> Iterable[Prompt]:
        message = as_object(line.get("message"))
        if message.get("stopReason") == "aborted":
            return [Prompt("", interrupts=True)]
        said = message.get("content") if message.get("role") == "user" else None
        return map(Prompt, texts_in(said))

    def is_transcript_of(self, session_id: str, path: str) -> bool:
        return path.endswith(f"_{session_id}.jsonl")


HISTORY = PiHistory(HOST)


def _starts(line: Json, message: Json, cwd: str) -> Iterator[Observation]:
    if message.get("stopReason") in ("aborted", "error"):
        return  # The answer broke off, and none of its calls is run.
    usage = as_object(message.get("usage"))
    tokens = token_counts(
        all_input=count(usage, "input", "cacheRead", "cacheWrite"),
        cache_read=count(usage, "cacheRead"),
        cache_write=count(usage, "cacheWrite"),
        cache_write_1h=count(usage, "cacheWrite1h"),
        output=count(usage, "output"),
        cost_usd=as_object(usage.get("cost")).get("total"),
    )
    for block in as_list(message.get("content")):
        if block.get("type") == "toolCall":
            yield {
                "host_call_id": unique_call_id(block["id"], message.get("timestamp")),
                "origin": f"{block['id']} {line['timestamp']}",
                "model": message.get("model"),
                "provider": message.get("provider"),
                "request": f"{line.get('id')} {line['timestamp']}",
                **tokens,
                **TOOLS.call(block["name"], as_object(block.get("arguments")), cwd),
            }


def _end(message: Json, state: Json) -> Observation:
    times_runs = state.get("times_runs", False)
    text, is_error = text_of(message.get("content")), bool(message.get("isError"))
    seen: Observation = {
        "host_call_id": unique_call_id(message["toolCallId"], state.get("asked")),
        "output_chars": len(text),
        **of_result(message["toolName"], text, is_error),
    }
    if isinstance(duration := message.get("durationMs"), int | float):
        seen["duration_ms"] = round(duration)
    # An extension that blocks a call may give any reason. Only a call that ran has a duration.
    elif times_runs and seen["status"] == "failed" and not text.startswith(_NOT_STARTED):
        seen["status"], seen["error"] = "denied", None
    return seen


def of_result(name: str, text: str, is_error: bool) -> Observation:
    whole, text = text, without_tips(text)
    if not is_error:
        return exited(0, _output(text)) if name == _SHELL else {"status": "ok"}
    output, _, last = text.rpartition("\n\n")
    if text == "Tool execution was blocked":
        return {"status": "denied"}
    if last in _CANCELLED:
        return {"status": "cancelled"}
    if name == _SHELL and last.startswith(_EXITED) and (code := number_after(_EXITED, last)):
        return exited(code, _output(output), whole)
    is_timeout = name == _SHELL and last.startswith("Command timed out after ")
    return {"status": "timeout" if is_timeout else "failed", "error": text.partition(_ARGUMENTS)[0]}


def _output(text: str) -> str:
    """Leave out the note on a long output, whose file has a new name each time."""
    rest, _, last = text.rpartition("\n\n")
    text = rest if last.startswith("[Showing ") else text
    return "" if text == "(no output)" else text
