"""Read Copilot CLI's transcripts: session-state/<session id>/events.jsonl, subagents included.

Hooks word a result in the same way. To Copilot, any command that it could start is a success.
"""

import os
from collections.abc import Callable, Iterable, Iterator

from harnez.calls.event import Observation
from harnez.hosts.base import Json
from harnez.hosts.copilot import HOST
from harnez.hosts.history import History, Prompt
from harnez.hosts.observations import (
    Tools,
    compaction_at,
    count,
    exited,
    patched_file,
    request_at,
    time_field,
    token_counts,
    unread_call,
    without_file_lines,
)
from harnez.hosts.reading import (
    absolute_path,
    as_list,
    as_object,
    last_lines,
    microseconds,
    number_after,
    remember,
    text_of,
    texts_in,
)

SHELLS = ("bash", "powershell")
SHELL_READS = ("read_bash", "read_powershell")
_SHELL_STOPS = ("stop_bash", "stop_powershell")
_FILE_TOOLS = ("view", "create", "edit", "str_replace", "str_replace_editor")
_TOOLS = Tools(SHELLS, _FILE_TOOLS, path_arguments=("path",), may_be_wrapped=True)
_GUIDANCE = '" succeeded. Additional guidance from postToolUse hooks:'
_DENIED = ("Permission to run this tool was denied", "Permission denied and", "The user rejected")
_MAX_REPLAYED_LINES = 400


class CopilotHistory(History):
    version = 3

    def folders(self) -> Iterable[tuple[str, str]]:
        return [(os.path.join(HOST.home(), "session-state"), "*/events.jsonl")]

    def first_state(self, path: str) -> Json:
        """Name the session by its folder, since a copy of one may open with the original's id."""
        top, session_id = os.path.split(os.path.dirname(os.path.abspath(path)))
        return {"session": session_id} if os.path.basename(top) == "session-state" else {}

    def read(self, line: Json, state: Json) -> Iterator[Observation]:
        if reader := _READERS.get(str(line.get("type"))):
            for seen in reader(line, line.get("data") or {}, state) or ():
                seen[time_field(seen)] = microseconds(line["timestamp"])
                yield _with_context(seen, state)

    def request_or_compaction(self, line: Json, state: Json) -> Observation | None:
        kind, data = line.get("type"), as_object(line.get("data"))
        if kind == "session.compaction_complete" and data.get("success") is not False:
            seen = compaction_at(microseconds(line["timestamp"]))
        elif kind == "assistant.message" and not data.get("toolRequests"):
            seen = request_at(_request_name(line, data), microseconds(line["timestamp"]))
        else:
            return None
        seen["subagent_id"] = line.get("agentId") or data.get("parentToolCallId")
        return _with_context(seen, state)

    def prompts(self, line: Json) -> Iterable[Prompt]:
        match line:
            case {"type": "user.message", "data": {"content": content}}:
                return map(Prompt, texts_in(content))
        return ()

    def is_transcript_of(self, session_id: str, path: str) -> bool:
        return os.path.basename(os.path.dirname(path)) == session_id


HISTORY = CopilotHistory(HOST)


def _with_context(seen: Observation, state: Json) -> Observation:
    seen["session_id"], seen["cwd"] = state["session"], state.get("cwd")
    seen["remote"] = state.get("remote")
    return seen


def _session(line: Json, data: Json, state: Json) -> None:
    context = data.get("context") or data
    state["cwd"] = absolute_path(None, context.get("cwd")) or state.get("cwd")
    state["branch"], state["remote"] = context.get("branch"), _remote(context)
    state["model"] = data.get("selectedModel") or state.get("model")
    if line["type"] == "session.start":
        state.setdefault("session", data["sessionId"])
        state.setdefault("began", data.get("startTime") or line["timestamp"])


def _remote(context: Json) -> str | None:
    """Return the repository's URL, which its name tells only on GitHub."""
    if not context.get("repository") or context.get("hostType") not in (None, "github"):
        return None
    return f"https://{context.get('repositoryHost') or 'github.com'}/{context['repository']}"


def _model(line: Json, data: Json, state: Json) -> None:
    if not line.get("agentId"):
        state["model"] = data.get("newModel")


def _usage(line: Json, data: Json, state: Json) -> None:
    """Keep a request's tokens for its message, which follows. Earlier versions lack the input."""
    usage = as_object(data.get("usage"))
    counts = token_counts(
        all_input=count(usage, "inputTokens"),
        cache_read=count(usage, "cacheReadTokens"),
        cache_write=count(usage, "cacheWriteTokens"),
        output=count(usage, "outputTokens"),
    )
    # One for each agent, since subagents make their requests side by side.
    remember(state, "usage", line.get("agentId"), {"id": usage.get("apiCallId"), "counts": counts})


def _request_name(line: Json, data: Json) -> str:
    return str(data.get("apiCallId") or data.get("messageId") or line["timestamp"])


def _message(line: Json, data: Json, state: Json) -> None:
    request = {"request": _request_name(line, data)}
    usage = state.get("usage", {}).pop(str(line.get("agentId")), None)
    if usage and usage["id"] == data.get("apiCallId"):
        request |= usage["counts"]
    for call in as_list(data.get("toolRequests")):
        remember(state, "requested", call["toolCallId"], request)


def _permission(line: Json, data: Json, state: Json) -> None:
    if opened := state.get("open", {}).get(data.get("toolCallId")):
        opened["approved_at"] = microseconds(line["timestamp"])


def _start(line: Json, data: Json, state: Json) -> Iterator[Observation]:
    call, name, given = data["toolCallId"], data["toolName"], as_object(data.get("arguments"))
    seen = of_request(name, data.get("arguments"), state.get("cwd"))
    shell = str(given["shellId"]) if "shellId" in given else None
    # Once a background command has ended, the client itself reads its output.
    is_clients = name in SHELL_READS and "model" not in data and state.pop("notified", "") == shell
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
            **state.get("requested", {}).pop(call, {}),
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
        ending = of_error(opened["tool"], text, opened["has_command"], error.get("code"))
    elif opened["tool"] in SHELLS:
        ending = of_command(text, (data.get("shellExecution") or {}).get("exitCode"))
        if not ending and (shell := _running_shell(text)):
            kept = {name: opened.get(name) for name in ("is_detached", "approved_at")}
            remember(state, "shells", shell, {"call": call, **kept})
    elif opened["shell"] in state.get("shells", ()):
        yield from _background_end(line, opened, text, state["shells"])
    if not opened["is_clients"]:
        ending |= _run_time(opened, line) if ending else {}
        yield {"host_call_id": call, "output_chars": len(text), **ending}


def _run_time(opened: Json, line: Json) -> Observation:
    """Return the time since a call was approved, if it had to be. Only from then on did it run."""
    if not opened.get("approved_at"):
        return {}
    return {"duration_ms": max(microseconds(line["timestamp"]) - opened["approved_at"], 0) // 1000}


def _background_end(line: Json, opened: Json, text: str, shells: Json) -> Iterator[Observation]:
    """Yield the end of a background command, if this call on its shell shows or causes it."""
    running, ending = shells[opened["shell"]], of_command(text)
    if opened["tool"] in _SHELL_STOPS and not running.get("has_ended"):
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


# Those that return nothing only change the state.
_READERS: dict[str, Callable[[Json, Json, Json], Iterator[Observation] | None]] = {
    "session.start": _session,
    "session.resume": _session,
    "session.context_changed": _session,
    "session.model_change": _model,
    "session.usage_record": _usage,
    "assistant.message": _message,
    "permission.completed": _permission,
    "tool.execution_start": _start,
    "tool.execution_complete": _complete,
    "system.notification": _notification,
    "abort": _abort,
    "session.shutdown": _shutdown,
}


def call_in_shell(path: str | None, shell: str) -> Observation | None:
    """Return the start of the call that runs in the background in `shell`."""
    state: Json = {"session": ""}
    lines = last_lines(path, '"tool.execution_', _MAX_REPLAYED_LINES)
    starts = {seen["host_call_id"]: seen for seen in HISTORY.replay(lines, state) if "tool" in seen}
    return starts.get(state.get("shells", {}).get(shell, {}).get("call"))


def of_request(name: str, arguments: object, cwd: str | None) -> Observation:
    given = as_object(arguments)
    if name != "apply_patch":
        return _TOOLS.call(name, given, cwd)
    patch = given.get("input") or given.get("patch") or arguments
    return {"tool": name, "file": patched_file(cwd, patch)}


def of_error(name: str, message: str, has_command: bool, code: object = None) -> Observation:
    if code in ("denied", "rejected") or message.startswith(_DENIED):
        return {"status": "denied"}
    if code in ("aborted", "cancelled"):
        return {"status": "cancelled"}
    return {
        "status": "timeout" if code == "timeout" else "failed",
        "error": without_file_lines(message),
        # Hooks get no call id, so without a command the error is what identifies a call.
        "identity": None if has_command else f"{name} {message}",
    }


def _split(text: str) -> tuple[str, str]:
    """Return a command's output, and the note that Copilot puts on the last line."""
    if _GUIDANCE in text:
        text = text.rpartition(_GUIDANCE)[0].rpartition('\n\nTool "')[0]
    output, _, note = text.rstrip().rpartition("\n")
    return (output, note) if note.startswith("<") and note.endswith(">") else (text, "")


def of_command(text: str, code: int | None = None) -> Observation:
    """Return how a command ended, or nothing while it runs."""
    output, note = _split(text)
    if code is None:
        code = number_after(" with exit code ", note)
    return {} if code is None else exited(code, output)


def _running_shell(text: str) -> str | None:
    """Return the id under which a command goes on in the background."""
    named = _split(text)[1].partition("with shellId: ")[2]
    return named.partition(" is still running")[0].removesuffix(">") or None
