"""Find the receiver of each OTLP signal, and the headers that it needs.

There is no default receiver: nothing is sent to an address that nobody chose. Headers hold keys, so
no message quotes them, and harnez stores them nowhere.
"""

import os
import re
import subprocess
from dataclasses import dataclass
from urllib.parse import unquote, urlsplit

import msgspec

from harnez.config.schema import Export, checked_endpoint
from harnez.core import paths
from harnez.core.errors import HarnezError, Instruction
from harnez.core.files import decode_text, read_text
from harnez.core.text import quoted

_SIGNALS = ("traces", "logs")
_PROTOCOLS = ("http/protobuf", "grpc")
NO_SETTINGS = Export()

COMMAND_TIMEOUT = 30.0
_HEADER_NAME = r"[\w.!#$%&'*+^`|~-]+"
_FILE, _COMMAND = "export.otlp_headers_file", "export.otlp_headers_command"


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


def find_targets(endpoint: str | None, settings: Export = NO_SETTINGS) -> dict[str, Target]:
    """Return each signal's receiver: `endpoint`, or else the variables', or else the config's."""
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
        settings = NO_SETTINGS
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
    """Return the name and value of the signal's own variable, or else of the general one."""
    own = f"OTEL_EXPORTER_OTLP_{signal.upper()}_{name}"
    variable = own if _variable(own) else f"OTEL_EXPORTER_OTLP_{name}"
    return variable, _variable(variable)


def _variable(name: str) -> str:
    return os.environ.get(name, "").strip()


def _usage_error(field: str, problem: str) -> HarnezError:
    return HarnezError(Instruction("harnez export otlp", field, problem), exit_code=2)


def read_headers(settings: Export) -> dict[str, str]:
    """Return the headers from the configured file and command.

    Where both are set, the command's headers win.
    """
    headers: dict[str, str] = {}
    if settings.otlp_headers_file:
        headers |= _parse_headers(_read_file(settings.otlp_headers_file), _FILE)
    if settings.otlp_headers_command:
        headers |= _parse_headers(_run_command(settings.otlp_headers_command), _COMMAND)
    return headers


def _read_file(path: str) -> str:
    try:
        return read_text(os.path.expanduser(path))
    except OSError as error:
        problem = f"{path} cannot be read ({error.strerror}). Check its path and permissions."
        raise _headers_error(_FILE, problem) from None


def _run_command(command: str) -> str:
    try:
        done = subprocess.run(
            command,
            shell=True,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            timeout=COMMAND_TIMEOUT,
        )
    except subprocess.TimeoutExpired:
        problem = (
            f"it did not end within {COMMAND_TIMEOUT:g} s. Make sure that it asks for nothing."
        )
        raise _headers_error(_COMMAND, problem) from None
    if done.returncode:
        raise _headers_error(
            _COMMAND, f"it exited with {done.returncode}. Run it yourself to see why."
        )
    return decode_text(done.stdout, _COMMAND)


def _parse_headers(text: str, field: str) -> dict[str, str]:
    try:
        pairs = _pairs(text.strip())
    except ValueError:
        pairs = []
    headers = {name.strip().lower(): value.strip() for name, value in pairs}
    # The libraries would put a header that they refuse into their error.
    if not headers or not all(
        re.fullmatch(_HEADER_NAME, name, re.ASCII) and re.fullmatch("[ -~]+", value)
        for name, value in headers.items()
    ):
        problem = (
            "this gives no valid headers. Give `Name: value` lines, or a JSON object of texts."
        )
        raise _headers_error(field, problem)
    return headers


def _pairs(text: str) -> list[tuple[str, str]]:
    if text.startswith("{"):
        return list(msgspec.json.decode(text, type=dict[str, str]).items())
    pairs = []
    for line in map(str.strip, text.split("\n")):
        if not line or line.startswith("#"):
            continue
        if re.match(rf"{_HEADER_NAME}\s*:", line):
            name, _, value = line.partition(":")
            pairs.append((name, value))
            continue
        for pair in line.split(","):  # As in OTEL_EXPORTER_OTLP_HEADERS.
            name, _, value = pair.partition("=")
            pairs.append((name, unquote(value)))
    return pairs


def _headers_error(field: str, problem: str) -> HarnezError:
    return HarnezError(Instruction(paths.user_config(), field, f"{problem} Nothing was sent."))
