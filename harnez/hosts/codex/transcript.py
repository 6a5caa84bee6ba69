"""Read Codex's transcripts, which it calls rollouts.

A call leaves up to three lines: the model's request, a completed *item*, and the output that the
model got. The item is the best word, but a call that is refused or invalid has none, and in code
mode, where the model's script makes the calls, there is only the item.
"""

from __future__ import annotations

from harnez.core.text import shell_quote
from harnez.hosts.codex import results
from harnez.hosts.reading import as_object, folder_within, microseconds, remember, text_of
from harnez.hosts.rewrite import unwrap
from harnez.journal.calls import SHELL_TOOL

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from harnez.hosts.base import Json
    from harnez.journal.event import Observation

_SHELL_TOOLS = ("exec_command", "shell", "shell_command", "container.exec")
_SCRIPT_TOOLS = ("exec", "wait")
_SCRIPT = ""
_TURN_EDGES = ("task_started", "task_complete", "turn_aborted")
_ITEM_TOOLS = {
    "CommandExecution": SHELL_TOOL,
    "FileChange": "apply_patch",
    "ImageView": "view_image",
    "WebSearch": "web_search",
    "McpToolCall": None,
    "CollabAgentToolCall": None,
    "DynamicToolCall": None,
}


def read(line: Json, state: Json) -> Iterator[Observation]:
    kind, payload = line.get("type"), line.get("payload")
    if not isinstance(payload, dict):
        return
    if kind == "session_meta" and "session" not in state:  # A later one is a copy of the parent's.
        state.update(_beginning(payload))
    elif kind == "turn_context":
        state["model"], state["turn"] = payload.get("model"), payload.get("turn_id")
        state["cwd"] = payload.get("cwd") or state.get("cwd")
    elif kind == "event_msg" and payload["type"] in _TURN_EDGES:
        state["is_idle"] = payload["type"] != "task_started"
    elif kind in ("response_item", "event_msg") and (reader := _READERS.get(payload["type"])):
        if line.get("ordinal", 0) < state.get("own_from", 0):
            return
        for seen in reader(payload, state, microseconds(line["timestamp"])):
            seen["session_id"], seen["subagent_id"] = state["session"], state["subagent"]
            seen["cwd"], seen["model"] = seen.get("cwd") or state["cwd"], state.get("model")
            seen["inherited"], seen["branch"] = state["is_fork"], state["branch"]
            yield seen


def _beginning(meta: Json) -> Json:
    spawn = as_object(as_object(as_object(meta.get("source")).get("subagent")).get("thread_spawn"))
    session = meta.get("session_id") or spawn.get("parent_thread_id") or meta["id"]
    return {
        "session": session,
        "subagent": meta["id"] if meta["id"] != session else None,
        "own_from": meta.get("subagent_history_start_ordinal") or 0,
        "is_fork": bool(meta.get("forked_from_id")),
        "cwd": meta.get("cwd"),
        "branch": (meta.get("git") or {}).get("branch"),
    }


def _request(payload: Json, state: Json, at: int) -> Iterator[Observation]:
    call, name, space = payload["call_id"], payload["name"], payload.get("namespace") or ""
    if name in _SCRIPT_TOOLS and not space:
        remember(state, "open", call, [_SCRIPT, None])
        return
    given = as_object(payload.get("arguments"))
    seen: Observation = {"host_call_id": call, "tool": name, "started_at": at}
    # Some providers number their calls, so an id alone may be another conversation's too.
    seen["origin"] = f"{call} {state.get('turn') or payload.get('arguments')}"
    if space.startswith("mcp__"):
        seen["tool"] = f"{space.removesuffix('__')}__{name}"
    elif name in _SHELL_TOOLS:
        seen["tool"] = SHELL_TOOL
        seen["command"] = _command(given.get("cmd") or given.get("command"))
        seen["cwd"] = folder_within(state["cwd"], given.get("workdir"))
    polled = str(given.get("session_id")) if name == "write_stdin" else None
    remember(state, "open", call, [seen["tool"], polled])
    yield seen


def _output(payload: Json, state: Json, at: int) -> Iterator[Observation]:
    call, text = payload["call_id"], text_of(payload.get("output"))
    tool, polled = state.get("open", {}).pop(call, (None, None))
    if tool == _SCRIPT:
        was_told, state["told"] = state.get("told"), None
        thrown = results.of_script(text)
        if thrown and thrown["tool"] != was_told:
            origin = f"{call} {state.get('turn')}"
            yield {"host_call_id": call, "origin": origin, "started_at": at, **thrown}
    elif tool and (ending := results.of_text(text, tool == SHELL_TOOL)):
        yield {"host_call_id": call, "ended_at": at, **ending}
    elif tool and (process := results.running_process(text)):
        remember(state, "running", process, call)
    if polled in state.get("running", ()) and "exit_code" in (end := results.of_text(text, True)):
        yield {"host_call_id": state["running"].pop(polled), "ended_at": at, **end}


def _item(payload: Json, state: Json, at: int) -> Iterator[Observation]:
    item = payload["item"]
    if item["type"] not in _ITEM_TOOLS:
        return
    seen = _of_item(payload, at, state.get("is_idle", False))
    was_running = state.get("running", {}).pop(item.get("process_id"), None)
    if state.get("open", {}).pop(item["id"], None) or was_running:
        # The request has these: its time is exact, and its command is the agent's own.
        del seen["started_at"], seen["tool"]
        seen.pop("command", None)
    else:
        seen["origin"] = f"{item['id']} {state.get('turn')}"
        # A call that never ran also throws in its script, and must not be counted there again.
        state["told"] = seen["tool"] if seen["status"] != "ok" and "exit_code" not in seen else None
    yield seen


def _of_item(payload: Json, at: int, is_idle: bool) -> Observation:
    item = payload["item"]
    server = f"mcp__{item['server']}__" if "server" in item else ""
    seen: Observation = {
        "host_call_id": item["id"],
        "tool": _ITEM_TOOLS[item["type"]] or server + item["tool"],
        "started_at": min(1000 * max(int(payload.get("started_at_ms") or 0), 0) or at, at),
        "ended_at": at,
    }
    if seen["tool"] != SHELL_TOOL:
        return {**seen, **results.of_tool(item)}
    seen["command"], seen["cwd"] = _command(item.get("command")), _path(item.get("cwd") or "")
    return {**seen, **results.of_command(item, is_idle)}


def _command(given: object) -> str | None:
    if isinstance(given, list):
        is_script = len(given) == 3 and given[1] in ("-c", "-lc")
        given = given[2] if is_script else " ".join(shell_quote(str(word)) for word in given)
    return unwrap(given) if isinstance(given, str) else None


def _path(url: str) -> str:
    if "%" in url and url.startswith("file://"):
        from urllib.parse import unquote

        url = unquote(url)
    return url.removeprefix("file://")


_READERS = {
    "function_call": _request,
    "custom_tool_call": _request,
    "function_call_output": _output,
    "custom_tool_call_output": _output,
    "item_completed": _item,
}
