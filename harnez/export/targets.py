"""Where each OTLP signal goes. There is no default: nothing is sent to an address nobody chose."""

import os
from dataclasses import dataclass
from urllib.parse import urlsplit

from harnez.config.export import checked_endpoint
from harnez.core.errors import HarnezError, Instruction
from harnez.core.text import quoted

_PROTOCOLS = ("http/protobuf", "grpc")


@dataclass(frozen=True)
class Target:
    signal: str
    """`traces` or `logs`."""
    url: str
    protocol: str

    @property
    def shown(self) -> str:
        """The URL without a password or query."""
        parts = urlsplit(self.url)
        return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{parts.path}"


def find_targets(endpoint: str | None) -> dict[str, Target]:
    """Return the signals that have somewhere to go. `endpoint` overrides the variables."""
    if _variable("OTEL_SDK_DISABLED").lower() == "true":
        raise _usage_error("OTEL_SDK_DISABLED", "it turns OpenTelemetry off. Unset it to export.")
    found = {signal: _target(signal, endpoint) for signal in ("traces", "logs")}
    if not any(found.values()):
        problem = "no receiver is named. Give its URL, or set OTEL_EXPORTER_OTLP_ENDPOINT."
        raise _usage_error("--endpoint", problem)
    return {
        signal: target
        for signal, target in found.items()
        if target and _variable(f"OTEL_{signal.upper()}_EXPORTER").lower() != "none"
    }


def _target(signal: str, endpoint: str | None) -> Target | None:
    source, url = _setting(signal, "ENDPOINT") if endpoint is None else ("--endpoint", endpoint)
    if endpoint is None and not url:
        return None
    try:
        parts = urlsplit(checked_endpoint(url))
    except ValueError as error:
        raise _usage_error(source, f"{error}.") from None
    variable, protocol = _setting(signal, "PROTOCOL")
    protocol = protocol.lower() or _PROTOCOLS[0]
    if protocol not in _PROTOCOLS:
        raise _usage_error(
            variable, f"{quoted(protocol)} is not supported. Use http/protobuf or grpc."
        )
    if protocol != "grpc" and signal.upper() not in source:
        # Many receivers' manuals give the URL of traces, where this wants the base.
        base = parts.path.rstrip("/").removesuffix("/v1/traces")
        parts = parts._replace(path=f"{base}/v1/{signal}")
    return Target(signal, parts.geturl(), protocol)


def _setting(signal: str, name: str) -> tuple[str, str]:
    own = f"OTEL_EXPORTER_OTLP_{signal.upper()}_{name}"
    variable = own if _variable(own) else f"OTEL_EXPORTER_OTLP_{name}"
    return variable, _variable(variable)


def _variable(name: str) -> str:
    return os.environ.get(name, "").strip()


def _usage_error(field: str, problem: str) -> HarnezError:
    return HarnezError(Instruction("harnez export otlp", field, problem), exit_code=2)
