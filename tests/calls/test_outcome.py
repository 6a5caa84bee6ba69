import pytest

from harnez.agent.seen_calls import call_of_event
from tests.ingest.events import call

SHELL_DISAGREES = {"output_result": "failed", "status_result": "passed"}


@pytest.mark.parametrize(
    ("command", "status", "more", "is_pass", "check_result"),
    [
        ("pytest", "ok", {}, True, "passed"),
        ("pytest", "failed", {"exit_code": 1}, False, "failed"),
        ("pytest", "timeout", {}, False, "failed"),
        ("pytest", "failed", {"expected": True}, False, "failed"),
        ("pytest", "denied", {}, False, None),
        ("pytest", None, {}, False, "unfinished"),
        ("pytest | tail", "ok", {}, False, "masked"),
        ("pytest | tail", "ok", {"output_result": "passed"}, True, "passed"),
        ("pytest | tail", "ok", {"output_result": "failed"}, False, "suspected"),
        ("pytest | tail", None, {"output_result": "failed"}, False, "suspected"),
        ("pytest | tail", "ok", {"output_result": "failed", "expected": True}, False, "masked"),
        ("make | cat", "ok", SHELL_DISAGREES, True, "passed"),
        ("ruff check .", "ok", {}, True, "passed"),
        ("ls", "ok", {}, True, None),
        ("grep x file", "failed", {"exit_code": 1}, True, None),
    ],
)
def test_what_counts_as_a_pass_and_what_a_check_says(command, status, more, is_pass, check_result):
    found = call_of_event(call("hook", "host", 0, 1, status, command=command, **more))
    assert (found.is_pass, found.check_result) == (is_pass, check_result)
