import json

import pytest

from harnez.agent.briefing import _uncovered_advice
from harnez.calls.context import ProjectContext
from tests.reports.sessions import Agent

LARGE = {"output_chars": 40_000}
FLOODS = (
    "`git diff` keeps flooding the context. Ask for one path at a time, after `git diff --stat`"
)


def session(ago, *calls):
    """Make each call in a request of its own, and one more after them."""
    agent = Agent(ago=ago, input_tokens=50_000)
    for number, call in enumerate([*calls, {"command": "true"}]):
        agent.call(**{"tool": "Bash", "request": str(number), **call})


def sessions(*calls, count=3):
    for number in range(1, count + 1):
        session(3600 * number, *calls)


def test_a_flooding_task_is_a_line_that_counts_no_failure(advice, cli):
    sessions({"command": "git diff", **LARGE}, {"command": "git diff a.py", "output_chars": 9})
    (row,) = advice()
    assert (row["advice"], row["command"]) == (FLOODS, "git diff --stat")
    figures = ("call_count", "failure_count", "preceded_count", "lost_tokens")
    assert [row[name] for name in figures] == [3, 0, 0, 60_000]
    assert [call["carried_tokens"] for call in advice(row["id"])[0]["calls"]] == [20_000] * 3
    assert "3 large outputs in 3 sessions" in cli("advise", row["id"])


@pytest.mark.parametrize(
    ("call", "cure"),
    [
        ({"tool": "mcp__docs__search"}, "Ask it for less, with a filter or a limit."),
        ({"command": "rg cart"}, "List the files with `-l` first"),
        ({"command": "find ."}, "Search first, and print only the part that you need."),
        ({"command": "terraform plan"}, "send its output to a file"),
    ],
)
def test_each_kind_of_task_is_told_its_own_way_to_print_less(lines, call, cure):
    sessions(call | LARGE)
    assert [cure in line for line in lines()] == [True]


def test_an_applied_line_is_covered_and_leaves_the_briefing(advice, cli):
    sessions({"tool": "Read", "file": "src/cart.py", **LARGE})
    (row,) = advice()
    assert "`src/cart.py`" in row["advice"]
    assert _uncovered_advice(ProjectContext(), has_limit=True) == [row["advice"]]
    cli("advise", "--apply")
    assert advice()[0]["rule"]
    assert _uncovered_advice(ProjectContext(), has_limit=True) == []
    cli("lessons", "check")


def test_polls_get_the_blocking_form_with_a_longer_limit_from_an_export_too(advice, cli, harnez):
    poll = {"command": "sleep 60; gh pr checks 7"}
    sessions(poll, poll, {"command": "gh pr checks --watch"}, count=2)
    cli("export", "parquet", folder := str(harnez.home / "out"))
    for (row,) in (advice(), advice("--from", folder)):
        assert (row["kind"], row["call_count"]) == ("polling", 4)
        assert row["advice"].endswith("`HTO=30m gh pr checks --watch`")


def test_what_is_rare_or_has_no_cure_is_no_line(cli):
    session(60, *[{"command": "git show", **LARGE}] * 5)
    sessions(
        {"command": "python3 report.py", **LARGE},
        {"tool": "Read", "file": "/tmp/dump.txt", **LARGE},
        {"tool": "Read", "file": "docs/plan.md", **LARGE},
        {"command": "gh pr checks", "polled": True},
        {"command": "git log", **LARGE},
        *[{"command": "git log -1"}] * 10,
        count=4,
    )
    assert json.loads(cli("advise", "--format", "json")) == []
