"""Read Qwen Code's transcripts: chats/<session>.jsonl, and subagents/<session>/ beside chats/."""

import glob
import os
from collections.abc import Iterable, Iterator
from html import unescape

from harnez.calls.event import Observation
from harnez.core.errors import HarnezError
from harnez.core.files import read_text
from harnez.hosts.base import Json, folder_from
from harnez.hosts.history import History, Prompt
from harnez.hosts.observations import (
    Tools,
    compaction_at,
    count,
    exited,
    request_at,
    time_field,
    token_counts,
)
from harnez.hosts.qwen import HOST
from harnez.hosts.reading import (
    absolute_path,
    as_list,
    as_object,
    folder_within,
    microseconds,
    number_after,
    remember,
    text_of,
    texts_in,
    without_tips,
)

_DECISIONS_OF_A_PERSON = ("accept", "modify")
_BRIDGE = "tool_call"
"""The tool through which the model calls an MCP tool, or another that is loaded on demand."""
_SHELL = "run_shell_command"
TOOLS = Tools(
    shells=(_SHELL,),
    files=("read_file", "write_file", "edit", "notebook_edit"),
    path_arguments=("file_path", "notebook_path"),
)
_BACKGROUND = ("Background shell started.", "Foreground command ")
_CANCELLED = ("[Operation Cancelled]", "Command was cancelled by user")
_REFUSED = ("[Operation Cancelled] Reason: User did not allow", "Qwen Code requires permission")
_DENIED_BY_RULE = " was denied by permission rules"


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
        return glob.glob(f"{glob.escape(folder)}/*.jsonl")

    def first_state(self, path: str) -> Json:
        """Return a subagent's model, which only a file beside its transcript names."""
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
            for seen in _READERS[kind](line, state):
                seen[time_field(seen)] = microseconds(line["timestamp"])
                seen["inherited"] = "forkedFrom" in line
                yield _with_context(seen, line)

    def request_or_compaction(self, line: Json, state: Json) -> Observation | None:
        if line.get("subtype") == "chat_compression":
            return _with_context(compaction_at(microseconds(line["timestamp"])), line)
        if self.is_answer(line):
            return _with_context(
                request_at(line.get("uuid"), microseconds(line["timestamp"])), line
            )
        return None

    def is_answer(self, line: Json) -> bool:
        return line.get("type") == "assistant" and all(
            "functionCall" not in p for p in _parts(line)
        )

    def prompts(self, line: Json) -> Iterable[Prompt]:
        if line.get("type") != "user" or line.get("provenance", "real_user") != "real_user":
            return ()
        return map(Prompt, texts_in(_parts(line)))


HISTORY = QwenHistory(HOST)


def _with_context(seen: Observation, line: Json) -> Observation:
    seen["session_id"], seen["subagent_id"] = line["sessionId"], line.get("agentId")
    seen["cwd"] = absolute_path(None, seen.get("cwd") or line.get("cwd"))
    return seen


def _parts(line: Json) -> list[Json]:
    return as_list(as_object(line.get("message")).get("parts"))


def _starts(line: Json, state: Json) -> Iterator[Observation]:
    # A subagent's request has a line of its own, before one for each call.
    if "usageMetadata" in line or not line.get("agentId"):
        state["request"] = {"request": line.get("uuid"), **_tokens(line.get("usageMetadata"))}
    for call in (part["functionCall"] for part in _parts(line) if "functionCall" in part):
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
            **TOOLS.call(name, given, cwd),
        }


def _tokens(metadata: object) -> Observation:
    # Whether the output's count includes reasoning depends on the provider; the total does.
    usage = as_object(metadata)
    given = count(usage, "promptTokenCount")
    return token_counts(
        all_input=given,
        cache_read=count(usage, "cachedContentTokenCount"),
        output=max(count(usage, "totalTokenCount") - given, count(usage, "candidatesTokenCount")),
    )


def _ends(line: Json, state: Json) -> Iterator[Observation]:
    for result in (part["functionResponse"] for part in _parts(line) if "functionResponse" in part):
        call, response = result["id"], as_object(result.get("response"))
        text = text_of(response.get("error") or response.get("output"))
        details = as_object(line.get("toolCallResult"))
        waited = state.get("asked", {}).pop(call, False)
        name = state.get("bridged", {}).pop(call, result["name"])
        ending = of_result(name, text, "error" in response, details)
        yield {"host_call_id": call, "waited": waited, "output_chars": len(text), **ending}
        if not ending and (task := _background_id(text)):
            remember(state, "shells", task, call)


def _background_ends(line: Json, state: Json) -> Iterator[Observation]:
    for text in texts_in(_parts(line)) if line.get("subtype") and state.get("shells") else ():
        for notification in text.split("<task-notification>")[1:]:
            task, ending = _background_end(notification)
            if call := state["shells"].pop(task, None):
                yield {"host_call_id": call, **ending}


_READERS = {"assistant": _starts, "tool_result": _ends, "user": _background_ends}


def of_result(name: str, text: str, is_error: bool, details: Json) -> Observation:
    """Return how a call ended, or nothing while it runs. Only a main transcript has `details`."""
    whole, text, shown = text, without_tips(text), as_object(details.get("resultDisplay"))
    is_denied = text.startswith(_REFUSED) or _DENIED_BY_RULE in text.partition("\n")[0]
    if is_error and (is_denied or details.get("errorType") == "execution_denied"):
        return {"status": "denied"}
    if details.get("status") == "cancelled":
        return {"status": "cancelled"}
    if (is_error or name == _SHELL) and text.startswith(_CANCELLED):
        return {"status": "cancelled"}
    if name == _SHELL:
        if text.startswith("Command timed out after ") or shown.get("outcome") == "timed_out":
            return {"status": "timeout", "error": text}
        if not is_error and text.startswith(_BACKGROUND):
            return {}
        if ending := _of_command(text, shown, whole):
            return ending
    return {"status": "failed", "error": text} if is_error else {"status": "ok"}


def _of_command(text: str, shown: Json, whole: str) -> Observation | None:
    body, label, rest = text.rpartition("\nExit Code: ")
    code, signal = number_after(":", f":{rest}"), number_after("\nSignal: ", rest)
    if not label or (code is None and signal is None):
        code, signal = shown.get("exitCode"), shown.get("signal")
        body = ""
    if signal and not code:
        code = 128 + signal
    output = body.partition("\nDirectory: ")[2].partition("\nOutput: ")[2] or body
    output = output.removesuffix("\nError: (none)") or str(shown.get("output", ""))
    return None if code is None else exited(code, "" if output == "(empty)" else output, whole)


def _background_id(text: str) -> str | None:
    start = text.find("bg_")
    return text[start:].split()[0].rstrip(".,)") if start >= 0 else None


def _background_end(notification: str) -> tuple[str, Observation]:
    """Read a `<task-notification>`: the id of its task, and how a shell ended."""

    def tag(name: str) -> str:
        rest = notification.partition(f"<{name}")[2].partition(">")[2]
        return unescape(rest.partition(f"</{name}>")[0])

    code = number_after("<exit-code>", notification)
    if code is None:
        code = number_after("exited with code ", tag("result"))
    ending: Observation = {"status": "failed", "error": tag("result")}
    if tag("status") == "cancelled":
        ending = {"status": "cancelled"}
    elif code is not None or tag("status") == "completed":
        ending = exited(code or 0, tag("output-tail"))
    return tag("task-id"), ending
