"""An event, and the observation that it is made of. Times are microseconds since 1970.

`exec` and `rate` load this, and cannot afford `typing`.
"""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Literal

    Status = Literal["ok", "benign", "failed", "timeout", "denied", "cancelled"]
    Result = Literal["failed", "passed"]
    Kind = Literal["call", "rating", "heartbeat", "session", "check"]
    Source = Literal["wrapper", "exec", "hook", "transcript", "record", "rate", "check"]
    """`wrapper` is harnez running a command for a host; `exec` is a typed `harnez exec`."""
else:
    Status = Result = Kind = Source = str

Time = int
Integer = int
BigInteger = int
"""event_json.py holds each of these three to the range that its columns take."""

LATEST_TIME = 1 << 52
OWN_RUNS = ("wrapper", "exec")
"""The sources in which harnez itself saw the command run."""


class Event:
    """One redacted line of the journal, and one row of `internal.events`.

    Both have these names for the fields, so they never change. `vars` gives those that are set.
    """

    id: str
    kind: Kind
    ts: Time
    """When the source saw it."""
    session_id: str

    # Taken over from an observation.
    ref: str | None = None
    """Shared by the events of one call from one source; by all sources, if `named`."""
    origin: str | None = None
    """Text that a fork's copy of this call shares, and no other call. Stored as a hash."""
    inherited: bool | None = None
    """It looks like such a copy, and counts only if no original is found."""
    subagent_id: str | None = None
    cwd: str | None = None
    model: str | None = None
    tool: str | None = None
    """"Bash" for every shell call. Of a rating, the tool rated; of a check, its name."""
    command: str | None = None
    started_at: Time | None = None
    ended_at: Time | None = None
    duration_ms: BigInteger | None = None
    status: Status | None = None
    """How the source says that it ended; None while it runs."""
    exit_code: Integer | None = None
    error: str | None = None
    timeout_s: float | None = None
    timeout_source: str | None = None
    status_hidden: bool | None = None
    """The script that ran it left out its exit status, as a pipe would."""
    expected: bool | None = None
    """A failure was declared to be expected."""
    ticket: str | None = None
    host_call_id: str | None = None
    waited: bool | None = None
    """It waited for a person, so the time from its start to its end is no run time."""
    remote: str | None = None
    """The repository's URL, where the transcript gives it. Stored as `Project.remote`."""
    file: str | None = None
    """The path that a read, edit or write was about."""
    request: str | None = None
    """Names the model request that made the call. Its calls share the tokens below."""
    input_tokens: Integer | None = None
    """Of the whole request, without those read from or written to a cache."""
    cache_read_tokens: Integer | None = None
    cache_write_tokens: Integer | None = None
    cache_write_1h_tokens: Integer | None = None
    """Those of `cache_write_tokens` that are kept for an hour, at a higher price."""
    output_tokens: Integer | None = None
    """With reasoning. Where several observations give a request's counts, the highest count."""
    provider: str | None = None
    """Who served the request, by the host's name for it, such as "openrouter" or "ollama"."""
    service_tier: str | None = None
    """Such as "fast" or "priority"; None for the standard one."""
    host_cost_usd: float | None = None
    """What the host says that the request cost. Only a price of the user's own comes before it."""
    output_chars: Integer | None = None
    """The length of the result that the model got."""
    is_compaction: bool | None = None
    """It is no call, but the moment at which a summary replaced the conversation so far."""
    polled: bool | None = None
    """The call asked after a job that had not ended."""
    unread: str | None = None
    """In place of `tool`, for a call that the adapter met and could not read: the transcript's name
    for that kind of record. It makes no row, and `import` and `doctor` report it."""

    # Of any event.
    host_session: str | None = None
    """The host's own id for the session, where the user chose another."""
    agent: str | None = None
    source: Source | None = None
    project: str | None = None
    project_id: str | None = None
    checkout: str | None = None
    """The mark of the clone or folder on this disk; see `core/project.py`."""
    tracked: bool | None = None
    """The project wants its failures rated."""
    branch_ticket: str | None = None
    """The ticket that the git branch is named after; empty if it names none."""
    named: bool | None = None
    """`ref` comes from the host's id for the call."""
    digest: str | None = None
    """A keyed hash of the command or identity, taken before redaction."""
    was_listening: bool | None = None
    """The limit stopped it while it listened on a port, so more time would not have helped."""

    # From a transcript.
    adapter_version: Integer | None = None
    """The `Host.version` that read it; absent for 1."""
    recording: bool | None = None
    """harnez was installed when the call was made."""
    on_branch: bool | None = None
    """The session started in this folder, on a git branch."""

    # Of a call whose exit status hides a step's. With a failure, `error` has part of the output.
    output_result: Result | None = None
    """What the output showed."""
    status_result: Result | None = None
    """What the shell reported."""
    suspect: str | None = None
    """One line that shows the failure."""

    # Only where the command is not stored whole, so that they cannot be derived from it.
    # `shell.classify.CommandFacts` describes them.
    facts_version: Integer | None = None
    """The `DERIVATION_VERSION` that made them; absent for 1."""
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

    # Of a rating.
    score: Integer | None = None
    summary: str | None = None
    target: str | None = None
    """The id of the call that it names."""

    # Of a check.
    data: str | None = None
    """JSON."""

    def __init__(self, fields: dict[str, Any]) -> None:
        self.__dict__ = fields

    def replaced(self, **fields: object) -> Event:
        return Event(self.__dict__ | fields)

    @property
    def own_session(self) -> str:
        return self.host_session or self.session_id


if TYPE_CHECKING:
    from typing import TypedDict

    class Observation(TypedDict, total=False):
        """What one source saw of one call, unredacted. Any part may be missing or None.

        Observations of one call are merged when it is derived: by `host_call_id`, else by session,
        time and `command` (or `identity`).
        """

        identity: str | None
        """For a call without a command: text that every source agrees on."""
        session_id: str | None
        output: str | None
        """Of a shell call that exited 0. It is kept only where it shows a failure."""
        statuses: list[int] | None
        """Where the shell reported them: its exit status, then those of its last pipeline."""
        branch: str | None
        seen_at: int | None
        """The time of an observation that is neither a start nor an end, as one of tokens."""

        # `Event` describes these.
        ref: str | None
        origin: str | None
        inherited: bool | None
        subagent_id: str | None
        cwd: str | None
        model: str | None
        tool: str | None
        command: str | None
        started_at: int | None
        ended_at: int | None
        duration_ms: int | None
        status: Status | None
        exit_code: int | None
        error: str | None
        timeout_s: float | None
        timeout_source: str | None
        status_hidden: bool | None
        expected: bool | None
        ticket: str | None
        host_call_id: str | None
        waited: bool | None
        remote: str | None
        file: str | None
        request: str | None
        input_tokens: int | None
        cache_read_tokens: int | None
        cache_write_tokens: int | None
        cache_write_1h_tokens: int | None
        output_tokens: int | None
        provider: str | None
        service_tier: str | None
        host_cost_usd: float | None
        output_chars: int | None
        is_compaction: bool | None
        polled: bool | None
        unread: str | None
else:
    Observation = dict
