"""Read the model's side of a call: its request, and the output that it got."""

from collections.abc import Iterator

from harnez.calls.event import Observation
from harnez.calls.observation import SHELL_TOOL
from harnez.hosts.base import Json
from harnez.hosts.codex import processes, results, scripts, tokens
from harnez.hosts.observations import patched_file
from harnez.hosts.reading import absolute_path, as_object, file_path, remember, text_of

_SHELL_TOOLS = ("exec_command", "shell", "shell_command", "container.exec")
_FILE_TOOLS = ("view_image", "read_file")


def _request(payload: Json, state: Json, at: int) -> Iterator[Observation]:
    call, name, space = payload["call_id"], payload["name"], payload.get("namespace") or ""
    given = as_object(payload.get("arguments"))
    if name == "exec" and not space:
        yield from scripts.read_script(call, text_of(payload.get("input")), state, at)
        return
    seen: Observation = {"host_call_id": call, "tool": name, "started_at": at}
    # Some providers number their calls, so an id alone may be another conversation's too.
    seen["origin"] = f"{call} {state.get('turn') or payload.get('arguments')}"
    opened: Json = {}
    if space.startswith("mcp__"):
        seen["tool"] = f"{space.removesuffix('__')}__{name}"
    elif name in _SHELL_TOOLS:
        seen["tool"] = SHELL_TOOL
        seen["command"] = results.command_text(given.get("cmd") or given.get("command"))
        seen["cwd"] = opened["cwd"] = absolute_path(state["cwd"], given.get("workdir"))
        opened["has_terminal"] = given.get("tty") is True
    elif name == "apply_patch":
        patch = payload.get("input") or given.get("input")
        seen["file"] = patched_file(state["cwd"], patch)
    elif name in _FILE_TOOLS:
        seen["file"] = file_path(state["cwd"], given.get("path") or given.get("file_path"))
    elif name == "write_stdin":
        opened["process"] = str(given.get("session_id"))
        processes.note_input(state, opened["process"], text_of(given.get("chars")))
        seen["polled"] = not given.get("chars")
    elif name == "wait" and "cell_id" in given:  # Without it, it waits for a subagent.
        opened["script"] = state.get("cells", {}).pop(str(given["cell_id"]), {})
    remember(state, "open", call, {"tool": seen["tool"], **opened})
    yield {**seen, **tokens.note_call(state, seen)}


def _local_shell(payload: Json, state: Json, at: int) -> Iterator[Observation]:
    action = payload["action"]
    given = {"command": action.get("command"), "workdir": action.get("working_directory")}
    call = payload.get("call_id") or payload["id"]
    return _request({"call_id": call, "name": "shell", "arguments": given}, state, at)


def _tool_search(payload: Json, state: Json, at: int) -> Iterator[Observation]:
    if payload.get("call_id"):  # It has none if the provider runs it.
        yield from _request({**payload, "name": "tool_search"}, state, at)


def _web_search(payload: Json, state: Json, at: int) -> Iterator[Observation]:
    """The provider runs it. Its line is written afterwards, and often has no id."""
    if state["has_items"]:
        return
    state["searches"] = number = state.get("searches", 0) + 1
    seen: Observation = {
        "host_call_id": payload.get("id") or f"search {number} {at}",
        "origin": f"search {number} {state.get('turn')} {payload.get('action')}",
        "tool": "web_search",
        "started_at": at,
        "status": "failed" if payload.get("status") == "failed" else "ok",
    }
    yield {**seen, **tokens.note_call(state, seen)}


def _output(payload: Json, state: Json, at: int) -> Iterator[Observation]:
    call, text = payload["call_id"], text_of(payload.get("output"))
    opened = state.get("open", {}).pop(call, None) if call else None
    if not opened:
        return
    length: Observation = {"host_call_id": call, "cwd": opened.get("cwd")}
    length["output_chars"] = len(text)
    if opened.get("has_ended"):
        yield {**length, "seen_at": at}
        return
    if "tool" in opened:
        if ending := results.of_text(text, opened["tool"]):
            yield {**length, "ended_at": at, **ending}
        else:
            yield {**length, "seen_at": at}
            process, ran_ms = results.running_process(text), results.wall_time(text)
            processes.note_running(state, call, opened, process, ran_ms, at)
    if "process" in opened:
        ending = results.of_text(text, SHELL_TOOL)
        if not ending or "exit_code" in ending:
            yield from processes.read_poll(state, opened["process"], ending, at)
    elif "script" in opened:
        script, output = opened["script"], payload.get("output")
        # What a `wait` returns is its own.
        lengths = {} if "tool" in opened else scripts.split_length(script, output, state, at)
        for seen in scripts.read_output(call, script, output, state, at):
            if own := lengths.pop(seen["host_call_id"], None):
                seen["output_chars"] = own["output_chars"]
            yield seen
        yield from lengths.values()


READERS = {
    "function_call": _request,
    "custom_tool_call": _request,
    "local_shell_call": _local_shell,
    "tool_search_call": _tool_search,
    "web_search_call": _web_search,
    "function_call_output": _output,
    "custom_tool_call_output": _output,
    "tool_search_output": _output,
}
