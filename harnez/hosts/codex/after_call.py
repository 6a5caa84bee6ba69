"""Read a PostToolUse payload. It has no exit status, so that is taken from the transcript."""

import os
import time

from harnez.calls.event import Observation
from harnez.calls.observation import SHELL_TOOL
from harnez.core.durations import now
from harnez.hosts.base import Json
from harnez.hosts.codex import receipts, results, transcript
from harnez.hosts.hooks import HookEvent
from harnez.hosts.intents import as_written
from harnez.hosts.reading import (
    SHAPE_ERRORS,
    absolute_path,
    as_object,
    first_line,
    last_lines,
    text_of,
)

FLUSH_TIMEOUT = 0.2
MAX_REPLAYED_LINES = 200


class AfterCall(HookEvent):
    is_late = False
    """Its calls are those before the one that the payload is about."""

    def note_stop(self, message: str) -> None:
        if not self.is_late:
            super().note_stop(message)


def read_payload(payload: Json) -> AfterCall:
    hook, call = AfterCall(payload, "after", payload["session_id"]), payload["tool_use_id"]
    output = text_of(payload.get("tool_response"))
    hook.receipts = receipts.receipts_in(output, call, payload.get("agent_id") or hook.session_id)
    seen: Observation = {
        "host_call_id": call,
        "tool": SHELL_TOOL,
        "command": as_written(payload["tool_input"]["command"], hook.session_id, call),
        "subagent_id": payload.get("agent_id"),
        "model": payload.get("model"),
    }
    if _is_legacy(first_line(hook.transcript or "")):
        _read_legacy(hook, seen, _replay(hook))
    else:
        hook.calls = [{**seen, "ended_at": now(), **_ending(hook, call, output)}]
    if hook.calls:
        hook.cwd = hook.calls[0].get("cwd") or hook.cwd
    return hook


def _is_legacy(header: Json) -> bool:
    mode = as_object(header.get("payload")).get("history_mode")
    return header.get("type") == "session_meta" and mode != "paginated"


def _ending(hook: HookEvent, call: str, output: str) -> Observation:
    if not hook.transcript or not os.path.exists(hook.transcript):
        return {}
    item = _wait_for_item(hook.transcript, call)
    if not item:
        is_stopped = results.looks_stopped_by_sandbox(output)
        return {"status": "failed", "error": output} if is_stopped else {}
    ending = results.of_command(item)
    ending["cwd"] = absolute_path(None, item.get("cwd"))
    if "exit_code" in ending:
        ending["duration_ms"] = results.run_time(item)
    # Only the lines before the item tell whether the agent sent Ctrl-C.
    if ending["status"] == "failed" and (replayed := _merged(_replay(hook)).get(call)):
        ending["status"] = replayed.get("status") or "failed"
    return ending


def _wait_for_item(path: str, call: str) -> Json | None:
    """As a rule it is there already."""
    deadline = time.monotonic() + FLUSH_TIMEOUT
    while True:
        for line in last_lines(path, f'"id":"{call}"', limit=1):
            if item := line["payload"].get("item"):
                return as_object(item)
        if time.monotonic() > deadline:
            return None
        time.sleep(0.02)


def _replay(hook: HookEvent) -> list[Observation]:
    state = transcript.read_header({"id": hook.session_id, "cwd": hook.cwd})
    observations: list[Observation] = []
    for line in last_lines(hook.transcript, "{", MAX_REPLAYED_LINES):
        try:
            observations += transcript.HISTORY.read(line, state)
        except SHAPE_ERRORS:
            continue
    return observations


def _merged(observations: list[Observation]) -> dict[str | None, Observation]:
    calls: dict[str | None, Observation] = {}
    for seen in observations:
        known = calls.get(seen["host_call_id"], seen)
        calls[seen["host_call_id"]] = {**known, **seen, "cwd": known["cwd"]}
    return calls


def _read_legacy(hook: AfterCall, seen: Observation, observations: list[Observation]) -> None:
    """Codex writes the exit status only after this hook, so each hook reports the calls before."""
    calls = _merged(observations)
    own = calls.get(seen["host_call_id"])
    # A script's call leaves no line, and a rating must end the tips at once.
    if not own or _rates(seen):
        hook.calls = [{**seen, "cwd": own["cwd"] if own else None}]
        return
    ended = [calls[call] for call in _ended_just_before(seen["host_call_id"], observations)]
    ended = [call for call in ended if call.get("tool") == SHELL_TOOL and not _rates(call)]
    ended.sort(key=lambda call: call["status"] == "ok")
    # A hook's calls are recorded under the settings of one folder.
    hook.calls = [call for call in ended if call["cwd"] == ended[0]["cwd"]]
    for call in hook.calls:
        call["subagent_id"], call["model"] = seen["subagent_id"], seen["model"]
    hook.is_late = bool(hook.calls)


def _rates(seen: Observation) -> bool:
    return any(form in (seen.get("command") or "") for form in ("harnez rate", "harnez' rate"))


def _ended_just_before(call: str | None, observations: list[Observation]) -> list[str | None]:
    """Return the commands that ended between the start of this one and that of the one before."""
    ended: list[str | None] = []
    for seen in observations:
        if seen["host_call_id"] == call:
            break
        if seen.get("tool") == SHELL_TOOL:
            ended = []
        if "exit_code" in seen:
            ended.append(seen["host_call_id"])
    return ended
