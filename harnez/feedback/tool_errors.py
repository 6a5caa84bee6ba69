"""Read the code of a tool's error, raised or returned, and add a feedback id to it."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, is_dataclass
from enum import Enum
from typing import Any

from mcp.server.mcpserver.exceptions import ToolError
from mcp.shared.exceptions import MCPError
from mcp.types import CallToolResult, TextContent
from pydantic import BaseModel
from pydantic_core import to_jsonable_python


@dataclass(frozen=True)
class ToolFailure:
    code: Any
    message: str

    @property
    def code_text(self) -> str:
        return str(self.code.value if isinstance(self.code, Enum) else self.code)


def failure_in(outcome: Any) -> ToolFailure | None:
    """Return the failure in an exception or a result, if it is one and has a code."""
    if isinstance(outcome, Exception):
        code = getattr(outcome, "code", None)
        return None if code is None else ToolFailure(code, str(outcome))
    if isinstance(outcome, CallToolResult):
        fields = outcome.model_dump(by_alias=True) if outcome.is_error else {}
    elif _is_model(outcome) and (hasattr(outcome, "code") or hasattr(outcome, "error")):
        fields = to_jsonable_python(outcome, fallback=str)
    else:
        fields = outcome
    if not isinstance(fields, Mapping) or not _is_error(fields):
        return None
    texts = _texts(fields)
    candidates = [
        fields,
        fields.get("structuredContent"),
        fields.get("_meta"),
        *map(_parsed, texts),
    ]
    for candidate in (p for p in candidates if isinstance(p, Mapping)):
        for details in (candidate, candidate.get("error")):
            if isinstance(details, Mapping) and details.get("code") is not None:
                messages = (details.get("message"), details.get("error"), "\n".join(texts))
                return ToolFailure(details["code"], next(s for s in messages if isinstance(s, str)))
    return None


def with_feedback_id(outcome: Any, feedback_id: str) -> Any:
    """Return a copy of `outcome` in which the model will see the id."""
    id_text, added = f"feedback_id: {feedback_id}", {"feedback_id": feedback_id}
    if isinstance(outcome, Exception):
        error = _visible_copy(outcome, f"{outcome} ({id_text})", added)
        error.__dict__.update(added)
        return error
    if isinstance(outcome, CallToolResult):
        update: dict[str, Any] = {"content": [*outcome.content, TextContent(text=id_text)]}
        if isinstance(outcome.structured_content, Mapping):
            update["structured_content"] = {**outcome.structured_content, **added}
        return outcome.model_copy(update=update)
    if _is_model(outcome):  # Its class has no field for the id.
        fields = {**to_jsonable_python(outcome, fallback=str), **added}
        content = TextContent(text=json.dumps(fields, ensure_ascii=False))
        return CallToolResult(content=[content], structured_content=fields, is_error=True)
    if _texts(outcome):
        return {
            **outcome,
            **added,
            "content": [*outcome["content"], {"type": "text", "text": id_text}],
        }
    return {**outcome, **added}


def _visible_copy(error: Exception, text: str, added: dict[str, str]) -> Exception:
    """The SDK shows the model only a `ToolError`'s text, and callers catch their own class."""
    if isinstance(error, MCPError):
        data = (
            {**(error.data or {}), **added} if isinstance(error.data, dict | None) else error.data
        )
        return MCPError(error.code, text, data)
    error_class = type(error)
    try:
        bases = (error_class,) if isinstance(error, ToolError) else (error_class, ToolError)
        subclass: Any = type(error_class.__name__, bases, {"__str__": lambda _: text})
        copy: Exception = subclass.__new__(subclass)
    except TypeError:  # Its class cannot be extended, or cannot be made without arguments.
        copy = ToolError(text)
    else:
        copy.args = error.args
    copy.__dict__.update(vars(error), code=getattr(error, "code", None))
    return copy


def _is_model(value: Any) -> bool:
    return isinstance(value, BaseModel) or is_dataclass(value)


def _is_error(fields: Mapping[str, Any]) -> bool:
    return (
        any(fields.get(flag) for flag in ("isError", "is_error", "error"))
        or any(fields.get(flag) is False for flag in ("ok", "success"))
        or fields.get("status") == "error"
    )


def _texts(fields: Mapping[str, Any]) -> list[str]:
    blocks = fields.get("content")
    blocks = blocks if isinstance(blocks, list) else []
    return [b["text"] for b in blocks if isinstance(b, Mapping) and isinstance(b.get("text"), str)]


def _parsed(text: str) -> Any:
    try:
        return json.loads(text)
    except ValueError:
        return None
