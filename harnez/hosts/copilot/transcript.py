"""Read Copilot CLI's transcripts: session-state/<session id>/events.jsonl, subagents included."""

import os
from collections.abc import Iterable, Iterator

from harnez.calls.event import Observation
from harnez.hosts.base import Json
from harnez.hosts.copilot import HOST, context, results
from harnez.hosts.history import History, Prompt
from harnez.hosts.observations import compaction_at, exited, request_at, time_field, unread_call
from harnez.hosts.reading import as_object, last_lines, microseconds, remember, text_of, texts_in

MAX_REPLAYED_LINES = 400

_TRANSCRIPT = "events.jsonl"


class CopilotHistory(History):
    version = 3

    def folders(self) -> Iterable[tuple[str, str]]:
        return [(os.path.join(HOST.home(), "session-state"), f"*/{_TRANSCRIPT}")]

    def first_state(self, path: str) -> Json:
        """A session is named by its folder, since a copy of one may open with the original's id."""
        top, session_id = os.path.split(os.path.dirname(os.path.abspath(path)))
        return {"session": session_id} if os.path.basename(top) == "session-state" else {}

    def read(self, line: Json, state: Json) -> Iterator[Observation]:
        kind, data = str(line.get("type")), line.get("data") or {}
        if note := context.READERS.get(kind):
            note(line, data, state)
        elif reader := _READERS.get(kind):
            for seen in reader(line, data, state):
                seen[time_field(seen)] = microseconds(line["timestamp"])
                seen["session_id"], seen["cwd"] = state["session"], state.get("cwd")
                seen["remote"] = state.get("remote")
                yield seen

    def request_or_compaction(self, line: Json, state: Json) -> Observation | None:
        kind, data = line.get("type"), as_object(line.get("data"))
        if kind == "session.compaction_complete" and data.get("success") is not False:
            seen = compaction_at(microseconds(line["timestamp"]))
        elif kind == "assistant.message" and not data.get("toolRequests"):
            seen = request_at(context.request_name(line, data), microseconds(line["timestamp"]))
        else:
            return None
        seen["session_id"], seen["cwd"] = state["session"], state.get("cwd")
        seen["subagent_id"] = line.get("agentId") or data.get("parentToolCallId")
        return {**seen, "remote": state.get("remote")}

    def prompts(self, line: Json) -> Iterable[Prompt]:
        match line:
            case {"type": "user.message", "data": {"content": content}}:
                return map(Prompt, texts_in(content))
        return ()

    def is_transcript_of(self, session_id: str, path: str) -> bool:
        return os.path.basename(os.path.dirname(path)) == session_id


HISTORY = CopilotHistory(HOST)


def _start(line: Json, data: Json, state: Json) -> Iterator[Observation]:
    call, name, given = data["toolCallId"], data["toolName"], as_object(data.get("arguments"))
    seen = results.of_request(name, data.get("arguments"), state.get("cwd"))
    shell = str(given["shellId"]) if "shellId" in given else None
    # Once a background command has ended, the client itself reads its output.
    is_clients = (
        name in results.SHELL_READS and "model" not in data and state.pop("notified", "") == shell
    )
    opened = {
        "tool": name,
        "shell": shell,
        "has_command": bool(seen.get("command")),
        "is_detached": bool(given.get("detach")),
        "is_clients": is_clients,
    }
    remember(state, "open", call, opened)
    if not is_clients:
        yield {
            "host_call_id": call,
            "origin": f"{call} {line['timestamp']}",
            "inherited": line["timestamp"] < state.get("began", ""),
            "subagent_id": line.get("agentId") or data.get("parentToolCallId"),
            "model": data.get("model") or state.get("model"),
            "branch": state.get("branch"),
            **context.request_of(call, state),
            **seen,
        }


def _complete(line: Json, data: Json, state: Json) -> Iterator[Observation]:
    call = data["toolCallId"]
    opened = state.get("open", {}).pop(call, None)
    if not opened:
        yield unread_call(line["type"], call, microseconds(line["timestamp"]))
        return
    text = text_of((data.get("result") or {}).get("content"))
    ending: Observation = {"status": "ok"}
    if not data.get("success"):
        error = data.get("error") or {}
        text = text_of(error.get("message"))
        ending = results.of_error(opened["tool"], text, opened["has_command"], error.get("code"))
    elif opened["tool"] in results.SHELLS:
        ending = results.of_command(text, (data.get("shellExecution") or {}).get("exitCode"))
        if not ending and (shell := results.running_shell(text)):
            kept = {name: opened.get(name) for name in ("is_detached", "approved_at")}
            remember(state, "shells", shell, {"call": call, **kept})
    elif opened["shell"] in state.get("shells", ()):
        yield from _background_end(line, opened, text, state["shells"])
    if not opened["is_clients"]:
        ending |= _run_time(opened, line) if ending else {}
        yield {"host_call_id": call, "output_chars": len(text), **ending}


def _run_time(opened: Json, line: Json) -> Observation:
    """A call starts before its prompt is answered, and runs only from then on."""
    if not opened.get("approved_at"):
        return {}
    return {"duration_ms": max(microseconds(line["timestamp"]) - opened["approved_at"], 0) // 1000}


def _background_end(line: Json, opened: Json, text: str, shells: Json) -> Iterator[Observation]:
    """Yield the end of a background command, if this call on its shell shows or causes it."""
    running, ending = shells[opened["shell"]], results.of_command(text)
    if opened["tool"] in results.SHELL_STOPS and not running.get("has_ended"):
        ending = {"status": "cancelled"}
    if ending:
        del shells[opened["shell"]]
        run_time = {} if running.get("has_ended") else _run_time(running, line)
        yield {"host_call_id": running["call"], **ending, **run_time}


def _notification(line: Json, data: Json, state: Json) -> Iterator[Observation]:
    kind = as_object(data.get("kind"))
    if kind.get("type") == "shell_completed":
        state["notified"] = kind["shellId"]
        running = state.get("shells", {}).get(kind["shellId"])
        if running and kind.get("exitCode") is not None:
            running["has_ended"] = True
            ending = exited(int(kind["exitCode"]), "")
            yield {"host_call_id": running["call"], **ending, **_run_time(running, line)}


def _abort(line: Json, data: Json, state: Json) -> Iterator[Observation]:
    if line.get("agentId"):
        return
    for call, opened in state.pop("open", {}).items():
        if not opened["is_clients"]:
            yield {"host_call_id": call, "status": "cancelled", **_run_time(opened, line)}


def _shutdown(line: Json, data: Json, state: Json) -> Iterator[Observation]:
    for running in state.pop("shells", {}).values():
        if not running["is_detached"] and not running.get("has_ended"):
            yield {"host_call_id": running["call"], "status": "cancelled"}


_READERS = {
    "tool.execution_start": _start,
    "tool.execution_complete": _complete,
    "system.notification": _notification,
    "abort": _abort,
    "session.shutdown": _shutdown,
}


def call_in_shell(path: str | None, shell: str) -> Observation | None:
    """For a hook: return the start of the call that runs in the background in `shell`."""
    state: Json = {"session": ""}
    lines = last_lines(path, '"tool.execution_', MAX_REPLAYED_LINES)
    starts = {
        s["host_call_id"]: s for line in lines for s in HISTORY.read(line, state) if "tool" in s
    }
    return starts.get(state.get("shells", {}).get(shell, {}).get("call"))
