"""Put a real call through the rules, as derivation does."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby

from bench.failure_corpus import excerpt
from bench.real.calls import Call
from harnez.failures.output import Verdict, read_output
from harnez.failures.signatures import FailedCall, Signature, sign
from harnez.hosts.tools import tool_effect
from harnez.ingest.derive.resolutions import Attempt, Resolver
from harnez.shell.classify import CommandFacts, classify, is_answer
from harnez.store.sql import Row


@dataclass
class Judged:
    call: Call
    facts: CommandFacts
    verdict: Verdict | None = None
    failure: FailedCall | None = None
    """Of a failure, hidden or not."""
    signature: Signature | None = None


def judge(call: Call) -> Judged:
    facts = classify(call.command or "", errexit_works=call.host != "claude-code")
    judged, error = Judged(call, facts), None
    if call.status == "ok":
        judged.verdict = read_output(facts.watch, call.output)
        error = judged.verdict and judged.verdict.excerpt
    elif call.status in ("failed", "timeout") and not is_answer(facts, call.exit_code, call.output):
        error = excerpt(call.output.strip())
    if error is not None:
        timed_out = call.status == "timeout"
        judged.failure = FailedCall(call.tool, None, call.command, error, call.exit_code, timed_out)
        judged.signature = sign(judged.failure)
    return judged


def fixes(calls: list[Judged]) -> Iterator[tuple[Judged, Row]]:
    """Yield each failure for which a fix is offered, with its resolution."""
    by_id = {each.call.id: each for each in calls}
    ran = (each for each in calls if each.call.status not in ("denied", "cancelled"))
    for _, session in groupby(ran, key=lambda each: each.call.session):
        resolver = Resolver()
        for attempt in map(_attempt, session):
            yield from ((by_id[row["id"]], row) for row in resolver.add(attempt) if row.get("fix"))


def _attempt(judged: Judged) -> Attempt:
    call, facts, signature = judged.call, judged.facts, judged.signature
    is_believed = not facts.exit_masked or (judged.verdict and judged.verdict.result == "passed")
    return Attempt(
        id=call.id,
        began=call.began,
        ended=call.ended,
        name=facts.program or call.tool,
        key=call.command or call.tool,
        command=call.command,
        cwd=call.cwd,
        passed=bool(call.status and not signature and is_believed),
        took_effect=not signature,
        effect=facts.effect if call.command else tool_effect(call.host, call.tool),
        signature=signature.id if signature else "",
        signature_text=signature.text if signature else "",
        failure_class=signature.failure_class if signature else "",
    )
