"""Read Copilot CLI's transcripts: session-state/<session id>/events.jsonl, subagents included."""

from __future__ import annotations

from harnez.hosts.copilot import results
from harnez.hosts.reading import as_object, exited, last_lines, microseconds, remember, text_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from harnez.hosts.base import Json
    from harnez.journal.event import Observation

_CLIENTS_OWN_READ = ""
_MAX_REPLAYED = 400


def read(line: Json, state: Json) -> Iterator[Observation]:
    kind, data = line.get("type"), line.get("data") or {}
    if kind in ("session.start", "session.resume", "session.context_changed"):
        context = data.get("context") or data
        state["cwd"], state["branch"] = context.get("cwd", state.get("cwd")), context.get("branch")
        state["model"] = data.get("selectedModel") or state.get("model")
        if kind == "session.start":
            state.setdefault("session", data["sessionId"])
            state.setdefault("born", data.get("startTime") or line["timestamp"])
    elif kind == "session.model_change" and not line.get("agentId"):
        state["model"] = data.get("newModel")
    elif reader := _READERS.get(str(kind)):
        for seen in reader(line, data, state):
            is_start = "tool" in seen
            at = microseconds(line["timestamp"])
            seen["started_at"], seen["ended_at"] = (at, None) if is_start else (None, at)
            seen["session_id"], seen["cwd"] = state["session"], state.get("cwd")
            yield seen


def _start(line: Json, data: Json, state: Json) -> Iterator[Observation]:
    call, name, given = data["toolCallId"], data["toolName"], as_object(data.get("arguments"))
    shell = str(given.get("shellId"))
    # Once a background command has ended, the client itself reads its output.
    if name == "read_bash" and "model" not in data and state.pop("notified", None) == shell:
        name = _CLIENTS_OWN_READ
    remember(state, "open", call, [name, shell, bool(given.get("detach"))])
    if name != _CLIENTS_OWN_READ:
        yield {
            "host_call_id": call,
            "origin": f"{call} {line['timestamp']}",
            "inherited": line["timestamp"] < state.get("born", ""),
            "subagent_id": line.get("agentId") or data.get("parentToolCallId"),
            "model": data.get("model") or state.get("model"),
            "branch": state.get("branch"),
            **results.of_request(name, given),
        }


def _complete(line: Json, data: Json, state: Json) -> Iterator[Observation]:
    call = data["toolCallId"]
    name, shell, is_detached = state.get("open", {}).pop(call, (None, None, False))
    text = text_of((data.get("result") or {}).get("content"))
    ending: Observation = {"status": "ok"}
    if not data.get("success"):
        error = data.get("error") or {}
        ending = results.of_error(name, text_of(error.get("message")), error.get("code"))
    elif name == results.SHELL:
        ending = results.of_command(text, (data.get("shellExecution") or {}).get("exitCode"))
        if not ending and (started := results.running_shell(text)):
            remember(state, "shells", started, {"call": call, "is_attached": not is_detached})
    elif shell in state.get("shells", ()):
        yield from _through_shell(name, shell, text, state["shells"])
    if name and ending:
        yield {"host_call_id": call, **ending}


def _through_shell(name: str, shell: str, text: str, shells: Json) -> Iterator[Observation]:
    """Yield the end of a background command, if this call on its shell shows or causes it."""
    ending = results.of_command(text)
    if name == "stop_bash" and not shells[shell].get("has_ended"):
        ending = {"status": "cancelled"}
    if ending:
        yield {"host_call_id": shells.pop(shell)["call"], **ending}


def _notification(line: Json, data: Json, state: Json) -> Iterator[Observation]:
    kind = as_object(data.get("kind"))
    if kind.get("type") == "shell_completed":
        state["notified"] = kind["shellId"]
        running = state.get("shells", {}).get(kind["shellId"])
        if running and kind.get("exitCode") is not None:
            running["has_ended"] = True
            yield {"host_call_id": running["call"], **exited(int(kind["exitCode"]), "")}


def _abort(line: Json, data: Json, state: Json) -> Iterator[Observation]:
    if line.get("agentId"):
        return
    for call, (name, *_) in state.pop("open", {}).items():
        if name != _CLIENTS_OWN_READ:
            yield {"host_call_id": call, "status": "cancelled"}


def _shutdown(line: Json, data: Json, state: Json) -> Iterator[Observation]:
    for running in state.pop("shells", {}).values():
        if running["is_attached"] and not running.get("has_ended"):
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
    lines = last_lines(path, '"tool.execution_', _MAX_REPLAYED)
    starts = {s["host_call_id"]: s for line in lines for s in read(line, state) if "tool" in s}
    return starts.get(state.get("shells", {}).get(shell, {}).get("call"))
