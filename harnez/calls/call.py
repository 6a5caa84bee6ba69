"""One call, as ingestion stores it and as hooks judge it. Times are microseconds since 1970."""

from typing import NamedTuple

from msgspec import Struct

FAILURES = ("failed", "timeout")
NEVER_RAN = ("denied", "cancelled")


Tariff = tuple[str, str, str]
"""What a price depends on: the provider, the model and the service tier. Each may be empty."""


class Usage(NamedTuple):
    """What a model request took. Of two reports of one request, the later one is the greater."""

    tokens: int
    input: int
    cache_read: int
    cache_write: int
    cache_write_1h: int
    output: int
    host_cost_usd: float
    tariff: Tariff


class Call(Struct, kw_only=True, omit_defaults=True, gc=False):
    """The columns of `internal.calls`, and below them what only derivation needs."""

    id: str
    started_at: int
    session_id: str
    tool: str
    call_type: str
    outcome: str
    timed_out: bool
    rateable: bool
    exit_masked: bool
    is_timed: bool
    is_edit: bool
    is_check: bool
    subagent_id: str | None = None
    agent: str | None = None
    model: str | None = None
    project: str | None = None
    project_id: str | None = None
    cwd: str | None = None
    program: str | None = None
    task: str | None = None
    command: str | None = None
    target: str | None = None
    host_call_id: str | None = None
    exit_code: int | None = None
    timeout_s: float | None = None
    timeout_source: str | None = None
    was_listening: bool | None = None
    duration_ms: int | None = None
    tokens: int | None = None
    cost_usd: float | None = None
    output_chars: int | None = None
    carried_tokens: int | None = None
    is_waiting: bool | None = None
    wait_kind: str | None = None
    """Of a call that waited: how; see shell/waiting.py."""
    error: str | None = None
    ticket: str | None = None
    score: int | None = None
    masked_result: str | None = None
    masked_evidence: str | None = None
    signature: str | None = None
    former_signatures: list[str] | None = None
    signature_text: str | None = None
    failure_class: str | None = None
    failed_task: str | None = None
    """Of a failure: the task of the step that failed."""
    suspect: str | None = None
    check_kind: str | None = None
    is_pass: bool | None = None
    check_result: str | None = None
    verdict: str | None = None
    """What it says of its session's work; see failures/verdicts.py."""
    failing_jobs: list[str] | None = None
    passed_jobs: list[str] | None = None
    aliases: list[str] | None = None
    adapter_version: int | None = None
    facts_version: int | None = None
    recovery_ms: int | None = None
    resolution: str | None = None
    fix: str | None = None
    fix_kind: str | None = None
    fix_value: str | None = None
    origin: str | None = None
    cause: str | None = None
    """Set for a failure of the set-up: see failures/causes.py."""
    row_hash: int = 0

    own_session: str
    ended_at: int | None = None
    checkout: str | None = None
    branch_ticket: str | None = None
    digest: str | None = None
    effect: str | None = None
    verdict_once_cleared: str | None = None
    """What its steps say apart from the check that failed."""
    edited_source: list[str] | None = None
    shows_pass: bool = False
    """Its output was read, and says that its checks passed."""
    runs_rate: bool = False
    seen_live: bool = False
    inherited: bool = False
    copy_key: str | None = None
    """The `origin` of its events, which a fork's copy shares."""
    request: str | None = None
    usage: Usage | None = None
    summary: str | None = None
    """Of its rating."""

    @property
    def name(self) -> str:
        return self.program or self.tool

    @property
    def has_failed(self) -> bool:
        """Tell whether it failed, openly or behind its exit status."""
        return self.outcome in FAILURES or self.masked_result == "failed"
