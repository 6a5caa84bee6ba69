"""An event as a row of `internal.events`, which is how ingestion and derivation hold it.

A struct is read from JSON, kept and written several times as cheaply as a dict.
"""

from collections.abc import Mapping
from contextlib import suppress
from typing import Annotated

import msgspec
from msgspec import Meta, Struct, structs

from harnez.calls.long_texts import Spilled

LATEST_TIME = 1 << 52
OWN_RUNS = ("wrapper", "exec")
"""The sources in which harnez itself saw the command run."""

_Time = Annotated[int, Meta(ge=0, lt=LATEST_TIME)]
_Integer = Annotated[int, Meta(ge=-(1 << 31), lt=1 << 31)]
_BigInteger = Annotated[int, Meta(gt=-(1 << 63), le=(1 << 63) - 1)]


class StoredEvent(Struct, omit_defaults=True, gc=False):
    """`calls/event.py` describes the fields. Each has a value that its column takes, or None."""

    id: str
    kind: str
    ts: _Time
    session_id: str
    agent: str | None = None
    source: str | None = None
    cwd: str | None = None
    project: str | None = None
    project_id: str | None = None
    checkout: str | None = None
    tracked: bool | None = None
    started_at: _Time | None = None
    ended_at: _Time | None = None
    duration_ms: _BigInteger | None = None
    status: str | None = None
    exit_code: _Integer | None = None
    error: str | None = None
    timeout_s: float | None = None
    timeout_source: str | None = None
    was_listening: bool | None = None
    status_hidden: bool | None = None
    expected: bool | None = None
    tool: str | None = None
    ref: str | None = None
    named: bool | None = None
    digest: str | None = None
    command: str | None = None
    host_session: str | None = None
    host_call_id: str | None = None
    subagent_id: str | None = None
    model: str | None = None
    file: str | None = None
    remote: str | None = None
    ticket: str | None = None
    branch_ticket: str | None = None
    origin: str | None = None
    inherited: bool | None = None
    waited: bool | None = None
    request: str | None = None
    input_tokens: _Integer | None = None
    cache_read_tokens: _Integer | None = None
    cache_write_tokens: _Integer | None = None
    cache_write_1h_tokens: _Integer | None = None
    output_tokens: _Integer | None = None
    provider: str | None = None
    service_tier: str | None = None
    host_cost_usd: float | None = None
    output_chars: _Integer | None = None
    is_compaction: bool | None = None
    polled: bool | None = None
    unread: str | None = None
    adapter_version: _Integer | None = None
    recording: bool | None = None
    on_branch: bool | None = None
    output_result: str | None = None
    status_result: str | None = None
    suspect: str | None = None
    facts_version: _Integer | None = None
    program: str | None = None
    task: str | None = None
    exit_masked: bool | None = None
    one_is_answer: bool | None = None
    two_is_answer: bool | None = None
    silent_one_is_answer: bool | None = None
    runs_exec: bool | None = None
    runs_rate: bool | None = None
    only_rates: bool | None = None
    effect: str | None = None
    is_check: bool | None = None
    check_kind: str | None = None
    wait_kind: str | None = None
    score: _Integer | None = None
    summary: str | None = None
    target: str | None = None
    data: str | None = None
    batch: int = 0
    """The one that stored it."""
    v: int | None = None
    """The format of the journal line that it was read from. It is no column."""

    @property
    def own_session(self) -> str:
        return self.host_session or self.session_id


def as_stored(event: Mapping[str, object]) -> StoredEvent:
    """Convert an event, leaving out values that do not fit. Raises ValueError if one is needed."""
    try:
        return msgspec.convert(event, StoredEvent)
    except msgspec.ValidationError:
        values: dict[str, object] = {}
    for field in structs.fields(StoredEvent):
        value = event.get(field.name)
        if field.type == str | None and not isinstance(value, str | None):
            value = msgspec.json.encode(value).decode()
        with suppress(msgspec.ValidationError):
            values[field.name] = msgspec.convert(value, field.type, strict=field.required)
    return msgspec.convert(values, StoredEvent)


def overlaid(event: StoredEvent, other: StoredEvent) -> StoredEvent:
    """Return a copy of `event` with every value that `other` has."""
    return structs.replace(event, **msgspec.to_builtins(other, builtin_types=[Spilled]))
