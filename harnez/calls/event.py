"""The fields of an observation and of a stored event, each described once.

Import this under `TYPE_CHECKING` on the hot path, which cannot afford `typing`. An event's field
names are those of the journal's lines and of `internal.events`, so they never change. Times are
microseconds since 1970.
"""

from typing import Literal, Required, TypedDict

Status = Literal["ok", "benign", "failed", "timeout", "denied", "cancelled"]
Result = Literal["failed", "passed"]
Kind = Literal["call", "rating", "heartbeat", "session", "check"]
Source = Literal["wrapper", "exec", "hook", "transcript", "record", "rate", "check"]
"""`wrapper` is harnez running a command on a host's behalf; `exec` is a typed `harnez exec`."""


class _Call(TypedDict, total=False):
    """What an event takes over from an observation. Any part may be missing or None."""

    ref: str | None
    """Shared by the events of one call from one source; by all sources, if `named`."""
    origin: str | None
    """Text that a fork's copy of this call shares, and no other call. Stored as a hash."""
    inherited: bool | None
    """It looks like such a copy, and counts only if no original is found."""
    subagent_id: str | None
    cwd: str | None
    model: str | None
    tool: str | None
    """"Bash" for every shell call. Of a rating, the tool rated; of a check, its name."""
    command: str | None
    started_at: int | None
    ended_at: int | None
    duration_ms: int | None
    status: Status | None
    """How the source says that it ended; None while it runs."""
    exit_code: int | None
    error: str | None
    timeout_s: float | None
    timeout_source: str | None
    status_hidden: bool | None
    """The script that ran it left out its exit status, as a pipe would."""
    expected: bool | None
    """A failure was declared to be expected."""
    ticket: str | None
    host_call_id: str | None
    waited: bool | None
    """It waited for a person, so the time from its start to its end is no run time."""
    remote: str | None
    """The repository's URL, where the transcript gives it. Stored as `Project.remote`."""
    file: str | None
    """The path that a read, edit or write was about."""
    request: str | None
    """Names the model request that made the call. Its calls share the tokens below."""
    input_tokens: int | None
    """Of the whole request, without those read from or written to a cache."""
    cache_read_tokens: int | None
    cache_write_tokens: int | None
    cache_write_1h_tokens: int | None
    """Those of `cache_write_tokens` that are kept for an hour, at a higher price."""
    output_tokens: int | None
    """With reasoning. Where several observations give a request's counts, the highest count."""
    provider: str | None
    """Who served the request, by the host's name for it, such as "openrouter" or "ollama"."""
    service_tier: str | None
    """Such as "fast" or "priority"; None for the standard one."""
    host_cost_usd: float | None
    """What the host says that the request cost. Only a price of the user's own comes before it."""
    output_chars: int | None
    """The length of the result that the model got."""
    is_compaction: bool | None
    """It is no call, but the moment at which a summary replaced the conversation so far."""
    polled: bool | None
    """The call asked after a job that had not ended."""
    unread: str | None
    """In place of `tool`, for a call that the adapter met and could not read: the transcript's name
    for that kind of record. It makes no row, and `import` and `doctor` report it."""


class Observation(_Call, total=False):
    """What one source saw of one call, unredacted.

    Observations of one call are merged when it is derived: by `host_call_id`, else by session,
    time and `command` (or `identity`).
    """

    identity: str | None
    """For a call without a command: text that every source agrees on."""
    session_id: str | None
    output: str | None
    """Of a shell call that exited 0. It is kept only where it shows a failure."""
    statuses: list[int] | None
    """Where the shell reported them: its exit status, then those of the last pipeline that ran."""
    branch: str | None
    seen_at: int | None
    """The time of an observation that is neither a start nor an end, such as one of tokens."""


class Event(_Call, total=False):
    """One redacted line of the journal, and one row of `internal.events`."""

    id: Required[str]
    kind: Required[Kind]
    ts: Required[int]
    """When the source saw it."""
    session_id: Required[str]
    host_session: str | None
    """The host's own id for the session, where the user chose another."""
    agent: str | None
    source: Source
    project: str
    project_id: str
    checkout: str | None
    """The mark of the clone or folder on this disk; see `core/project.py`."""
    tracked: bool
    """The project wants its failures rated."""
    branch_ticket: str | None
    """The ticket that the git branch is named after; empty if it names none."""
    named: bool
    """`ref` comes from the host's id for the call."""
    digest: str | None
    """A keyed hash of the command or identity, taken before redaction."""
    was_listening: bool
    """The limit stopped it while it listened on a port, so more time would not have helped."""

    # From a transcript.
    adapter_version: int
    """The `Host.version` that read it; absent for 1."""
    recording: bool | None
    """harnez was installed when the call was made."""
    on_branch: bool
    """The session started in this folder, on a git branch."""

    # Of a call whose exit status hides a step's. With a failure, `error` has part of the output.
    output_result: Result
    """What the output showed."""
    status_result: Result
    """What the shell reported."""
    suspect: str | None
    """One line that shows the failure."""

    # Only where the command is not stored whole, so that they cannot be derived from it.
    # `shell.classify.CommandFacts` describes them.
    facts_version: int
    """The `DERIVATION_VERSION` that made them; absent for 1."""
    program: str | None
    task: str | None
    exit_masked: bool
    one_is_answer: bool
    two_is_answer: bool
    silent_one_is_answer: bool
    runs_exec: bool
    runs_rate: bool
    only_rates: bool
    effect: str | None
    is_check: bool
    check_kind: str | None
    wait_kind: str | None

    # Of a rating.
    score: int
    summary: str
    target: str | None
    """The id of the call that it names."""

    # Of a check.
    data: str
    """JSON."""
