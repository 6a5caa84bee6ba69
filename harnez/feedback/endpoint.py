"""The ASGI app that takes feedback from MCP servers."""

import logging
import math
import os
import re
import time
from collections import deque
from collections.abc import Awaitable, Collection, Mapping, Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any, Protocol, runtime_checkable

import anyio
import jwt
from pydantic import ValidationError
from starlette.applications import Starlette
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse
from starlette.routing import Route

from harnez.core.errors import Instruction
from harnez.core.project import find_project
from harnez.feedback.api import ROUTE, Submission, call_maybe_async
from harnez.feedback.entry import FeedbackEntry, new_entry, redacted, validation_problems
from harnez.feedback.folder import Folder
from harnez.feedback.personal_data import DESCRIPTIONS, personal_data_in
from harnez.feedback.settings import FeedbackSettings
from harnez.feedback.tokens import Verifier

MAX_REQUEST_BYTES = 128 << 10
_BODY_TIMEOUT = 30
_WINDOW_SECONDS = 60
_MAX_OPERATORS = 10_000

_log = logging.getLogger("harnez.feedback")


@runtime_checkable
class FeedbackStorage(Protocol):
    """Where the endpoint keeps entries. A method may be async, or sync and run on a thread."""

    def create(self, entry: FeedbackEntry) -> object:
        """Keep `entry` under `entry.id`, or raise. What it returns is not used."""

    def get_by_id(self, short_id: str) -> FeedbackEntry | Awaitable[FeedbackEntry | None] | None:
        """Return the entry with this id, or None."""


class FileStorage:
    """Entry files, in `folder` or else where `harnez feedback list` looks from here."""

    def __init__(self, folder: str | os.PathLike[str] | None = None) -> None:
        path = FeedbackSettings(find_project()).folder if folder is None else Path(folder)
        self._folder = Folder(path.absolute(), str(path))

    def create(self, entry: FeedbackEntry) -> None:
        self._folder.add(entry)

    def get_by_id(self, short_id: str) -> FeedbackEntry | None:
        return next((s.entry for s in self._folder.read().entries if s.entry.id == short_id), None)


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
    store = FileStorage() if storage is None else storage

    @lru_cache(_MAX_OPERATORS)
    def request_times(operator: str) -> deque[float]:
        return deque(maxlen=rate_limit)

    async def authenticate(request: Request) -> str:
        email = await _operator_email(request, verifier)
        _count_request(request_times(email.lower()))
        return email

    async def create(request: Request) -> JSONResponse:
        email = await authenticate(request)
        fields = _submission(await _body(request)).model_dump()
        body = fields.pop("context") or ""
        written = new_entry(**fields, body=body, reported_by=email)
        entry = await anyio.to_thread.run_sync(redacted, written, redact_patterns)
        await _call_storage(store.create, entry)
        return JSONResponse({"short_id": entry.id}, 201)

    async def read(request: Request) -> JSONResponse:
        email = await authenticate(request)
        entry = await _call_storage(store.get_by_id, request.path_params["short_id"])
        if entry is None or entry.reported_by.lower() != email.lower():
            problem = "you have no such feedback. Check the id."
            raise _HttpError(404, "not_found", {"short_id": problem})
        shown = entry.model_dump(include={"summary", "kind", "severity", "status"})
        return JSONResponse({"short_id": entry.id, **shown})

    async def error_response(request: Request, error: Exception) -> JSONResponse:
        assert isinstance(error, _HttpError)
        return error.response

    routes = [Route(ROUTE, create, methods=["POST"]), Route(ROUTE + "/{short_id}", read)]
    return Starlette(routes=routes, exception_handlers={_HttpError: error_response})


class _HttpError(Exception):
    """An error response, with an instruction for each field in `problems`."""

    def __init__(self, status: int, error: str, problems: Mapping[str, str], **more: Any) -> None:
        message = "\n".join(str(Instruction(ROUTE, *problem)) for problem in problems.items())
        headers = {"WWW-Authenticate": "Bearer"} if status == 401 else {}
        self.response = JSONResponse({"error": error, "message": message, **more}, status, headers)


async def _operator_email(request: Request, verifier: Verifier) -> str:
    scheme, _, token = request.headers.get("authorization", "").partition(" ")
    if scheme.lower() != "bearer" or not token.strip():
        raise _HttpError(401, "unauthorized", {"token": 'there is none. Send "Bearer <JWT>".'})
    try:
        claims = await call_maybe_async(verifier.claims, token.strip())
    except jwt.PyJWKClientConnectionError as error:
        _log.error("The JWKS could not be fetched: %s", error)
        problem = "the signing keys could not be fetched. Try again later."
        raise _HttpError(503, "unavailable", {"token": problem}) from None
    except jwt.PyJWTError as error:
        problem = f"it is not valid ({str(error)[:200]}). Sign in again."
        raise _HttpError(401, "unauthorized", {"token": problem}) from None
    email = claims.get("email")
    usable = isinstance(email, str) and re.fullmatch(r"[^\s@]{1,64}@[^\s@]{1,230}", email)
    if not usable or claims.get("email_verified") in (False, "false"):
        problem = 'it has no "email" claim, or an unverified one. Use a token that has one.'
        raise _HttpError(401, "unauthorized", {"token": problem})
    return str(email)


async def _body(request: Request) -> bytes:
    problem = f"it is larger than {MAX_REQUEST_BYTES:,} bytes. Shorten the context."
    body = bytearray()
    try:
        with anyio.fail_after(_BODY_TIMEOUT):
            async for chunk in request.stream():
                body += chunk
                if len(body) > MAX_REQUEST_BYTES:
                    raise _HttpError(413, "too_large", {"body": problem})
    except (TimeoutError, ClientDisconnect):
        problem = "it did not arrive whole. Send it again."
        raise _HttpError(408, "timeout", {"body": problem}) from None
    return bytes(body).removeprefix(b"\xef\xbb\xbf")


def _submission(body: bytes) -> Submission:
    try:
        submission = Submission.model_validate_json(body)
    except ValidationError as invalid:
        if not invalid.errors()[0]["loc"]:
            problem = 'it is not a JSON object. Send one like {"summary": "Export drops a row"}.'
            raise _HttpError(400, "invalid", {"body": problem}) from None
        problems = {each.field: each.text for each in validation_problems(invalid, ROUTE)}
        raise _HttpError(422, "invalid", problems) from None
    found = {name: kinds for name, text in submission if (kinds := personal_data_in(text or ""))}
    if found:
        fix = "Take that out, or say it in words; feedback must hold no personal data or markup."
        problems = {
            name: f"it holds {' and '.join(DESCRIPTIONS[kind] for kind in kinds)}. {fix}"
            for name, kinds in found.items()
        }
        raise _HttpError(422, "personal_data", problems, found=found)
    return submission


async def _call_storage(method: Any, argument: Any) -> Any:
    try:
        return await call_maybe_async(method, argument)
    except Exception:
        _log.exception("The feedback storage failed")
        raise _HttpError(503, "unavailable", {"storage": "it failed. Try again later."}) from None


def _count_request(times: deque[float]) -> None:
    """Add this request to an operator's latest ones, or refuse it if they are too many."""
    now = time.monotonic()
    if len(times) == times.maxlen and (wait := math.ceil(times[0] + _WINDOW_SECONDS - now)) > 0:
        problem = f"the limit is {times.maxlen} requests a minute. Try again in {wait}s."
        error = _HttpError(429, "rate_limited", {"rate": problem})
        error.response.headers["Retry-After"] = str(wait)
        raise error
    times.append(now)
