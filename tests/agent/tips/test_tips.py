"""Tips, through the hook as a host calls it."""

from datetime import timedelta

import pytest
from freezegun import freeze_time

from harnez.agent.hook import respond
from harnez.hosts.claude_code import HOST
from harnez.runner.limits import Limit
from tests.hosts.claude_code import shell
from tests.hosts.claude_code.samples import SESSION, Transcript, before, failure, success
from tests.reports.sessions import NO_YAML, Agent
from tests.scratch import BIN


def tip(sent):
    answer = respond(HOST, HOST.hooks.read_hook(sent), "shell")
    return answer and answer["hookSpecificOutput"].get("additionalContext")


def test_a_failure_gets_a_line_that_rates_it(harnez):
    ticket = harnez.track()
    harnez.ok("rate", "Grep", "3", "earlier", ticket, "--session", SESSION)
    said = tip(failure(harnez, "make"))
    assert said.startswith("harnez tip: ")
    line = said[said.index("harnez rate") :].replace("<1-5>", "2")
    assert line == f'harnez rate Bash 2 "<what went wrong>" {ticket}'
    harnez.call("sh", "-c", line, env={"CLAUDE_CODE_SESSION_ID": SESSION})
    assert [call["score"] for call in harnez.calls()] == [2]


def test_a_tip_names_the_calls_own_ticket_before_the_sessions(harnez):
    harnez.ok("rate", "Grep", "3", "earlier", harnez.track(), "--session", SESSION)
    harnez.write("issues/118-next.md")
    assert tip(failure(harnez, "harnez exec --ticket 118 -- make")).endswith("myproject/118-next")


def test_off_the_path_a_tip_names_harnez_in_full(harnez, monkeypatch):
    harnez.track()
    monkeypatch.setenv("PATH", "/nowhere")
    assert f"{BIN}/harnez rate Bash" in tip(failure(harnez, "make"))


@pytest.mark.parametrize(
    ("command", "fields", "is_tipped"),
    [
        ("sleep 9", {"code": 143, "output": "Command timed out after 1s"}, True),
        ("grep x missing", {"code": 2}, True),
        ("grep x file", {}, False),
        ("HARNEZ_EXPECT_FAILURE=1 make", {}, False),
        ("harnez rate Bash 9 x", {"code": 2}, False),
        ("make", {"is_interrupt": True}, False),
    ],
)
def test_only_what_counts_as_a_failure_gets_a_tip(harnez, command, fields, is_tipped):
    harnez.track()
    assert bool(tip(failure(harnez, command, **fields))) is is_tipped


@pytest.mark.parametrize(
    ("has_issues", "config", "is_tipped"),
    [
        (False, "", False),
        (False, "rating.enabled = true", True),
        (True, "rating.enabled = false", False),
        (True, "tips.enabled = false", False),
    ],
)
def test_tips_are_for_tracked_projects_that_want_them(harnez, has_issues, config, is_tipped):
    if has_issues:
        harnez.track()
    harnez.configure(config)
    assert bool(tip(failure(harnez, "make"))) is is_tipped
    assert any(tip(before(harnez, "true")) for _ in range(40)) is is_tipped


def asks_for_rating(harnez, command):
    return "harnez rate" in (tip(failure(harnez, command, output=command)) or "")


def test_a_command_that_keeps_failing_is_tipped_once_until_it_passes(harnez):
    harnez.track()
    assert [asks_for_rating(harnez, "make") for _ in range(3)] == [True, False, False]
    tip(success(harnez, "make"))
    assert asks_for_rating(harnez, "make")


def test_ignored_tips_thin_out_until_the_agent_rates(harnez):
    harnez.track()
    with freeze_time(auto_tick_seconds=5):
        tipped = [n for n in range(20) if asks_for_rating(harnez, f"tool{n}")]
    assert tipped == [0, 1, 2, 4, 8, 16]
    harnez.ok("rate", "--ok", "--session", SESSION)
    assert asks_for_rating(harnez, "make again")


def test_a_sibling_that_turns_up_late_corrects_the_tip_before_it(harnez):
    harnez.track()
    transcript = Transcript(harnez)
    first = transcript.use("Bash", {"command": "one"}, turn="m")
    assert "--call" not in tip(failure(harnez, "one", call=first))
    second = transcript.use("Bash", {"command": "two"}, turn="m")
    lines = tip(failure(harnez, "two", call=second)).splitlines()
    named = [line.partition("--call ")[2].split()[0] for line in lines]
    assert [harnez.json("show", name)[0]["command"] for name in named] == ["two", "one"]


def test_a_failure_gets_one_tip_and_the_request_to_rate_it_follows(harnez):
    harnez.track()
    Agent().fails("pytest").runs("pip install pyyaml", "pytest")
    (known,) = harnez.json("failures")
    rule = f"---\nsignatures: [{known['signature']}]\n---\nUse uv.\n"
    harnez.write(".harnez/lessons/rules/use-uv.md", rule)
    said = tip(failure(harnez, "pytest", NO_YAML))
    assert said == 'harnez tip: Rule "use-uv" covers this failure: "Use uv."'
    said = tip(before(harnez, "uv run pytest"))
    assert said.startswith("harnez tip: rate the earlier failure of pytest")
    assert tip(before(harnez, "true")) is None
    tip(failure(harnez, "make"))
    line = said[said.index("harnez rate") :].replace("<1-5>", "2")
    harnez.call("sh", "-c", line, env={"CLAUDE_CODE_SESSION_ID": SESSION})
    assert [call["command"] for call in harnez.calls() if call["score"]] == ["pytest"]


def test_no_request_distracts_from_a_limits_message_or_follows_a_rating(harnez):
    harnez.track()
    assert tip(failure(harnez, "make", Limit(60, "default", "").expired(), code=124)) is None
    assert tip(before(harnez, "harnez rate Bash 3 slow")) is None
    assert tip(before(harnez, "true")) is None


def test_the_nudge_comes_after_forty_quiet_calls_and_then_backs_off(harnez):
    harnez.track()
    for _ in range(10):
        tip(before(harnez, "true"))
    tip(failure(harnez, "make"))
    assert [n for n in range(1, 130) if tip(before(harnez, "true"))] == [40, 120]


def test_the_nudge_counts_minutes_of_activity_and_not_a_lunch_break(harnez):
    harnez.track()
    with freeze_time() as clock:
        nudged = []
        for minutes in (0, 180, 10, 10, 9, 2):
            clock.tick(timedelta(minutes=minutes))
            nudged.append(bool(tip(before(harnez, "true"))))
    assert nudged == [False] * 5 + [True]


def test_the_gate_starts_python_only_when_there_is_something_to_do(harnez):
    harnez.track()
    harnez.configure("tips.quiet_calls = 4")
    Transcript(harnez).path.touch()

    def through_gate(sent):
        has_started, said = shell.through_gate(harnez, sent)
        return has_started, "rate --ok" in said

    plain = before(harnez, "echo $(touch x) `touch y` \\")
    assert through_gate(plain) == (True, False)
    assert [through_gate(plain) for _ in range(3)] == [(False, False)] * 2 + [(True, True)]
    assert through_gate(before(harnez, "make", timeout=5000)) == (True, False)
    assert not any((harnez.project / name).exists() for name in "xy")
