"""A hook finds the outcome and the signature that the store will have."""

import pytest

from harnez.agent.tips.failure import as_failure
from harnez.calls.context import ProjectContext
from harnez.calls.observation import call_event
from harnez.calls.sessions import Session
from harnez.hosts import adapter
from harnez.hosts.hooks import HookEvent
from harnez.journal import writer
from tests.reports.sessions import query

# The tool or command, what the host said, the exit code, and the outcome.
CASES = [
    ("make", "ok", 0, "ok"),
    ("make", "failed", 2, "failed"),
    ("make", "timeout", 124, "timeout"),
    ("make", "cancelled", 130, "cancelled"),
    ("make", "denied", None, "denied"),
    ("make", None, None, "unknown"),
    ("make | tail", "failed", 1, "failed"),
    ("cd api && uv run pytest -q", "failed", 1, "failed"),
    ("grep x file", "failed", 1, "benign"),
    ("grep x file", "failed", 2, "failed"),
    ("grep x file", "timeout", 1, "timeout"),
    ("make && grep x file", "failed", 1, "failed"),
    ("bash -c 'git diff --quiet'", "failed", 1, "benign"),
    ("some-search x", "benign", 1, "benign"),
    ("HARNEZ_EXPECT_FAILURE=1 make", "failed", 2, "expected"),
    ("HARNEZ_EXPECT_FAILURE=1 make", "timeout", 124, "expected"),
    ("echo HARNEZ_EXPECT_FAILURE=1; make", "failed", 2, "failed"),
    ("harnez exec --expect-failure -- make", "failed", 2, "expected"),
    ("harnez rate Bash 9 x", "failed", 2, None),
    ("harnez rate Bash 1 x; make", "failed", 2, "failed"),
    ("make " + "x" * 20_000, "failed", 2, "failed"),
    ("Edit", "failed", None, "failed"),
    ("mcp__harnez__harnez_rate", "failed", None, None),
]


@pytest.mark.parametrize("stores_commands", ["true", "false"])
def test_a_hook_knows_the_failures_and_signatures_that_the_store_will(harnez, stores_commands):
    harnez.configure(f"privacy.store_commands = {stores_commands}")
    context, session = ProjectContext(), Session("claude-code", "s")
    host, hook = adapter("claude-code"), HookEvent({}, "after", "s")
    by_hook = {}
    for what, status, code, _ in CASES:
        seen = (
            {"tool": what} if what[0] == "E" or "__" in what else {"tool": "Bash", "command": what}
        )
        seen |= {"status": status, "exit_code": code, "error": "error: it broke"}
        event = call_event(seen, context, session, "hook")
        writer.append(vars(event))
        failure = as_failure(host, hook, seen, event, context)
        by_hook[event.ref] = failure and failure.call.signature
    stored = {row["id"]: row for row in query("FROM calls")}
    assert [stored.get(ref, {}).get("outcome") for ref in by_hook] == [case[3] for case in CASES]
    assert {ref: stored.get(ref, {}).get("signature") for ref in by_hook} == by_hook
