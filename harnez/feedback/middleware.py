"""File a tool's user-facing errors as feedback. If that fails, the call is unaffected."""

import asyncio
import contextvars
import functools
import inspect
import json
import logging
import re
import threading
from collections.abc import Callable, Collection, Hashable, Mapping
from dataclasses import dataclass, is_dataclass
from enum import Enum
from typing import Any, NamedTuple, TypeVar, cast, get_args

from mcp.server.mcpserver.exceptions import ToolError
from mcp.shared.exceptions import MCPError
from mcp.types import CallToolResult, TextContent
from pydantic import BaseModel
from pydantic_core import to_jsonable_python

from harnez.feedback.api import MAX_CONTEXT_CHARS
from harnez.feedback.entry import MAX_NAME_CHARS, MAX_SUMMARY_CHARS, one_line
from harnez.feedback.personal_data import scrub
from harnez.feedback.sender import GetAuthToken, NotSent, Sender
from harnez.redact import redact

Handler = TypeVar("Handler", bound=Callable[..., Any])

_MAX_SESSIONS = 100_000
_CODE_KEYS = ("code", "error_code", "errorCode")
_MESSAGE_KEYS = ("message", "error_description", "error_message", "errorMessage", "detail", "error")
_CODE = re.compile(r"[\w.:/-]{1,100}")

_log = logging.getLogger("harnez.feedback")
_counting = threading.Lock()


class _Failure(NamedTuple):
    code: Any
    message: str


def default_classifier(
    code: Any,
    tool: str,
    *,
    user_facing_error_codes: Collection[Any],
    infra_noise_error_codes: Collection[Any],
) -> bool:
    """Capture the user-facing codes only. A code that is in both collections is noise."""
    return code in user_facing_error_codes and code not in infra_noise_error_codes


def wrap_with_feedback(
    tool_name: str,
    handler: Handler,
    *,
    api_base_url: str,
    product_name: str,
    get_auth_token: GetAuthToken,
    classifier: Callable[[Any, str], bool],
    session_id: Hashable | Callable[[], Hashable],
    cap: int = 3,
    skip_tool_names: Collection[str] = (),
    timeout: float = 2.0,
) -> Handler:
    """Return `handler`, sync or async, with its signature, filing the errors that matter.

    An error for which `classifier(code, tool_name)` is true is posted, and comes back with a
    `feedback_id`. The tools of one product share `cap` captures for each `session_id`, which may
    be a function that is asked on each error. Past the cap, or with no answer in `timeout`
    seconds, the handler's own response comes back untouched.
    """
    sender = Sender(api_base_url, product_name, get_auth_token)
    if any(map(inspect.iscoroutinefunction, (classifier, session_id))):
        raise TypeError("classifier and session_id must not be async functions")
    skipped = [skip_tool_names] if isinstance(skip_tool_names, str) else skip_tool_names
    if tool_name in (sender.tool_name, *skipped):
        return handler
    capturer = _Capturer(tool_name, sender, classifier, session_id, cap, timeout)
    aliases = _aliases(handler)

    def call(arguments: tuple[Any, ...], keywords: dict[str, Any]) -> Any:
        return handler(*arguments, **{aliases.get(k, k): v for k, v in keywords.items()})

    @functools.wraps(handler)
    async def async_wrapper(*arguments: Any, **keywords: Any) -> Any:
        try:
            result = await call(arguments, keywords)
        except Exception as error:
            if (marked := await capturer.capture_async(error)) is None:
                raise
            raise marked from error
        return result if (marked := await capturer.capture_async(result)) is None else marked

    @functools.wraps(handler)
    def sync_wrapper(*arguments: Any, **keywords: Any) -> Any:
        try:
            result = call(arguments, keywords)
        except Exception as error:
            if (marked := capturer.capture_sync(error)) is None:
                raise
            raise marked from error
        return result if (marked := capturer.capture_sync(result)) is None else marked

    is_async = any(map(inspect.iscoroutinefunction, (handler, type(handler).__call__)))
    return cast(Handler, async_wrapper if is_async else sync_wrapper)


def _aliases(handler: Callable[..., Any]) -> dict[str, str]:
    """Map the aliases of a handler's parameters to their names.

    The SDK turns `Field(alias=…)` into the parameter's name only for a bare function.
    """
    try:
        parameters = inspect.signature(handler, follow_wrapped=False, eval_str=True).parameters
    except (NameError, TypeError, ValueError):
        return {}
    return {
        alias: name
        for name, parameter in parameters.items()
        for annotation in (parameter.default, *get_args(parameter.annotation)[1:])
        if isinstance(alias := getattr(annotation, "alias", None), str) and alias not in parameters
    }


@dataclass
class _Session:
    captures: int = 0


@functools.lru_cache(_MAX_SESSIONS)
def _session(url: str, product: str, session_id: Hashable) -> _Session:
    return _Session()


@dataclass(frozen=True)
class _Capturer:
    """Files one tool's errors. A capture returns the outcome with its feedback id, or None."""

    tool_name: str
    sender: Sender
    classifier: Callable[[Any, str], bool]
    session_id: Hashable | Callable[[], Hashable]
    cap: int
    timeout: float

    async def capture_async(self, outcome: Any) -> Any:
        reservation = self._reserve(outcome)
        return await self._file(outcome, *reservation) if reservation else None

    def capture_sync(self, outcome: Any) -> Any:
        if not (reservation := self._reserve(outcome)):
            return None
        filed: list[Any] = []
        # On a thread of its own, since this one may be running an event loop already.
        thread = threading.Thread(
            target=contextvars.copy_context().run,
            args=[lambda: filed.append(asyncio.run(self._file(outcome, *reservation)))],
            daemon=True,
        )
        thread.start()
        thread.join(self.timeout)
        return filed[0] if filed else None

    def _reserve(self, outcome: Any) -> tuple[_Failure, _Session] | None:
        """Count the capture before it is sent, so that parallel calls cannot pass the cap."""
        try:
            failure = _failure_in(outcome)
            if not failure or not self.classifier(failure.code, self.tool_name):
                return None
            session_id = self.session_id() if callable(self.session_id) else self.session_id
            with _counting:
                session = _session(self.sender.url, self.sender.product, session_id)
                if session.captures >= self.cap:
                    return None
                session.captures += 1
            return failure, session
        except Exception:
            _log.exception("The outcome of %s could not be classified", self.tool_name)
            return None

    async def _file(self, outcome: Any, failure: _Failure, session: _Session) -> Any:
        try:
            code = str(failure.code.value if isinstance(failure.code, Enum) else failure.code)
            headline = f"{self.tool_name} failed with {code}"
            first_line = failure.message.strip().partition("\n")[0]
            feedback_id = await self.sender.send(
                self.timeout,
                summary=_line(f"{headline}: {first_line}".removesuffix(": "), MAX_SUMMARY_CHARS),
                context=_clean(failure.message, MAX_CONTEXT_CHARS),
                kind="bug",
                severity="medium",
                tool_name=_line(self.tool_name, MAX_NAME_CHARS) or None,
                error_code=_line(code, MAX_NAME_CHARS) or None,
            )
            return _with_feedback_id(outcome, feedback_id)
        except NotSent as reason:
            if not reason.maybe_stored:
                with _counting:
                    session.captures -= 1
            _log.warning("An error of %s was not filed: %s", self.tool_name, reason)
        except Exception:
            _log.exception("An error of %s was not filed", self.tool_name)
        return None


def _clean(text: str, limit: int) -> str:
    return scrub(redact(text[: limit + MAX_CONTEXT_CHARS]), limit)


def _line(text: str, limit: int) -> str:
    return _clean(one_line(text), limit)


def _failure_in(outcome: Any) -> _Failure | None:
    """Return the failure in an exception or a result, if it is one and has a code."""
    if isinstance(outcome, Exception):
        code = _code_in({name: getattr(outcome, name, None) for name in _CODE_KEYS})
        return None if code is None else _Failure(code, str(outcome))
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
                return _Failure(code, next(text for text in messages if isinstance(text, str)))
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


def _with_feedback_id(outcome: Any, feedback_id: str) -> Any:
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
        outcome = {**outcome, "content": [*outcome["content"], {"type": "text", "text": id_text}]}
    return {**outcome, **added}


def _visible_copy(error: Exception, text: str, added: dict[str, str]) -> Exception:
    """Return a copy of an error whose text reaches the model.

    The SDK shows the model only a `ToolError`'s text, and callers catch their own class.
    """
    if isinstance(error, MCPError):
        data = {} if error.data is None else error.data
        return MCPError(error.code, text, data | added if isinstance(data, dict) else data)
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
