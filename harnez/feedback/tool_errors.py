"""Read the code of a tool's error, raised or returned, and add a feedback id to it."""

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass, is_dataclass
from enum import Enum
from typing import Any

from mcp.server.mcpserver.exceptions import ToolError
from mcp.shared.exceptions import MCPError
from mcp.types import CallToolResult, TextContent
from pydantic import BaseModel
from pydantic_core import to_jsonable_python

_CODE_KEYS = ("code", "error_code", "errorCode")
_MESSAGE_KEYS = ("message", "error_description", "error_message", "errorMessage", "detail", "error")
_CODE = re.compile(r"[\w.:/-]{1,100}")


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
        code = _code_in({name: getattr(outcome, name, None) for name in _CODE_KEYS})
        return None if code is None else ToolFailure(code, str(outcome))
    if isinstance(outcome, CallToolResult):
        fields = outcome.model_dump(by_alias=True) if outcome.is_error else {}
    elif _is_model(outcome) and any(hasattr(outcome, name) for name in ("error", *_CODE_KEYS)):
        fields = to_jsonable_python(outcome, fallback=str)
    else:
        fields = outcome
    if not isinstance(fields, Mapping) or not _is_error(fields):
        return None
    texts = _texts(fields)
    tops = [fields, fields.get("structuredContent"), fields.get("_meta"), *map(_parsed, texts)]
    candidates = [
        details
        for top in tops
        if isinstance(top, Mapping)
        for details in (top, top.get("error"))
        if isinstance(details, Mapping)
    ]
    for read_code in (_code_in, _error_as_code):
        for details in candidates:
            if (code := read_code(details)) is not None:
                messages = [*map(details.get, _MESSAGE_KEYS), "\n".join(texts)]
                return ToolFailure(code, next(text for text in messages if isinstance(text, str)))
    return None


def _code_in(details: Mapping[str, Any]) -> Any:
    return next((details[key] for key in _CODE_KEYS if details.get(key) is not None), None)


def _error_as_code(details: Mapping[str, Any]) -> Any:
    """Return the `error` field if it is a code.

    In `{"error": "mfa_required"}` the error is the code. A sentence there is only a message.
    """
    error = details.get("error")
    is_code = isinstance(error, Enum) or (isinstance(error, str) and _CODE.fullmatch(error))
    return error if is_code else None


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
    """Return a copy of an error whose text reaches the model.

    The SDK shows the model only a `ToolError`'s text, and callers catch their own class.
    """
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
