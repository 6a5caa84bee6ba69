"""An HTTP session that fails on answers which the SDK's exporters would count as delivered."""

import os
from importlib.metadata import entry_points
from typing import Any
from urllib.parse import urljoin

import requests

from harnez.export.targets import without_secrets


class NotAccepted(Exception):
    """The exporter catches it, and logs its text as the reason."""


def checking_session(signal: str) -> requests.Session:
    session = _session_of_provider(signal) or requests.Session()
    session.hooks["response"].append(_check_response)
    return session


def _session_of_provider(signal: str) -> requests.Session | None:
    """An exporter that is given a session no longer asks the user's credential provider for one."""
    for infix in ("", f"{signal.upper()}_"):
        if name := os.environ.get(f"OTEL_PYTHON_EXPORTER_OTLP_HTTP_{infix}CREDENTIAL_PROVIDER"):
            providers = entry_points(group="opentelemetry_otlp_credential_provider")
            session: requests.Session = providers[name].load()()
            return session
    return None


def _check_response(response: requests.Response, **_: Any) -> None:
    body = response.content  # Reading it frees the connection.
    if 300 <= response.status_code < 400:
        # Following it would take the calls and the headers to an address that nobody chose.
        location = without_secrets(urljoin(response.url, response.headers.get("Location", "")))
        raise NotAccepted(
            f"{response.status_code}, a redirect to {location}, which is not followed"
        )
    if response.ok and body.lstrip().startswith(b"<"):
        raise NotAccepted("the answer is a web page, such as a proxy's login page")
