"""Post feedback to the endpoint, with the operator's own token."""

import re
from collections.abc import Awaitable, Callable
from urllib.parse import urlsplit

import anyio
import httpx2

from harnez.feedback.constants import LOOPBACK, ROUTE
from harnez.feedback.maybe_async import call_maybe_async

GetAuthToken = Callable[[], str | Awaitable[str | None] | None]


class NotSent(Exception):
    """The text says why, and is fit for the model to read."""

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
            raise NotSent(
                f"the operator's token could not be read ({type(error).__name__})"
            ) from error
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
