"""Read the calls of code mode that leave no line of their own.

The model writes a script, which calls the tools and prints what it likes of their results. So a
call's start is read from the script's text, and its end from what was printed.
"""

import re
from collections.abc import Iterator

from harnez.calls.event import Observation
from harnez.calls.observation import MADE_UP_ID, SHELL_TOOL
from harnez.hosts.base import Json
from harnez.hosts.codex import javascript, processes, results, tokens
from harnez.hosts.observations import unread_call
from harnez.hosts.reading import as_object, file_path, number_after, remember, texts_in

_WITHOUT_ITEMS = ("write_stdin", "update_plan")
_PROCESS_TOOLS = (SHELL_TOOL, "write_stdin")
_STILL_RUNNING = "Script running with cell ID "
# How long a call waits for its process, before it returns and leaves it running.
_DEFAULT_YIELD_MS, _MIN_POLL_MS, _MIN_YIELD_MS, _MAX_YIELD_MS = 10_000, 5_000, 250, 30_000
_MAX_CALLS = 100
_CUT_NOTE = re.compile(r"Warning: truncated output \(.*\)\nTotal output lines: \d+\n\n(?=\{\")")
_RESULT_START = re.compile(r'\{\s*"(?:chunk_id|wall_time_seconds|exit_code|session_id)"')
_RESULT_FIELD = re.compile(r'"(exit_code|session_id|wall_time_seconds)":\s*(\d{1,9}(?:\.\d+)?)')
_LABELLED = re.compile(r"\W*(exit|session)(?:[ _]?(?:code|id))?\W+(\d{1,9})\W*", re.IGNORECASE)
_WALL_TIME = re.compile(r"Wall time:? (\d{1,8}(?:\.\d+)?) seconds")


def read_script(call: str, source: str, state: Json, at: int) -> Iterator[Observation]:
    """Yield the start of each call in a script."""
    tokens.note_script(state, call, at)
    processes.note_script(state, source, at)
    state.pop("script_items", None)
    found = list(javascript.tool_calls(source))
    pending: list[Json] = []
    has_labels = "exit_code" in source or "session_id}" in source
    script = {"at": at, "calls": pending, "labels": has_labels}
    remember(state, "open", call, {"script": script})
    # A script that calls no tool, such as a search among the tools, is a call itself.
    for number, (name, given) in enumerate(found or [("exec", {})]):
        if found and _has_own_line(name, state):
            continue
        own_id = f"{MADE_UP_ID}{call} {number}"
        seen, opened = processes.start_of(name, given, state)
        if (name == "exec_command" and seen["command"] is None) or number >= _MAX_CALLS:
            script["has_unread"] = True
            yield unread_call(f"computed {name}", own_id, at)
            continue
        pending.append({**opened, "call": own_id, "yield_ms": _yield_ms(name, given)})
        seen["host_call_id"], seen["started_at"] = own_id, at
        seen["origin"] = f"{own_id} {state.get('turn')}"
        if name == "exec_command":
            seen["status_hidden"] = ".output" in source and "exit_code" not in source
        elif name == "view_image":
            seen["file"] = file_path(state["cwd"], given.get("path"))
        yield seen | tokens.note_call(state, seen)


def _has_own_line(name: str, state: Json) -> bool:
    if state["has_items"]:
        return name not in _WITHOUT_ITEMS
    return name == "apply_patch" or name.startswith("mcp__")


def _yield_ms(name: str, given: Json) -> int:
    asked = given.get("yield_time_ms")
    if not isinstance(asked, int):
        asked = _DEFAULT_YIELD_MS if name == "exec_command" else 0
    least = _MIN_POLL_MS if name == "write_stdin" and not given.get("chars") else _MIN_YIELD_MS
    return min(max(asked, least), _MAX_YIELD_MS)


def read_output(
    call: str, script: Json, output: object, state: Json, at: int
) -> Iterator[Observation]:
    """Yield the ends of a script's calls. `output` is the script's own, or that of a `wait`."""
    first, *blocks = list(texts_in(output)) or [""]
    head, _, rest = first.partition("\nOutput:\n")
    if head.startswith(_STILL_RUNNING):
        remember(state, "cells", number_after(_STILL_RUNNING, head), {**script, "waited": True})
        return
    processes.end_script(state)
    pending = script.get("calls", [])
    if head.startswith("Script completed"):
        timed = None if script.get("waited") else _WALL_TIME.search(head)
        took = round(float(timed[1]) * 1000) if timed else (at - script.get("at", at)) // 1000
        yield from _ends(script, [rest, *blocks] if rest else blocks, took, state, at)
    elif thrown := results.of_script("\n".join([first, *blocks])):
        yield from _thrown(call, thrown, pending, state, at)
    else:
        for opened in pending:
            yield _end(opened, {"status": "cancelled"}, at)


def split_length(script: Json, output: object, state: Json, at: int) -> dict[str, Observation]:
    """Divide the length of what a script printed among its calls, by the size of their outputs."""
    blocks, pending = list(texts_in(output)), script.get("calls", [])
    own = [len(block) for block in blocks[1:]]
    weights = own if len(own) == len(pending) else [0] * len(pending)
    parts = {o["call"]: (o.get("cwd"), size) for o, size in zip(pending, weights, strict=True)}
    # An item that ends while the script polls is that of an earlier command.
    items = state.pop("script_items", {})
    if not any("process" in opened for opened in pending):
        parts |= items
    length, total = sum(map(len, blocks)), sum(size + 1 for _, size in parts.values())
    shares: dict[str, Observation] = {}
    for call, (cwd, size) in parts.items():
        share = length * (size + 1) // total
        shares[call] = {"host_call_id": call, "cwd": cwd, "seen_at": at, "output_chars": share}
    return shares


def _end(opened: Json, ending: Observation, at: int) -> Observation:
    return {"host_call_id": opened["call"], "cwd": opened.get("cwd"), "ended_at": at, **ending}


def _thrown(
    call: str, thrown: Observation, pending: list[Json], state: Json, at: int
) -> Iterator[Observation]:
    """Yield the failure that stopped a script. How its other calls went is not known."""
    refused_tool = state.pop("refused_tool", None)
    error = thrown.get("error") or ""
    if error.startswith("SyntaxError") and "JSON" not in error:  # Then none of it ran.
        others = (opened for opened in pending if opened["tool"] != "exec")
        yield from (_end(opened, {"status": "cancelled"}, at) for opened in others)
    suspects = [opened for opened in pending if opened["tool"] == thrown["tool"]]
    if len(suspects) == 1:
        del thrown["tool"]
        yield _end(suspects[0], thrown, at)
    elif thrown["tool"] != refused_tool:
        if suspects:  # Nothing tells which of them it was, so the failure is the script's.
            thrown["tool"] = "exec"
        origin = f"{call} {state.get('turn')}"
        seen: Observation = {"host_call_id": call, "origin": origin, "started_at": at, **thrown}
        yield seen | tokens.note_script_call(state, seen)


def _ends(
    script: Json, blocks: list[str], took_ms: int, state: Json, at: int
) -> Iterator[Observation]:
    pending = script.get("calls", [])
    with_process = [opened for opened in pending if opened["tool"] in _PROCESS_TOOLS]
    printed = _printed(blocks, script["labels"]) if with_process else []
    if len(printed) != len(with_process) or script.get("has_unread"):
        printed = [{"output": ""}] * len(with_process)  # Nothing tells which part is whose.
    for opened in pending:
        if opened["tool"] != SHELL_TOOL:
            duration = took_ms if len(pending) == 1 else None
            yield _end(opened, {"status": "ok", "duration_ms": duration}, at)
    for opened, shown in zip(with_process, printed, strict=True):
        ran_ms = took_ms if len(pending) == 1 else None
        if "wall_time_seconds" in shown:
            ran_ms = round(shown["wall_time_seconds"] * 1000)
        ending: Observation = {}
        if "exit_code" in shown:
            ending = results.of_exit(int(shown["exit_code"]), shown["output"])
        elif "session_id" not in shown and took_ms < opened["yield_ms"]:  # So it had ended.
            ending = {"status": "ok", "status_hidden": True, "output": shown["output"]}
        if ending:
            ending["duration_ms"] = ran_ms
        if "process" in opened:
            yield from processes.read_poll(state, opened["process"], ending, at)
        elif ending:
            yield _end(opened, ending, at)
        else:
            process = int(shown.get("session_id", 0))
            processes.note_running(state, opened["call"], opened, process, ran_ms, at)


def _printed(blocks: list[str], has_labels: bool) -> list[Json]:
    """Return what a script printed of each process: its `output`, and any numbers of its result.

    A block is a whole result, a label such as `EXIT=1`, or a command's output.
    """
    found: list[Json] = []
    lacks_output = False
    for block in blocks:
        text = block[cut.end() :] if (cut := _CUT_NOTE.match(block)) else block
        if _RESULT_START.match(text):
            head, has_output, tail = text.partition('"output":')
            numbers = {name: float(value) for name, value in _RESULT_FIELD.findall(head)}
            # Codex cuts a long block in the middle, which may leave no valid JSON.
            output = as_object(text).get("output", tail.replace("\\n", "\n"))
            found.append({"output": str(output), **numbers})
            lacks_output = not has_output
        elif has_labels and found and (label := _LABELLED.fullmatch(text[:50])):
            found[-1]["exit_code" if label[1].lower() == "exit" else "session_id"] = int(label[2])
        elif has_labels and found and text.strip().endswith("=undefined"):
            continue
        elif lacks_output:
            found[-1]["output"], lacks_output = text, False
        else:
            found.append({"output": text})
    return found
