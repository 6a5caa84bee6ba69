"""Calls and ratings in the words of OpenTelemetry's GenAI conventions."""

from datetime import datetime, timedelta
from hashlib import sha256
from typing import Any

import msgspec

from harnez.calls.context import CUT
from harnez.shell.parse import parse
from harnez.shell.words import peel, shell_text
from harnez.store.sql import Row

EVALUATION_EVENT = "gen_ai.evaluation.result"
_LABELS = {1: "useless", 2: "poor", 3: "partial", 4: "good", 5: "flawless"}

_SHELL_BUILTINS = {"cd", "export", "source", ".", "set", "unset", "eval", "exit", "wait", "read"}

_SHARED = {
    "gen_ai.conversation.id": "session_id",
    "session.id": "session_id",
    "gen_ai.agent.name": "agent",
    "gen_ai.tool.name": "tool",
    "harnez.project": "project",
    "harnez.project_id": "project_id",
    "harnez.ticket": "ticket",
}
_HARNEZ_COLUMNS = (
    "subagent_id call_type outcome timeout_s timeout_source score rateable exit_masked signature "
    "signature_text program task target masked_result masked_evidence tokens cost_usd "
    "output_chars carried_tokens is_waiting"
)
_CALL = {
    **_SHARED,
    "gen_ai.request.model": "model",
    "gen_ai.tool.call.id": "host_call_id",
    "process.executable.name": "executable",
    "process.exit.code": "exit_code",
    "process.working_directory": "cwd",
    "harnez.call_id": "id",
    **{f"harnez.{column}": column for column in _HARNEZ_COLUMNS.split()},
}
_RATING = {
    **_SHARED,
    "gen_ai.evaluation.explanation": "summary",
    "log.record.uid": "id",
    "harnez.call_id": "call_id",
}


def ids_of(call_id: str) -> tuple[int, int]:
    """Return a call's trace id and span id. They depend on its id alone."""
    hashed = sha256(call_id.encode()).digest()
    return int.from_bytes(hashed[:16]), int.from_bytes(hashed[16:24])


def nanoseconds(moment: datetime) -> int:
    return (moment - datetime(1970, 1, 1)) // timedelta(microseconds=1) * 1000


def is_one_process(command: str | None) -> bool:
    """Tell whether a command runs one program, so that its exit code is that program's."""
    if not command or CUT in command:
        return False
    steps = parse(command).commands
    if len(steps) != 1 or steps[0].inside:
        return False
    name, arguments = peel(steps[0].words)[-1]
    return name not in _SHELL_BUILTINS and not shell_text(name, arguments)


def span_name(call: Row) -> str:
    return " ".join(filter(None, ("execute_tool", call["tool"], call["program"])))


def span_attributes(call: Row) -> dict[str, Any]:
    attributes = {"gen_ai.operation.name": "execute_tool", **_attributes_from(call, _CALL)}
    if call["command"]:
        arguments = {"command": call["command"]}
        attributes["gen_ai.tool.call.arguments"] = msgspec.json.encode(arguments).decode()
    if call["masked_result"] == "failed":
        attributes["harnez.failure_class"] = call["failure_class"]
    if call["is_failure"]:
        kind = call["failure_class"]
        attributes["error.type"] = "_OTHER" if kind in (None, "other") else kind
    return attributes


def event_attributes(rating: Row) -> dict[str, Any]:
    return {
        "gen_ai.evaluation.name": "harnez.rating",
        "gen_ai.evaluation.score.value": float(rating["score"]),
        "gen_ai.evaluation.score.label": _LABELS[rating["score"]],
        **_attributes_from(rating, _RATING),
    }


def _attributes_from(row: Row, columns: dict[str, str]) -> dict[str, Any]:
    return {name: row[column] for name, column in columns.items() if row[column] is not None}
