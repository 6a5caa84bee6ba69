"""Refuse each request that lacks the link's token, and add security headers to the rest."""

import secrets
import time
from hmac import compare_digest

from starlette.datastructures import MutableHeaders
from starlette.requests import Request
from starlette.responses import PlainTextResponse, RedirectResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from harnez.core.errors import Instruction

_LOOPBACK_HOSTS = ("127.0.0.1", "localhost", "[::1]")
_OPENING_TIMEOUT = 60
_HEADERS = {
    # Plotly sets styles inline. No script runs but our own files.
    "content-security-policy": "default-src 'none'; script-src 'self'; connect-src 'self'; "
    "style-src 'self' 'unsafe-inline'; img-src 'self'; form-action 'self'; base-uri 'none'; "
    "frame-ancestors 'none'",
    "referrer-policy": "no-referrer",
    "x-content-type-options": "nosniff",
    "cross-origin-resource-policy": "same-origin",
    "cache-control": "no-store",
}


class AccessCheck:
    """Guards an app. The token is in each URL, since a cookie would go to other ports too."""

    def __init__(self, app: ASGIApp, token: str) -> None:
        self._app = app
        self._token = token
        self._single_use: dict[str, float] = {}
        """Each token that has not been used, with the time at which it ends."""

    def single_use_token(self) -> str:
        """Return a token that leads to the real one, once and within a minute.

        It is for a browser's arguments, which every user of the machine can read.
        """
        token = secrets.token_urlsafe(24)
        self._single_use[token] = time.monotonic() + _OPENING_TIMEOUT
        return token

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, value in _HEADERS.items():
                    headers.setdefault(name, value)
            await send(message)

        await self._app_for(Request(scope))(scope, receive, send_with_headers)

    def _app_for(self, request: Request) -> ASGIApp:
        host = request.headers.get("host", "").lower()
        name, _, port = host.rpartition(":")
        # Any port will do, as a tunnel changes it. A name that DNS could point here will not.
        if (name if port.isdecimal() else host) not in _LOOPBACK_HOSTS:
            problem = "only 127.0.0.1 and localhost are served. Open the link as it was printed."
            return _denial("Host", problem)
        given = request.query_params.get("token", "")
        if time.monotonic() < self._single_use.pop(given, 0):
            return RedirectResponse(f"/?token={self._token}", 303)
        if not compare_digest(given.encode(errors="replace"), self._token.encode()):
            problem = (
                "it is missing or out of date. Open the link that `harnez dashboard` printed; "
                "each run has its own."
            )
            return _denial("token", problem)
        return self._app


def _denial(field: str, problem: str) -> ASGIApp:
    return PlainTextResponse(f"{Instruction('harnez dashboard', field, problem)}\n", 403)
