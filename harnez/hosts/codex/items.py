"""Read Codex's own record of how a call ended: an item, or the event of earlier versions."""

from collections.abc import Iterator

from harnez.calls.event import Observation
from harnez.calls.observation import SHELL_TOOL
from harnez.hosts.base import Json
from harnez.hosts.codex import processes, results, tokens
from harnez.hosts.observations import unread_call
from harnez.hosts.reading import absolute_path, as_object, file_path, remember, text_of

_TOOLS = {
    "CommandExecution": SHELL_TOOL,
    "FileChange": "apply_patch",
    "ImageView": "view_image",
    "WebSearch": "web_search",
    "McpToolCall": None,
    "CollabAgentToolCall": None,
    "DynamicToolCall": None,
}
_CALL_ENDINGS = ("Call", "Execution", "Generation")


def _item(payload: Json, state: Json, at: int) -> Iterator[Observation]:
    item = payload["item"]
    if item["type"] in _TOOLS:
        state["has_items"] = True
        began = 1000 * max(int(payload.get("started_at_ms") or 0), 0)
        yield from _observations(item, state, min(began or at, at), at)
    elif item["type"].endswith(_CALL_ENDINGS):
        yield unread_call(item["type"], item.get("id"), at)


def _command_end(payload: Json, state: Json, at: int) -> Iterator[Observation]:
    if payload.get("source") == "unified_exec_interaction":  # Of a `write_stdin`.
        return iter(())
    return _event({**payload, "type": "CommandExecution"}, state, at)


def _patch_end(payload: Json, state: Json, at: int) -> Iterator[Observation]:
    status = payload.get("status") or ("completed" if payload["success"] else "failed")
    return _event({**payload, "type": "FileChange", "status": status}, state, at)


def _mcp_end(payload: Json, state: Json, at: int) -> Iterator[Observation]:
    result, error = as_object(payload["result"].get("Ok")), payload["result"].get("Err")
    item = {
        **payload,
        **payload["invocation"],
        "type": "McpToolCall",
        "status": "failed" if error or result.get("isError") else "completed",
        "result": result,
        "error": {"message": text_of(error)},
    }
    return _event(item, state, at)


def _event(item: Json, state: Json, at: int) -> Iterator[Observation]:
    began = at - 1000 * (results.run_time(item) or 0)
    return _observations({**item, "id": item["call_id"]}, state, began, at)


def _observations(item: Json, state: Json, began: int, at: int) -> Iterator[Observation]:
    seen: Observation = {"host_call_id": item["id"], "ended_at": at}
    if item.get("source") == "user_shell":
        # The person's own command. An end without a tool makes no row, and replaces the row that
        # version 1 of this adapter made. It is not to be reported as unread.
        yield {**seen, "status": "cancelled", "unread": None}
        return
    server = f"mcp__{item['server']}__" if "server" in item else ""
    tool = _TOOLS[item["type"]] or server + item["tool"]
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
    seen |= _start(item, tool, state)
    seen["started_at"], seen["origin"] = began, f"{item['id']} {state.get('turn')}"
    # A call that never ran also throws in its script, and must not be counted there again.
    never_ran = seen["status"] != "ok" and "exit_code" not in seen
    state["refused_tool"] = tool if never_ran else None
    printed = len(seen.get("output") or seen.get("error") or "")
    remember(state, "script_items", item["id"], [seen.get("cwd"), printed])
    yield {**seen, **tokens.note_script_call(state, seen)}


def _start(item: Json, tool: str, state: Json) -> Observation:
    if tool == SHELL_TOOL:
        command = results.command_text(item.get("command"))
        return {"tool": tool, "command": command, "cwd": absolute_path(None, item.get("cwd"))}
    path = item.get("path") or next(iter(as_object(item.get("changes"))), None)
    return {"tool": tool, "file": file_path(state["cwd"], path)}


READERS = {
    "item_completed": _item,
    "exec_command_end": _command_end,
    "patch_apply_end": _patch_end,
    "mcp_tool_call_end": _mcp_end,
}
