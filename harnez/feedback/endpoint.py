"""The ASGI app that takes feedback from MCP servers."""

import logging
import math
import re
import time
from collections import deque
from collections.abc import Collection, Mapping, Sequence
from typing import Annotated, Any

import anyio
import jwt
from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError
from starlette.applications import Starlette
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse
from starlette.routing import Route

from harnez.core.errors import Instruction
from harnez.feedback.constants import MAX_CONTEXT_CHARS, ROUTE, Kind, Severity
from harnez.feedback.entry import ANY_CASE, Name, Summary, new_entry, validation_problems
from harnez.feedback.maybe_async import call_maybe_async
from harnez.feedback.personal_data import DESCRIPTIONS, personal_data_in
from harnez.feedback.storage import FeedbackStorage, FileStorage
from harnez.feedback.tokens import Verifier

MAX_REQUEST_BYTES = 128 << 10
_BODY_TIMEOUT = 30
_WINDOW_SECONDS = 60

_log = logging.getLogger("harnez.feedback")

_Optional = Annotated[Name | None, BeforeValidator(lambda value: None if value == "" else value)]


class Submission(BaseModel):
    """A request to POST /api/feedback. Other fields are ignored; the token names the operator."""

    model_config = ConfigDict(title="Feedback request", coerce_numbers_to_str=True)

    summary: Summary
    context: Annotated[str, Field(max_length=MAX_CONTEXT_CHARS)] | None = None
    kind: Annotated[Kind, ANY_CASE] = "bug"
    severity: Annotated[Severity, ANY_CASE] = "medium"
    product: _Optional = None
    tool_name: _Optional = None
    error_code: _Optional = None


def create_feedback_app(
    *,
    audience: str,
    key: str | bytes | None = None,
    jwks: str | Mapping[str, Any] | None = None,
    issuer: str | None = None,
    algorithms: Collection[str] | None = None,
    storage: FeedbackStorage | None = None,
    rate_limit: int = 30,
    redact_patterns: Sequence[str] = (),
) -> Starlette:
    """Return an app that serves `POST /api/feedback` and `GET /api/feedback/{short_id}`.

    Give either `key` (a PEM public key or a shared secret) or `jwks` (its URL or its content);
    `ValueError` is raised otherwise. `rate_limit` is requests a minute for each operator.
    """
    verifier = Verifier(audience, key, jwks, issuer, algorithms)
    if rate_limit < 1:
        raise ValueError("the rate limit must be at least 1 request a minute")
    limiter = _RateLimiter(rate_limit)
    store = FileStorage() if storage is None else storage

    async def authenticate(request: Request) -> str:
        email = await _operator_email(request, verifier)
        limiter.count(email.lower())
        return email

    async def create(request: Request) -> JSONResponse:
        email = await authenticate(request)
        fields = _submission(await _body(request)).model_dump()
        body = fields.pop("context") or ""
        entry = await call_maybe_async(
            lambda: new_entry(redact_patterns, **fields, body=body, reported_by=email)
        )
        await _call_storage(store.create, entry)
        return JSONResponse({"short_id": entry.id}, 201)

    async def read(request: Request) -> JSONResponse:
        email = await authenticate(request)
        entry = await _call_storage(store.get_by_id, request.path_params["short_id"])
        if entry is None or entry.reported_by.lower() != email.lower():
            raise _HttpError(
                404, "not_found", "short_id", "you have no such feedback. Check the id."
            )
        shown = entry.model_dump(include={"summary", "kind", "severity", "status"})
        return JSONResponse({"short_id": entry.id, **shown})

    async def error_response(request: Request, error: Exception) -> JSONResponse:
        assert isinstance(error, _HttpError)
        return JSONResponse(error.body, error.status, error.headers)

    routes = [Route(ROUTE, create, methods=["POST"]), Route(ROUTE + "/{short_id}", read)]
    return Starlette(routes=routes, exception_handlers={_HttpError: error_response})


class _HttpError(Exception):
    def __init__(self, status: int, error: str, field: str = "", text: str = "") -> None:
        self.status = status
        self.headers = {"WWW-Authenticate": "Bearer"} if status == 401 else {}
        self.body: dict[str, Any] = {"error": error}
        self.with_problems([Instruction(ROUTE, field, text)])

    def with_problems(self, problems: list[Instruction], **more: Any) -> "_HttpError":
        self.body |= {"message": "\n".join(map(str, problems)), **more}
        return self


async def _operator_email(request: Request, verifier: Verifier) -> str:
    scheme, _, token = request.headers.get("authorization", "").partition(" ")
    if scheme.lower() != "bearer" or not token.strip():
        raise _HttpError(401, "unauthorized", "token", 'there is none. Send "Bearer <JWT>".')
    try:
        claims = await call_maybe_async(verifier.claims, token.strip())
    except jwt.PyJWKClientConnectionError as error:
        _log.error("The JWKS could not be fetched: %s", error)
        problem = "the signing keys could not be fetched. Try again later."
        raise _HttpError(503, "unavailable", "token", problem) from None
    except jwt.PyJWTError as error:
        problem = f"it is not valid ({str(error)[:200]}). Sign in again."
        raise _HttpError(401, "unauthorized", "token", problem) from None
    email = claims.get("email")
    usable = isinstance(email, str) and re.fullmatch(r"[^\s@]{1,64}@[^\s@]{1,230}", email)
    if not usable or claims.get("email_verified") in (False, "false"):
        problem = 'it has no "email" claim, or an unverified one. Use a token that has one.'
        raise _HttpError(401, "unauthorized", "token", problem)
    return str(email)


async def _body(request: Request) -> bytes:
    problem = f"it is larger than {MAX_REQUEST_BYTES:,} bytes. Shorten the context."
    body = bytearray()
    try:
        with anyio.fail_after(_BODY_TIMEOUT):
            async for chunk in request.stream():
                body += chunk
                if len(body) > MAX_REQUEST_BYTES:
                    raise _HttpError(413, "too_large", "body", problem)
    except (TimeoutError, ClientDisconnect):
        raise _HttpError(
            408, "timeout", "body", "it did not arrive whole. Send it again."
        ) from None
    return bytes(body).removeprefix(b"\xef\xbb\xbf")


def _submission(body: bytes) -> Submission:
    try:
        submission = Submission.model_validate_json(body)
    except ValidationError as invalid:
        if not invalid.errors()[0]["loc"]:
            problem = 'it is no JSON object. Send one like {"summary": "Export drops a row"}.'
            raise _HttpError(400, "invalid", "body", problem) from None
        raise _HttpError(422, "invalid").with_problems(
            validation_problems(invalid, ROUTE)
        ) from None
    found = {name: kinds for name, text in submission if (kinds := personal_data_in(text or ""))}
    if found:
        fix = "Take that out, or say it in words; feedback must hold no personal data or markup."
        problems = [
            Instruction(
                ROUTE, name, f"it holds {' and '.join(DESCRIPTIONS[k] for k in kinds)}. {fix}"
            )
            for name, kinds in found.items()
        ]
        raise _HttpError(422, "personal_data").with_problems(problems, found=found)
    return submission


async def _call_storage(method: Any, argument: Any) -> Any:
    try:
        return await call_maybe_async(method, argument)
    except Exception:
        _log.exception("The feedback storage failed")
        raise _HttpError(503, "unavailable", "storage", "it failed. Try again later.") from None


class _RateLimiter:
    """A sliding window for each operator. Only the event loop's thread uses it."""

    def __init__(self, limit: int) -> None:
        self._limit = limit
        self._times: dict[str, deque[float]] = {}

    def count(self, operator: str) -> None:
        now = time.monotonic()
        # The dictionary is in order of last use, so idle operators are at its start.
        while self._times:
            oldest = next(iter(self._times))
            if self._times[oldest][-1] >= now - _WINDOW_SECONDS:
                break
            del self._times[oldest]
        times = self._times.get(operator) or deque(maxlen=self._limit)
        if len(times) == self._limit and (wait := math.ceil(times[0] + _WINDOW_SECONDS - now)) > 0:
            problem = f"the limit is {self._limit} requests a minute. Try again in {wait}s."
            error = _HttpError(429, "rate_limited", "rate", problem)
            error.headers["Retry-After"] = str(wait)
            raise error
        times.append(now)
        self._times.pop(operator, None)
        self._times[operator] = times
