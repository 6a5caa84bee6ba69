import json

import pytest

from harnez.agent.hook import respond
from harnez.core.hashing import random_id
from harnez.hosts import adapter
from harnez.ingest.access import catch_up
from tests.advice.support import needs_the_path, other_project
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


def test_advice_comes_without_the_database_in_600_characters(harnez):
    lacks(*(f"a-program-with-a-long-name-{letter}" for letter in "abcdefghij"))
    (harnez.store / "harnez.duckdb").write_bytes(b"not a database")
    answer = harnez.hook("claude-code", payload(harnez, "SessionStart"))
    text = answer["hookSpecificOutput"]["additionalContext"]
    first, heading, *lines = text.splitlines()
    assert (first, "earlier failures" in heading, 500 < len(text) <= 600) == (LIMIT, True, True)
    assert all(line.endswith("do not count on it.") for line in lines)


def test_what_a_rule_or_a_limit_covers_is_left_out(cli, briefing):
    needs_the_path()
    Agent(duration_ms=100_000).runs("cargo build").is_killed("cargo build")
    catch_up()
    assert ("PYTHONPATH" in briefing(), "HTO=5m" in briefing()) == (True, True)
    assert "HTO=5m" not in briefing("observe")
    cli("advise", "--apply")
    assert "earlier failures" not in briefing()
    (rule,) = json.loads(cli("lessons", "list", "--format", "json"))
    cli("lessons", "retire", rule["rule"])
    assert "PYTHONPATH" not in briefing()


def test_a_new_project_is_told_of_the_machine_and_not_of_another_project(harnez, briefing):
    elsewhere = other_project(harnez)
    needs_the_path(cwd=elsewhere)
    for ago in (7200, 3600):
        Agent(ago=ago, cwd=elsewhere).fails("docker ps", "docker: command not found", exit_code=127)
    catch_up()
    assert ("`docker`" in briefing(), "PYTHONPATH" in briefing()) == (True, False)
    Agent(ago=60).runs("docker ps")
    catch_up()
    assert briefing() == LIMIT


def test_what_is_likeliest_to_recur_comes_first_rather_than_what_cost_most(briefing):
    for ago in (40 * DAY, 41 * DAY, 42 * DAY):
        costly = Agent(ago=ago, request=str(ago), input_tokens=90_000)
        costly.fails("yq x", "yq: command not found", exit_code=127)
    lacks("jq")
    assert briefing().index("`jq`") < briefing().index("`yq`")


def test_it_is_said_once_can_be_turned_off_and_grows_old(harnez, briefing, monkeypatch):
    lacks("jq", ago=70 * DAY)
    monkeypatch.setattr("harnez.agent.state._SAME_START_SECONDS", DAY)
    assert [briefing(session="same") for _ in range(2)] == [LIMIT, ""]
    assert briefing(source="resume") == ""
    harnez.configure("[tips]\nbriefing = false")
    assert briefing() == ""


def test_a_project_that_the_users_map_names_gets_its_advice(harnez, briefing):
    harnez.configure_user(f'[projects.folders]\n"{harnez.project}" = "Shop"')
    needs_the_path()
    catch_up()
    assert "PYTHONPATH" in briefing()
