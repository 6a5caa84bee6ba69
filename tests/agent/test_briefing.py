import json

import pytest

from harnez.agent.hook import respond
from harnez.core.hashing import random_id
from harnez.hosts import adapter
from harnez.ingest.access import catch_up
from tests.hosts.claude_code.samples import payload
from tests.reports.sessions import DAY, Agent

LIMIT = "harnez: shell commands are stopped after 60s. For a longer one, put HTO=10m in front."


@pytest.fixture
def briefing(harnez):
    def at_start(route="shell", session=None, **fields):
        host = adapter("claude-code")
        sent = payload(harnez, "SessionStart", session or random_id(), **fields)
        answer = respond(host, host.hooks.read_hook(sent), route)
        return answer["hookSpecificOutput"]["additionalContext"] if answer else ""

    return at_start


def lacks(*programs, ago=3600):
    for _ in range(2):
        agent = Agent(ago=ago)
        for name in programs:
            agent.fails(f"{name} x", f"{name}: command not found", exit_code=127)
    catch_up()


def test_the_limit_is_named_only_where_harnez_sets_one(harnez, briefing, monkeypatch):
    assert (briefing(), briefing("observe")) == (LIMIT, "")
    monkeypatch.setenv("BASH_DEFAULT_TIMEOUT_MS", "300000")
    assert briefing() == ""
    monkeypatch.delenv("BASH_DEFAULT_TIMEOUT_MS")
    harnez.configure("[exec]\ntimeout = 0")
    assert briefing() == ""


def test_advice_comes_without_the_database_as_recorded_data_in_600_characters(harnez):
    lacks(*(f"a-program-with-a-long-name-{letter}" for letter in "abcdefghij"))
    (harnez.store / "harnez.duckdb").write_bytes(b"not a database")
    answer = harnez.hook("claude-code", payload(harnez, "SessionStart"))
    text = answer["hookSpecificOutput"]["additionalContext"]
    first, heading, *lines = text.splitlines()
    assert (first, "recorded data" in heading, 500 < len(text) <= 600) == (LIMIT, True, True)
    assert all(line.endswith("do not count on it.") for line in lines)


def test_what_a_rule_or_a_limit_covers_is_left_out(cli, briefing):
    lacks("jq")
    Agent(duration_ms=100_000).runs("cargo build").is_killed("cargo build")
    catch_up()
    assert ("`jq`" in briefing(), "HTO=5m" in briefing()) == (True, True)
    assert "HTO=5m" not in briefing("observe")
    cli("advise", "--apply")
    assert "recorded data" not in briefing()
    (rule,) = json.loads(cli("lessons", "list", "--format", "json"))
    cli("lessons", "retire", rule["rule"])
    assert "`jq`" not in briefing()


def test_it_is_said_once_can_be_turned_off_and_grows_old(harnez, briefing):
    lacks("jq", ago=70 * DAY)
    assert [briefing(session="same") for _ in range(2)] == [LIMIT, ""]
    assert briefing(source="resume") == ""
    harnez.configure("[tips]\nbriefing = false")
    assert briefing() == ""


def test_a_project_that_the_users_map_names_gets_its_advice(harnez, briefing):
    harnez.configure_user(f'[projects.folders]\n"{harnez.project}" = "Shop"')
    lacks("jq")
    assert "`jq`" in briefing()
