"""Where each OTLP signal goes. There is no default: nothing is sent to an address nobody chose."""

import os
from dataclasses import dataclass
from urllib.parse import urlsplit

from harnez.config.schema import Export, checked_endpoint
from harnez.core.errors import HarnezError, Instruction
from harnez.core.text import quoted

_SIGNALS = ("traces", "logs")
_PROTOCOLS = ("http/protobuf", "grpc")
_NO_SETTINGS = Export()


@dataclass(frozen=True)
class Target:
    signal: str
    """`traces` or `logs`."""
    url: str
    protocol: str
    settings: Export
    """The user's, if they name this receiver; its headers must go to no other."""


def without_secrets(url: str) -> str:
    """Return a URL without its password and query."""
    parts = urlsplit(url)
    return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{parts.path}"


def find_targets(endpoint: str | None, settings: Export = _NO_SETTINGS) -> dict[str, Target]:
    """Return the signals that have somewhere to go: `endpoint`, the variables' or the config's."""
    if _variable("OTEL_SDK_DISABLED").lower() == "true":
        raise _usage_error("OTEL_SDK_DISABLED", "it turns OpenTelemetry off. Unset it to export.")
    if endpoint is None and not any(_setting(signal, "ENDPOINT")[1] for signal in _SIGNALS):
        endpoint = settings.otlp_endpoint
    found = {signal: _target(signal, endpoint, settings) for signal in _SIGNALS}
    if not any(found.values()):
        problem = "no receiver is named. Give its URL, or set OTEL_EXPORTER_OTLP_ENDPOINT."
        raise _usage_error("--endpoint", problem)
    return {
        signal: target
        for signal, target in found.items()
        if target and _variable(f"OTEL_{signal.upper()}_EXPORTER").lower() != "none"
    }


def _target(signal: str, endpoint: str | None, settings: Export) -> Target | None:
    source, url = _setting(signal, "ENDPOINT") if endpoint is None else ("--endpoint", endpoint)
    if endpoint is None and not url:
        return None
    try:
        parts = urlsplit(checked_endpoint(url))
    except ValueError as error:
        raise _usage_error(source, f"{error}.") from None
    if parts.geturl().rstrip("/") != (settings.otlp_endpoint or "").rstrip("/"):
        settings = _NO_SETTINGS
    variable, protocol = _setting(signal, "PROTOCOL")
    protocol = settings.otlp_protocol or protocol.lower() or _PROTOCOLS[0]
    if protocol not in _PROTOCOLS:
        raise _usage_error(
            variable, f"{quoted(protocol)} is not supported. Use http/protobuf or grpc."
        )
    if protocol != "grpc" and signal.upper() not in source:
        # Many receivers' manuals give the URL of traces, where this wants the base.
        base = parts.path.rstrip("/").removesuffix("/v1/traces")
        parts = parts._replace(path=f"{base}/v1/{signal}")
    return Target(signal, parts.geturl(), protocol, settings)


def _setting(signal: str, name: str) -> tuple[str, str]:
    own = f"OTEL_EXPORTER_OTLP_{signal.upper()}_{name}"
    variable = own if _variable(own) else f"OTEL_EXPORTER_OTLP_{name}"
    return variable, _variable(variable)


def _variable(name: str) -> str:
    return os.environ.get(name, "").strip()


def _usage_error(field: str, problem: str) -> HarnezError:
    return HarnezError(Instruction("harnez export otlp", field, problem), exit_code=2)
