import json
from datetime import UTC, date, datetime
from pathlib import Path

import pytest
from genai_prices import Usage, calc_price

from harnez.core import paths
from harnez.ingest.derive.prices import price_rows
from tests.reports.sessions import BAD_TOTAL, Agent, query

MODEL = "claude-haiku-4-5"
REQUEST = {"input_tokens": 100, "cache_read_tokens": 9000, "cache_write_tokens": 800}


def test_a_requests_tokens_and_list_price_are_split_among_its_calls(cli):
    agent = Agent(model=MODEL, request="one", output_tokens=100, **REQUEST)
    agent.runs("ls", "pwd").fails("pytest").runs("pytest | tail", suspect="1 failed")
    usage = Usage(**{**REQUEST, "input_tokens": 9900, "output_tokens": 100})
    price = float(calc_price(usage, MODEL).total_price)
    rows = query("SELECT tokens, cost_usd FROM calls")
    assert rows == [{"tokens": 2500, "cost_usd": pytest.approx(price / 4)}] * 4
    (total,) = json.loads(cli("stats", "--format", "json"))
    assert (total["lost_tokens"], total["lost_usd"]) == (5000, pytest.approx(price / 2, abs=1e-6))


def test_what_is_not_known_is_null_and_then_counts_rank_the_failures(cli):
    Agent().fails("pytest", took=9000).fails("make test", BAD_TOTAL).fails("make test", BAD_TOTAL)
    ranked = json.loads(cli("failures", "--format", "json"))
    assert [(row["failure_count"], row["lost_tokens"]) for row in ranked] == [(2, None), (1, None)]
    Agent(model="our-own", request="r", input_tokens=50).fails("pytest")
    first = json.loads(cli("failures", "--format", "json"))[0]
    assert ("yaml" in first["signature_text"], first["lost_tokens"], first["lost_usd"]) == (
        True,
        50,
        None,
    )


def input_price(provider, model, tier="", day=date(2026, 12, 1)):
    rows = price_rows((provider, model, tier))
    return next((r["input_usd"] for r in rows if r["first_day"] <= day < r["end_day"]), None)


@pytest.mark.parametrize(
    ("provider", "model"),
    [
        ("openrouter", "deepseek/deepseek-r1:free"),
        ("opencode", "deepseek-v4-flash-free"),
        ("", "deepseek-r1:8b"),
        ("ollama", "gpt-oss"),
        ("lmstudio", "qwen3-coder-plus"),
    ],
)
def test_a_free_or_local_model_costs_nothing(provider, model):
    assert input_price(provider, model) == 0


def test_a_price_is_the_providers_then_the_makers_and_then_openrouters():
    day = datetime(2026, 12, 1, 12, tzinfo=UTC)
    usage, model = Usage(input_tokens=1000), "openai/gpt-oss-120b"
    listed = calc_price(usage, model, provider_id="groq", genai_request_timestamp=day).total_price
    assert input_price("groq", model) == pytest.approx(1000 * float(listed))
    assert input_price("our-gateway", f"us.anthropic.{MODEL}-v1:0") == input_price("", MODEL) > 0
    assert (
        input_price("", "qwen3-coder-plus")
        == input_price("openrouter", "qwen/qwen3-coder-plus")
        > 0
    )
    assert input_price("ollama", "gpt-oss:120b-cloud") is None


def test_a_faster_tier_has_its_own_price_or_none():
    assert input_price("", "claude-opus-4-8", "fast") == 2 * input_price("", "claude-opus-4-8")
    assert input_price("openai", "gpt-5.5", "priority") > input_price("openai", "gpt-5.5")
    assert input_price("", MODEL, "warp") is None


def test_totals_name_unpriced_tokens_until_the_user_gives_a_price(cli):
    Agent(model="our-own", provider="acme", request="a", input_tokens=3_000_000).fails("pytest")
    Agent(model="theirs", request="b", input_tokens=1000, host_cost_usd=2.0).fails("pytest")
    (failure,) = json.loads(cli("failures", "--format", "json"))
    for said in (cli("stats"), cli("failures", failure["signature"])):
        assert "$2.00 at list prices, without 3.0M unpriced tokens" in said
    assert query("SELECT sum(unpriced_tokens) AS n FROM session_summaries") == [{"n": 3_000_000}]
    config = Path(paths.user_config())
    config.parent.mkdir(parents=True, exist_ok=True)
    config.write_text(
        '[prices.models]\n"acme/*" = { input = 1, output = 1 }\n'
        '"acme/our-*" = { input = 5, output = 1 }\nbroken = { input = -1 }\n'
    )
    (total,) = json.loads(cli("stats", "--format", "json"))
    assert (total["lost_usd"], total["unpriced_lost_tokens"]) == (17, 0)
