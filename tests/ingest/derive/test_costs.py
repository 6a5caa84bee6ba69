import json

import pytest
from genai_prices import Usage, calc_price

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
