"""File a tool's user-facing errors as feedback. If that fails, the call is unaffected."""

import asyncio
import contextvars
import functools
import inspect
import logging
import threading
from collections.abc import Callable, Collection, Hashable
from dataclasses import dataclass
from typing import Any, TypeVar, cast, get_args

from harnez.feedback.constants import (
    MAX_CONTEXT_CHARS,
    MAX_NAME_CHARS,
    MAX_SUMMARY_CHARS,
    one_line,
)
from harnez.feedback.personal_data import scrub
from harnez.feedback.sender import GetAuthToken, NotSent, Sender
from harnez.feedback.tool_errors import ToolFailure, failure_in, with_feedback_id
from harnez.redact import redact

Handler = TypeVar("Handler", bound=Callable[..., Any])

_MAX_SESSIONS = 100_000

_log = logging.getLogger("harnez.feedback")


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


class _CaptureCounts:
    """Captures by session. The least recently used are dropped, so that memory is bounded."""

    def __init__(self) -> None:
        self._counts: dict[Hashable, int] = {}
        self._lock = threading.Lock()

    def reserve(self, session: Hashable, cap: int) -> bool:
        with self._lock:
            used = self._counts.pop(session, 0)
            self._counts[session] = used + 1 if used < cap else used
            if len(self._counts) > _MAX_SESSIONS:
                del self._counts[next(iter(self._counts))]
            return used < cap

    def release(self, session: Hashable) -> None:
        with self._lock:
            if self._counts.get(session):
                self._counts[session] -= 1


_counts = _CaptureCounts()


@dataclass(frozen=True)
class _Capturer:
    """Each method returns the outcome with its feedback id, or None to leave it untouched."""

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

    def _reserve(self, outcome: Any) -> tuple[ToolFailure, Hashable] | None:
        """Count the capture before it is sent, so that parallel calls cannot pass the cap."""
        try:
            failure = failure_in(outcome)
            if not failure or not self.classifier(failure.code, self.tool_name):
                return None
            session_id = self.session_id() if callable(self.session_id) else self.session_id
            session = (self.sender.url, self.sender.product, session_id)
            return (failure, session) if _counts.reserve(session, self.cap) else None
        except Exception:
            _log.exception("The outcome of %s could not be classified", self.tool_name)
            return None

    async def _file(self, outcome: Any, failure: ToolFailure, session: Hashable) -> Any:
        try:
            headline = f"{self.tool_name} failed with {failure.code_text}"
            first_line = failure.message.strip().partition("\n")[0]
            feedback_id = await self.sender.send(
                self.timeout,
                summary=_line(f"{headline}: {first_line}".removesuffix(": "), MAX_SUMMARY_CHARS),
                context=_clean(failure.message, MAX_CONTEXT_CHARS),
                kind="bug",
                severity="medium",
                tool_name=_line(self.tool_name, MAX_NAME_CHARS) or None,
                error_code=_line(failure.code_text, MAX_NAME_CHARS) or None,
            )
            return with_feedback_id(outcome, feedback_id)
        except NotSent as reason:
            if not reason.maybe_stored:
                _counts.release(session)
            _log.warning("An error of %s was not filed: %s", self.tool_name, reason)
        except Exception:
            _log.exception("An error of %s was not filed", self.tool_name)
        return None


def _clean(text: str, limit: int) -> str:
    return scrub(redact(text[: limit + MAX_CONTEXT_CHARS]), limit)


def _line(text: str, limit: int) -> str:
    return _clean(one_line(text), limit)
