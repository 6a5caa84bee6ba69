"""Put a real call through the rules, as derivation does."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby

from msgspec.structs import asdict

from bench.failure_corpus import excerpt
from bench.real.calls import Call
from harnez.calls import call as derived
from harnez.calls.event import Event
from harnez.calls.merge import merge
from harnez.calls.observation import with_first_failure
from harnez.failures.output import OutputResult, read_output
from harnez.failures.resolutions import add_resolutions
from harnez.failures.signatures import FailedCall, Signature, sign
from harnez.hosts.facts import tool_effect
from harnez.shell.answers import is_answer
from harnez.shell.classify import CommandFacts, classify
from harnez.store.sql import Row


@dataclass
class Judged:
    call: Call
    facts: CommandFacts
    verdict: OutputResult | None = None
    failure: FailedCall | None = None
    """Of a failure, hidden or not."""
    signature: Signature | None = None


def judge(call: Call) -> Judged:
    facts = classify(call.command or "", errexit_works=call.host != "claude-code")
    judged, error = Judged(call, facts), None
    if call.status == "ok":
        judged.verdict = read_output(facts.masked_steps, call.output)
        error = judged.verdict and judged.verdict.excerpt
    elif call.status in ("failed", "timeout"):
        error = excerpt(with_first_failure(call.output.strip()))
        error = None if is_answer(facts, call.exit_code, error, call.command) else error
    if error is not None:
        timed_out = call.status == "timeout"
        code = 0 if call.status == "ok" else call.exit_code
        judged.failure = FailedCall(call.tool, None, call.command, error, code, timed_out)
        judged.signature = sign(judged.failure)
    return judged


def fixes(calls: list[Judged]) -> Iterator[tuple[Judged, Row]]:
    """Yield each failure for which a fix is offered, with its resolution."""
    ran = (each for each in calls if each.call.status not in ("denied", "cancelled"))
    for _, session in groupby(ran, key=lambda each: each.call.session):
        pairs = [(each, _derived(each)) for each in session]
        add_resolutions([call for _, call in pairs])
        for each, call in pairs:
            if call.fix:
                yield each, asdict(call)


def _derived(judged: Judged) -> derived.Call:
    call, facts = judged.call, judged.facts
    fields = {
        "id": call.id,
        "kind": "call",
        "ts": call.began,
        "session_id": call.session,
        "ended_at": call.ended,
        "started_at": call.began,
        "tool": call.tool,
        "program": facts.program,
        "command": call.command,
        "cwd": call.cwd,
        "status": "failed" if judged.signature else call.status and "ok",
        "exit_masked": facts.exit_masked,
        "output_result": judged.verdict and judged.verdict.result,
        "effect": facts.effect if call.command else tool_effect(call.host, call.tool),
    }
    merged = merge(call.id, [Event(fields)])
    assert merged
    if judged.signature:
        merged.signature, merged.signature_text, merged.failure_class = judged.signature
    return merged
