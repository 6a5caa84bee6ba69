"""Read Qwen Code's transcripts: chats/<session>.jsonl, and subagents/<session>/ beside chats/."""

import os
import time
from collections.abc import Iterable, Iterator

from harnez.calls.event import Observation
from harnez.core.errors import HarnezError
from harnez.core.files import read_text
from harnez.hosts.base import Json, folder_from
from harnez.hosts.history import History, Prompt
from harnez.hosts.observations import compaction_at, count, request_at, time_field, token_counts
from harnez.hosts.qwen import HOST, results
from harnez.hosts.reading import (
    as_list,
    as_object,
    folder_within,
    last_lines,
    microseconds,
    remember,
    text_of,
    texts_in,
)

_DECISIONS_OF_A_PERSON = ("accept", "modify")
_BRIDGE = "tool_call"
"""The tool through which the model calls an MCP tool, or another that is loaded on demand."""
_FLUSH_TIMEOUT = 1.0


class QwenHistory(History):
    version = 2
    folder_setting = ("advanced", "runtimeOutputDir")

    def folders(self) -> Iterable[tuple[str, str]]:
        return self.chosen_folders(folder_from("QWEN_RUNTIME_DIR", HOST.home()))

    def chosen_folders(self, chosen: str) -> Iterable[tuple[str, str]]:
        projects = os.path.join(chosen, "projects")
        return [(projects, "*/chats/**/*.jsonl"), (projects, "*/subagents/*/*.jsonl")]

    def transcripts_beside(self, path: str) -> list[str]:
        chats, name = os.path.split(path)
        folder = os.path.join(os.path.dirname(chats), "subagents", name.removesuffix(".jsonl"))
        try:
            return [os.path.join(folder, n) for n in os.listdir(folder) if n.endswith(".jsonl")]
        except OSError:
            return []

    def first_state(self, path: str) -> Json:
        """Only a file beside a subagent's transcript names its model."""
        try:
            model = as_object(read_text(f"{path.removesuffix('.jsonl')}.meta.json")).get("model")
        except (OSError, HarnezError):
            return {}
        return {"model": model} if isinstance(model, str) else {}

    def read(self, line: Json, state: Json) -> Iterator[Observation]:
        kind = line.get("type")
        if kind == "system":
            event = as_object(as_object(line.get("systemPayload")).get("uiEvent"))
            if event.get("decision") in _DECISIONS_OF_A_PERSON:
                remember(state, "asked", event.get("call_id"), True)
        elif kind in _READERS:
            parts = as_list(as_object(line.get("message")).get("parts"))
            for seen in _READERS[kind](line, parts, state):
                seen[time_field(seen)] = microseconds(line["timestamp"])
                seen["session_id"], seen["cwd"] = (
                    line["sessionId"],
                    seen.get("cwd") or line.get("cwd"),
                )
                seen["subagent_id"], seen["inherited"] = line.get("agentId"), "forkedFrom" in line
                yield seen

    def request_or_compaction(self, line: Json, state: Json) -> Observation | None:
        parts = as_list(as_object(line.get("message")).get("parts"))
        if line.get("subtype") == "chat_compression":
            seen = compaction_at(microseconds(line["timestamp"]))
        elif line.get("type") == "assistant" and not any("functionCall" in p for p in parts):
            seen = request_at(line.get("uuid"), microseconds(line["timestamp"]))
        else:
            return None
        seen["session_id"], seen["cwd"] = line["sessionId"], line.get("cwd")
        return {**seen, "subagent_id": line.get("agentId")}

    def prompts(self, line: Json) -> Iterable[Prompt]:
        if line.get("type") != "user" or line.get("provenance", "real_user") != "real_user":
            return ()
        return map(Prompt, texts_in(as_object(line.get("message")).get("parts")))


HISTORY = QwenHistory(HOST)


def _starts(line: Json, parts: list[Json], state: Json) -> Iterator[Observation]:
    # A subagent's request has a line of its own, before one for each call.
    if "usageMetadata" in line or not line.get("agentId"):
        state["request"] = {"request": line.get("uuid"), **_tokens(line.get("usageMetadata"))}
    for call in (part["functionCall"] for part in parts if "functionCall" in part):
        name, given, cwd = call["name"], as_object(call.get("args")), line.get("cwd")
        if name == _BRIDGE and isinstance(given.get("name"), str):
            name, given = given["name"], as_object(given.get("arguments"))
            remember(state, "bridged", call["id"], name)
        yield {
            "host_call_id": call["id"],
            "origin": f"{call['id']} {line['timestamp']}",
            "cwd": folder_within(cwd, given.get("directory")),
            "model": line.get("model") or state.get("model"),
            "branch": line.get("gitBranch"),
            **state.get("request", {}),
            **results.of_request(name, given, cwd),
        }


def _tokens(metadata: object) -> Observation:
    """Whether the output's count includes reasoning depends on the provider; the total does."""
    usage = as_object(metadata)
    given = count(usage, "promptTokenCount")
    return token_counts(
        all_input=given,
        cache_read=count(usage, "cachedContentTokenCount"),
        output=max(count(usage, "totalTokenCount") - given, count(usage, "candidatesTokenCount")),
    )


def _ends(line: Json, parts: list[Json], state: Json) -> Iterator[Observation]:
    for result in (part["functionResponse"] for part in parts if "functionResponse" in part):
        call, response = result["id"], as_object(result.get("response"))
        text = text_of(response.get("error") or response.get("output"))
        details = as_object(line.get("toolCallResult"))
        waited = state.get("asked", {}).pop(call, False)
        name = state.get("bridged", {}).pop(call, result["name"])
        ending = results.of_result(name, text, "error" in response, details)
        yield {"host_call_id": call, "waited": waited, "output_chars": len(text), **ending}
        if not ending and (task := results.background_id(text)):
            remember(state, "shells", task, call)


def _background_ends(line: Json, parts: list[Json], state: Json) -> Iterator[Observation]:
    for text in texts_in(parts) if line.get("subtype") and state.get("shells") else ():
        for notification in text.split("<task-notification>")[1:]:
            task, ending = results.background_end(notification)
            if call := state["shells"].pop(task, None):
                yield {"host_call_id": call, **ending}


_READERS = {"assistant": _starts, "tool_result": _ends, "user": _background_ends}


def wait_for_answer(path: str) -> None:
    """Its lines are written a moment late. A turn's last is a message that makes no call."""
    deadline = time.monotonic() + _FLUSH_TIMEOUT
    while time.monotonic() < deadline:
        for line in last_lines(path, '"parts":', limit=1):
            parts = as_list(as_object(line.get("message")).get("parts"))
            if line.get("type") == "assistant" and not any("functionCall" in p for p in parts):
                return
        time.sleep(0.03)
