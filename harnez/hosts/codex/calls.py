"""Read the lines that a call leaves: the model's request, an item, and the output that it got.

The *item*, or the event of earlier versions, is Codex's own record of how the call ended. It knows
most, but a call that is refused or invalid has none, and in legacy history no command has one. In
code mode there is only the item, or else only the model's script (`scripts.py`).
"""

from collections.abc import Iterator

from harnez.calls.event import Observation
from harnez.calls.observation import SHELL_TOOL
from harnez.hosts.base import Json
from harnez.hosts.codex import processes, results, scripts, tokens
from harnez.hosts.observations import patched_file, unread_call
from harnez.hosts.reading import absolute_path, as_object, file_path, remember, text_of

_SHELL_TOOLS = ("exec_command", "shell", "shell_command", "container.exec")
_ITEM_TOOLS = {
    "CommandExecution": SHELL_TOOL,
    "FileChange": "apply_patch",
    "ImageView": "view_image",
    "WebSearch": "web_search",
    "McpToolCall": None,
    "CollabAgentToolCall": None,
    "DynamicToolCall": None,
}
_CALL_ENDINGS = ("Call", "Execution", "Generation")


def _request(payload: Json, state: Json, at: int) -> Iterator[Observation]:
    call, name, space = payload["call_id"], payload["name"], payload.get("namespace") or ""
    given = as_object(payload.get("arguments"))
    if name == "exec" and not space:
        yield from scripts.read_script(call, text_of(payload.get("input")), state, at)
        return
    if space.startswith("mcp__"):
        name = f"{space.removesuffix('__')}__{name}"
    elif name in _SHELL_TOOLS:
        name, given = "exec_command", {**given, "cmd": given.get("cmd") or given.get("command")}
    seen, opened = processes.start_of(name, given, state)
    seen["host_call_id"], seen["started_at"] = call, at
    # Some providers number their calls, so an id alone may be another conversation's too.
    seen["origin"] = f"{call} {state.get('turn') or payload.get('arguments')}"
    if name in ("view_image", "read_file"):
        seen["file"] = file_path(state["cwd"], given.get("path") or given.get("file_path"))
    elif name == "apply_patch":
        seen["file"] = patched_file(state["cwd"], payload.get("input") or given.get("input"))
    elif name == "wait" and "cell_id" in given:  # Without it, it waits for a subagent.
        opened["script"] = state.get("cells", {}).pop(str(given["cell_id"]), {})
    remember(state, "open", call, opened)
    yield seen | tokens.note_call(state, seen)


def _local_shell(payload: Json, state: Json, at: int) -> Iterator[Observation]:
    action = payload["action"]
    given = {"command": action.get("command"), "workdir": action.get("working_directory")}
    call = payload.get("call_id") or payload["id"]
    return _request({"call_id": call, "name": "shell", "arguments": given}, state, at)


def _tool_search(payload: Json, state: Json, at: int) -> Iterator[Observation]:
    if payload.get("call_id"):  # It has none if the provider runs it.
        yield from _request({**payload, "name": "tool_search"}, state, at)


def _web_search(payload: Json, state: Json, at: int) -> Iterator[Observation]:
    """Read a search that the provider ran. Its line is written afterwards, and often has no id."""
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
    yield seen | tokens.note_call(state, seen)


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
            process, ran_ms = results.running_process(text)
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
            if own := lengths.pop(seen["host_call_id"] or "", None):
                seen["output_chars"] = own["output_chars"]
            yield seen
        yield from lengths.values()


def _item(payload: Json, state: Json, at: int) -> Iterator[Observation]:
    item = payload["item"]
    if item["type"] in _ITEM_TOOLS:
        state["has_items"] = True
        began = 1000 * max(int(payload.get("started_at_ms") or 0), 0)
        yield from _read_item(item, state, min(began or at, at), at)
    elif item["type"].endswith(_CALL_ENDINGS):
        yield unread_call(item["type"], item.get("id"), at)


def _event(payload: Json, state: Json, at: int) -> Iterator[Observation]:
    """Read the event of an earlier version as the item that it would be now."""
    if payload.get("source") == "unified_exec_interaction":  # Of a `write_stdin`.
        return
    item = {**payload, "id": payload["call_id"], "type": "CommandExecution"}
    if payload["type"] == "patch_apply_end":
        status = payload.get("status") or ("completed" if payload["success"] else "failed")
        item.update(type="FileChange", status=status)
    elif payload["type"] == "mcp_tool_call_end":
        result, error = as_object(payload["result"].get("Ok")), payload["result"].get("Err")
        status = "failed" if error or result.get("isError") else "completed"
        item.update(payload["invocation"], type="McpToolCall", status=status, result=result)
        item["error"] = {"message": text_of(error)}
    yield from _read_item(item, state, at - 1000 * (results.run_time(item) or 0), at)


def _read_item(item: Json, state: Json, began: int, at: int) -> Iterator[Observation]:
    seen: Observation = {"host_call_id": item["id"], "ended_at": at}
    if item.get("source") == "user_shell":
        # The person's own command. An end without a tool makes no row, and replaces the row that
        # version 1 of this adapter made. It is not to be reported as unread.
        yield {**seen, "status": "cancelled", "unread": None}
        return
    server = f"mcp__{item['server']}__" if "server" in item else ""
    tool = _ITEM_TOOLS[item["type"]] or server + item["tool"]
    running = state.get("running", {}).pop(item.get("process_id"), None)
    if tool == SHELL_TOOL:
        seen |= processes.of_item(state, item, running or {}, began)
    else:
        seen |= results.of_tool(item)
    if "exit_code" in seen or tool != SHELL_TOOL:
        seen["duration_ms"] = results.run_time(item)
    opened = state.get("open", {}).pop(item["id"], None)
    if opened and opened.get("tool") == "apply_patch" and seen["status"] == "ok":
        state["open"][item["id"]] = opened  # Only its output has the run time.
    elif opened:
        state["open"][item["id"]] = {**opened, "has_ended": True}  # Its output is still to come.
    if opened or running:
        # The request has the start: its time is exact, and its command is the agent's own.
        yield {**seen, "cwd": (opened or running).get("cwd")}
        return
    seen |= _item_start(item, tool, state)
    seen["started_at"], seen["origin"] = began, f"{item['id']} {state.get('turn')}"
    # A call that never ran also throws in its script, and must not be counted there again.
    never_ran = seen["status"] != "ok" and "exit_code" not in seen
    state["refused_tool"] = tool if never_ran else None
    printed = len(seen.get("output") or seen.get("error") or "")
    remember(state, "script_items", item["id"], [seen.get("cwd"), printed])
    yield seen | tokens.note_script_call(state, seen)


def _item_start(item: Json, tool: str, state: Json) -> Observation:
    if tool == SHELL_TOOL:
        command = results.command_text(item.get("command"))
        return {"tool": tool, "command": command, "cwd": absolute_path(None, item.get("cwd"))}
    path = item.get("path") or next(iter(as_object(item.get("changes"))), None)
    return {"tool": tool, "file": file_path(state["cwd"], path)}


READERS = {
    "function_call": _request,
    "custom_tool_call": _request,
    "local_shell_call": _local_shell,
    "tool_search_call": _tool_search,
    "web_search_call": _web_search,
    "function_call_output": _output,
    "custom_tool_call_output": _output,
    "tool_search_output": _output,
    "item_completed": _item,
    "exec_command_end": _event,
    "patch_apply_end": _event,
    "mcp_tool_call_end": _event,
    "token_count": tokens.read_count,
}
