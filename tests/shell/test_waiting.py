import pytest

from harnez.hosts.facts import is_waiting_tool
from harnez.shell.classify import classify
from harnez.shell.waiting import LOOK, PEEK, SLEEP, WATCH, shows_a_running_job

KINDS = {
    "sleep 30": SLEEP,
    "cd api && sleep 60; gh pr checks 7 | head -5": SLEEP,
    "sleep 5 && curl -s localhost:8000/health": SLEEP,
    "sleep 20; tail -5 build.txt": SLEEP,
    "gh pr checks --watch": WATCH,
    "gh run watch 12 --exit-status": WATCH,
    "kubectl wait --for=condition=ready pod/db": WATCH,
    "until test -f done; do sleep 2; done": WATCH,
    "gh pr checks 7 --watch=false": LOOK,
    "glab ci status": LOOK,
    "kubectl get pods": LOOK,
    "tail -20 /tmp/build.log": PEEK,
    "ps ax | grep cargo": PEEK,
    "gh run view 12 --log-failed": None,
    "gh issue view 3": None,
    "gh auth status": None,
    "git status": None,
    "git push && gh pr checks --watch": None,
    "cat notes.md; gh pr checks": None,
    "sleep 2 && pytest": None,
    "npm run dev & sleep 3": None,
    "npm run watch": None,
    "sleep 1; curl -X POST localhost/orders": None,
    "grep sleep cart.py": None,
}


def test_a_command_waits_only_if_it_does_nothing_else():
    assert {command: classify(command).wait_kind for command in KINDS} == KINDS


@pytest.mark.parametrize(
    ("output", "is_running"),
    [
        ("lint\tpass\t9s\ntest\tpending\t0\thttps://ci.example", True),
        ('{"status":"IN_PROGRESS"}', True),
        ("lint\tpass\t9s\ntest\tfail\t1m", False),
        ("Fix the pending orders page\tpass", False),
    ],
)
def test_a_look_is_a_poll_if_the_job_had_not_ended(output, is_running):
    assert shows_a_running_job(output) == is_running


def test_a_tool_waits_by_its_name():
    waiting = ["wait", "wait_agent", "mcp__browser__wait_for", "read_bash"]
    assert list(filter(is_waiting_tool, [*waiting, "Read", "mcp__shop__waitlist"])) == waiting
