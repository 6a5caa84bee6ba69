"""Get a receiver's headers from the file or command that the config names.

They hold keys, so no message quotes them, and harnez stores them nowhere.
"""

import os
import re
import subprocess
from urllib.parse import unquote

import msgspec

from harnez.config.schema import Export
from harnez.core import paths
from harnez.core.errors import HarnezError, Instruction
from harnez.core.files import decode_text, read_text

COMMAND_TIMEOUT = 30.0
_NAME = r"[\w.!#$%&'*+^`|~-]+"
_FILE, _COMMAND = "export.otlp_headers_file", "export.otlp_headers_command"


def read_headers(settings: Export) -> dict[str, str]:
    """Return the headers from the configured file and command.

    Where both are set, the command's headers win.
    """
    headers: dict[str, str] = {}
    if settings.otlp_headers_file:
        headers |= _parse(_read_file(settings.otlp_headers_file), _FILE)
    if settings.otlp_headers_command:
        headers |= _parse(_run(settings.otlp_headers_command), _COMMAND)
    return headers


def _read_file(path: str) -> str:
    try:
        return read_text(os.path.expanduser(path))
    except OSError as error:
        problem = f"{path} cannot be read ({error.strerror}). Check its path and permissions."
        raise _error(_FILE, problem) from None


def _run(command: str) -> str:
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
        raise _error(_COMMAND, problem) from None
    if done.returncode:
        raise _error(_COMMAND, f"it exited with {done.returncode}. Run it yourself to see why.")
    return decode_text(done.stdout, _COMMAND)


def _parse(text: str, field: str) -> dict[str, str]:
    try:
        pairs = _pairs(text.strip())
    except ValueError:
        pairs = []
    headers = {name.strip().lower(): value.strip() for name, value in pairs}
    # The libraries would put a header that they refuse into their error.
    if not headers or not all(
        re.fullmatch(_NAME, name, re.ASCII) and re.fullmatch("[ -~]+", value)
        for name, value in headers.items()
    ):
        problem = (
            "this gives no valid headers. Give `Name: value` lines, or a JSON object of texts."
        )
        raise _error(field, problem)
    return headers


def _pairs(text: str) -> list[tuple[str, str]]:
    if text.startswith("{"):
        return list(msgspec.json.decode(text, type=dict[str, str]).items())
    pairs = []
    for line in map(str.strip, text.split("\n")):
        if not line or line.startswith("#"):
            continue
        if re.match(rf"{_NAME}\s*:", line):
            name, _, value = line.partition(":")
            pairs.append((name, value))
            continue
        for pair in line.split(","):  # As in OTEL_EXPORTER_OTLP_HEADERS.
            name, _, value = pair.partition("=")
            pairs.append((name, unquote(value)))
    return pairs


def _error(field: str, problem: str) -> HarnezError:
    return HarnezError(Instruction(paths.user_config(), field, f"{problem} Nothing was sent."))
