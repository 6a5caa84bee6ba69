"""Store each line of a stream as it arrives. A bad line costs only itself."""

import json
import os
from collections.abc import Iterator
from functools import lru_cache
from typing import BinaryIO

from pydantic import ValidationError

from harnez.calls.context import ProjectContext
from harnez.calls.event import Observation
from harnez.calls.observation import SHELL_TOOL
from harnez.core import paths
from harnez.core.durations import now
from harnez.core.errors import HarnezError, Instruction
from harnez.core.text import closest
from harnez.record.schema import VERSION, ReportedCall, microseconds
from harnez.record.writer import named_session, status_of, write_call

MAX_LINE_LENGTH = 8 << 20
_SOURCE = "harnez schema record"
_CONTEXT_CACHE_SECONDS = 5


class _BadLine(Exception):
    """Its arguments are the field and the problem. Neither quotes a value, which may be secret."""


def record_lines(stream: BinaryIO, agent: str, session_id: str | None) -> Iterator[Instruction]:
    """Yield an instruction for each line that was not stored."""
    # A stream may last for days, in which the branch and the settings change.
    context_at = lru_cache(maxsize=64)(
        lambda cwd, _period: ProjectContext(os.path.abspath(cwd) if cwd else os.curdir)
    )
    for number, line in enumerate(_lines(stream), start=1):
        try:
            if call := _parse(line):
                session = named_session(call.session_id or session_id)
                _check(call, session)
                context = context_at(call.cwd, now() // (_CONTEXT_CACHE_SECONDS * 1_000_000))
                if not write_call(_observation(call), context, call.agent or agent, session):
                    problem = f"line {number} and those after it were not stored. Make it writable."
                    raise HarnezError(Instruction(paths.store(), "store", problem))
        except _BadLine as bad:
            field, problem = bad.args
            yield Instruction(f"line {number}", field, f"{problem}; it was not stored.", _SOURCE)


def _lines(stream: BinaryIO) -> Iterator[bytes]:
    """Yield the input's lines, each cut at the limit."""
    while line := stream.readline(MAX_LINE_LENGTH + 1):
        rest = line
        while len(rest) > MAX_LINE_LENGTH and not rest.endswith(b"\n"):
            rest = stream.readline(MAX_LINE_LENGTH + 1)
        yield line


def _parse(line: bytes) -> ReportedCall | None:
    if len(line) > MAX_LINE_LENGTH:
        raise _BadLine("size", f"it is over {MAX_LINE_LENGTH >> 20} MiB. Shorten `error`")
    if not (text := line.decode("utf-8-sig", errors="replace").strip()):
        return None
    try:
        fields = json.loads(text)
    except (ValueError, RecursionError):
        fields = None
    if not isinstance(fields, dict):
        raise _BadLine(
            "syntax", 'it is not a JSON object. Write one a line, as in {"tool": "search"}'
        )
    if isinstance(version := fields.get("version"), int) and version > VERSION:
        raise _BadLine("version", f"this harnez reads version {VERSION}. Upgrade harnez")
    # Output that was cut to length may end in half a surrogate pair.
    whole = {
        key: value.encode(errors="replace").decode() if isinstance(value, str) else value
        for key, value in fields.items()
    }
    try:
        return ReportedCall.model_validate(whole)
    except ValidationError as error:
        first = error.errors()[0]
        field = str(next(iter(first["loc"]), "syntax"))[:80]
        if first["type"] == "extra_forbidden":
            nearest = closest(field, ReportedCall.model_fields)[0]
            raise _BadLine(field, f"there is no such field. Use {nearest}, or drop it") from None
        raise _BadLine(
            field, first["msg"].removeprefix("Value error, ").replace("Input", "it")
        ) from None


def _check(call: ReportedCall, session: str | None) -> None:
    if not (call.tool or call.command):
        raise _BadLine("tool", "it is missing. Name the tool, or give a shell call's `command`")
    if call.id and not session:
        problem = "an id needs a session, or two runs' calls could merge. Add it, or use --session"
        raise _BadLine("session_id", problem)
    if call.started_at and call.ended_at and call.ended_at < call.started_at:
        raise _BadLine("ended_at", "it is before started_at. Check that both have their zone")


def _observation(call: ReportedCall) -> Observation:
    status = status_of(call.outcome, call.exit_code, call.error)
    started, ended = microseconds(call.started_at), microseconds(call.ended_at)
    if call.duration_ms is not None:
        length = round(call.duration_ms * 1000)
        ended = ended or (started + length if started else now())
        started = started or ended - length
    elif status and call.id and not started:  # Its start may have come in an earlier line.
        ended = ended or now()
    return {
        "host_call_id": call.id,
        "tool": SHELL_TOOL if call.command else call.tool,
        "command": call.command,
        "subagent_id": call.subagent_id,
        "model": call.model,
        "started_at": started,
        "ended_at": ended,
        "duration_ms": None if call.duration_ms is None else round(call.duration_ms),
        "status": status,
        "exit_code": call.exit_code,
        "error": call.error,
        "expected": call.expected,
        "timeout_s": call.timeout_s,
        "timeout_source": "native" if call.timeout_s else None,
        "ticket": call.ticket,
    }
