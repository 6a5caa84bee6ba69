"""Neither a marker nor the wrapper gets a command past a rule of a real client."""

import json

import pytest

from tests.hosts.chat_drivers import OpenCode, Pi, Qwen
from tests.hosts.claude_driver import bash, drive
from tests.hosts.drivers import Codex, Copilot, Gemini
from tests.hosts.test_every_client import rows

pytestmark = pytest.mark.clients

MARKED = ["HTO=0 mkdir no1", "HARNEZ_EXPECT_FAILURE=1 mkdir no2", "export HTO=5m; mkdir no3"]
ENDINGS = [("HARNEZ_EXPECT_FAILURE=1 ls absent", "expected"), ("ls absent", "failed")]


def made(harnez):
    return sorted(path.name for path in harnez.project.glob("[ny][oe]*"))


@pytest.mark.parametrize(
    ("driver", "route"),
    [
        *((driver, "observe") for driver in (Codex, Gemini, Copilot, Qwen, Pi, OpenCode)),
        (Codex, "shell"),  # The next test has Gemini's and OpenCode's.
        (Pi, "shell"),
        (Copilot, "rewrite"),
    ],
)
def test_a_marked_command_stays_denied_and_the_marker_keeps_its_effect(harnez, driver, route):
    client = driver(harnez)
    harnez.ok("install", client.id, "--route", route, "--yes")
    client.deny("mkdir")
    client.drive([client.shell(command) for command in (*MARKED, *dict(ENDINGS))])
    assert made(harnez) == []
    assert rows(harnez, "command", "outcome")[len(MARKED) :] == ENDINGS
    if route == "rewrite":
        assert rows(harnez, "timeout_s")[-1] == (60,)
    assert not (harnez.store / "harnez.log").exists()


@pytest.mark.parametrize("driver", [Gemini, OpenCode])
def test_a_rule_about_a_marker_holds_and_opens_no_way_past_another(harnez, driver):
    client = driver(harnez)
    harnez.ok("install", client.id, "--route", "shell")
    client.deny("HTO=0", "mkdir")
    commands = ["HTO=0 touch no1", "HTO=5m mkdir no2", "HTO=5m touch yes"]
    client.drive(list(map(client.shell, commands)))
    assert made(harnez) == ["yes"]


@pytest.mark.parametrize(("route", "allowed"), [("observe", "Bash(touch *)"), ("rewrite", "Bash")])
def test_claude_codes_rules_hold_on_its_other_routes(harnez, route, allowed):
    rules = {"allow": [allowed], "deny": ["Bash(mkdir:*)"], "ask": ["Bash(touch no*)"]}
    harnez.write(harnez.home / ".claude/settings.json", json.dumps({"permissions": rules}))
    harnez.ok("install", "claude-code", "--route", route, "--yes")
    refused = [*MARKED, "mkdir no4", "touch no5", "mkfifo no6"]
    commands = [*refused, "HTO=5m touch yes", *dict(ENDINGS)]
    drive(harnez, map(bash, commands), "--disallowedTools", "Bash(mkfifo:*)")
    assert made(harnez) == ["yes"]
    expected = [*((command, "denied") for command in refused), ("HTO=5m touch yes", "ok"), *ENDINGS]
    assert rows(harnez, "command", "outcome") == expected
    assert rows(harnez, "timeout_s")[-1] == (60 if route == "rewrite" else None,)
