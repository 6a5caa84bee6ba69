import json

import pytest

from tests.hosts.test_transcripts import AT, observed
from tests.reports.sessions import query

OPUS, SONNET = "claude-opus-4-8", "claude-sonnet-4-6"


def answer(call, usage, model=OPUS, message="m", kind="tool_use"):
    block = {"type": kind, "id": call, "name": "Read", "input": {}}
    body = {"id": message, "model": model, "content": [block], "usage": usage}
    return {"type": "assistant", "timestamp": AT, "sessionId": "s", "cwd": "/shop", "message": body}


def test_each_request_has_the_tokens_and_the_price_of_what_it_used(harnez, cli):
    hour = {"ephemeral_1h_input_tokens": 100_000}
    steps = [{"type": "message", "input_tokens": 50_000}] * 2
    steps.insert(1, {"type": "advisor_message", "model": OPUS, "input_tokens": 200_000})
    lines = [
        answer(
            "hour", {"cache_creation_input_tokens": 100_000, "cache_creation": hour}, message="a"
        ),
        answer("fast", {"input_tokens": 100_000, "speed": "fast"}, message="b"),
        answer("relayed1", {"input_tokens": 100_000, "service_tier": "standard"}),
        answer("relayed2", {"input_tokens": 200_000}),
        answer("advised1", {"input_tokens": 50_000}, SONNET, "c"),
        answer("advised2", {"input_tokens": 100_000, "iterations": steps}, SONNET, "c"),
    ]
    cli("import", str(harnez.write("s.jsonl", "".join(f"{json.dumps(x)}\n" for x in lines))))
    rows = query("SELECT host_call_id, tokens, round(cost_usd, 4) AS usd FROM internal.calls")
    assert {row["host_call_id"]: (row["tokens"], row["usd"]) for row in rows} == {
        "hour": (100_000, 1.0),
        "fast": (100_000, 1.0),
        "relayed1": (100_000, 0.5),
        "relayed2": (200_000, 1.0),
        **dict.fromkeys(["advised1", "advised2"], (150_000, 0.65)),
    }


@pytest.mark.parametrize(("content", "status"), [([], "ok"), ({"error_code": "busy"}, "failed")])
def test_a_call_that_the_provider_runs_is_a_call(content, status):
    line = answer("c", {}, kind="server_tool_use")
    result = {"type": "advisor_tool_result", "tool_use_id": "c", "content": content}
    line["message"]["content"].append(result)
    call = observed("claude-code", [line])["c"]
    assert (call["status"], call["started_at"]) == (status, call["ended_at"])
