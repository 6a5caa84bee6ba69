"""Post feedback to the endpoint with the operator's token, and offer that as an MCP tool."""

import re
from collections.abc import Awaitable, Callable
from typing import Annotated
from urllib.parse import urlsplit

import anyio
import httpx2
from mcp.server.mcpserver.exceptions import ToolError
from pydantic import Field

from harnez.feedback import Kind, Severity
from harnez.feedback.api import LOOPBACK, MAX_CONTEXT_CHARS, ROUTE, call_maybe_async
from harnez.feedback.entry import MAX_SUMMARY_CHARS
from harnez.redact import redact

GetAuthToken = Callable[[], str | Awaitable[str | None] | None]

_DESCRIPTION = (
    "Send feedback to the makers of {product}. Call this when the operator signals friction: they "
    'say that something is broken, confusing, slow or missing ("this is weird", "why can\'t I…"), '
    "or they work around a tool. Call it once for each problem, then give them the id. Leave out "
    "personal data: no email address, phone number, SSN, URL with a query string, or HTML."
)


def create_feedback_tool(
    api_base_url: str, product_name: str, get_auth_token: GetAuthToken, *, timeout: float = 10.0
) -> Callable[..., Awaitable[dict[str, str]]]:
    """Return an async function, named and described, for `server.add_tool(...)`.

    `get_auth_token()`, sync or async, gives the JWT of the operator whose call is being served.
    """
    sender = Sender(api_base_url, product_name, get_auth_token)

    async def tool(
        summary: Annotated[str, Field(max_length=MAX_SUMMARY_CHARS, description="One line.")],
        context: Annotated[
            str,
            Field(max_length=MAX_CONTEXT_CHARS, description="What they tried, expected and got."),
        ] = "",
        kind: Kind = "bug",
        severity: Severity = "medium",
        tool_name: Annotated[str | None, Field(description="The tool that it is about.")] = None,
        error_code: Annotated[str | None, Field(description="The code of its error.")] = None,
    ) -> dict[str, str]:
        written = {
            "summary": summary,
            "context": context,
            "tool_name": tool_name or "",
            "error_code": error_code or "",
        }
        sent = {name: redact(text) for name, text in written.items()}
        try:
            feedback_id = await sender.send(
                timeout,
                summary=sent["summary"][:MAX_SUMMARY_CHARS],
                context=sent["context"][:MAX_CONTEXT_CHARS],
                kind=kind,
                severity=severity,
                tool_name=sent["tool_name"] or None,
                error_code=sent["error_code"] or None,
            )
        except NotSent as failure:
            outcome = "may not have been" if failure.maybe_stored else "was not"
            raise ToolError(f"The feedback {outcome} filed: {failure}") from failure
        answer = {"feedback_id": feedback_id}
        if changed := [name for name in written if sent[name] != written[name]]:
            answer["warning"] = f"What looked like a secret was redacted in: {', '.join(changed)}."
        return answer

    tool.__name__ = tool.__qualname__ = sender.tool_name
    tool.__doc__ = _DESCRIPTION.format(product=product_name)
    return tool


class NotSent(Exception):
    """A post failed. The text says why, and is fit for the model to read."""

    def __init__(self, reason: str, *, maybe_stored: bool = False) -> None:
        super().__init__(reason)
        self.maybe_stored = maybe_stored


class Sender:
    def __init__(self, api_base_url: str, product_name: str, get_auth_token: GetAuthToken) -> None:
        address = urlsplit(api_base_url)
        if address.scheme not in ("http", "https") or not address.hostname or address.username:
            raise ValueError('api_base_url must be like "https://example.com", without credentials')
        slug = re.sub(r"[^a-z0-9_-]+", "_", product_name.lower()).strip("_")
        if not 0 < len(slug) <= 55:
            raise ValueError("product_name must have 1 to 55 letters or digits, to name a tool")
        if not callable(get_auth_token):
            raise TypeError("get_auth_token must be a function that returns the operator's JWT")
        self.url = api_base_url.rstrip("/").removesuffix(ROUTE) + ROUTE
        self.product = product_name
        self.tool_name = f"{slug}_feedback"
        self._get_auth_token = get_auth_token
        self._use_proxy = address.hostname not in LOOPBACK

    async def send(self, timeout: float, **fields: str | None) -> str:
        """Return the new entry's id within `timeout` seconds, or raise `NotSent`."""
        token = None
        try:
            with anyio.fail_after(timeout):
                token = await self._token()
                async with httpx2.AsyncClient(timeout=None, trust_env=self._use_proxy) as client:
                    response = await client.post(
                        self.url,
                        json={**fields, "product": self.product},
                        headers={"Authorization": f"Bearer {token}"},
                    )
        except httpx2.ConnectError:
            raise NotSent("the feedback service cannot be reached") from None
        except (TimeoutError, httpx2.HTTPError):
            raise NotSent("the feedback service did not answer", maybe_stored=bool(token)) from None
        return _short_id(response)

    async def _token(self) -> str:
        try:
            token = await call_maybe_async(self._get_auth_token)
        except Exception as error:
            cause = type(error).__name__
            raise NotSent(f"the operator's token could not be read ({cause})") from error
        if not isinstance(token, str) or not token.strip() or not token.isascii():
            raise NotSent("the operator is not signed in")
        return token.strip().removeprefix("Bearer ")


def _short_id(response: httpx2.Response) -> str:
    try:
        answer = response.json()
    except ValueError:
        answer = None
    answer = answer if isinstance(answer, dict) else {}
    short_id = answer.get("short_id")
    if response.is_success and isinstance(short_id, str) and re.fullmatch(r"[\w-]{1,64}", short_id):
        return short_id
    detail = f": {str(answer['message'])[:1000]}" if answer.get("message") else ""
    raise NotSent(
        f"the feedback service answered {response.status_code}{detail}",
        # A gateway that gave up does not know what the service behind it did.
        maybe_stored=response.is_success or response.status_code in (502, 504),
    )
