"""The briefing and the line at a turn's end, through the real clients."""

import json
import os
import shutil
import signal

import pytest

from tests.agent.test_briefing import LIMIT, lacks
from tests.hosts.chat_drivers import OpenCode, OpenCode2, Pi, Qwen
from tests.hosts.claude_driver import bash, drive
from tests.hosts.claude_screen import claude_screen
from tests.hosts.drivers import PROMPT, Codex, Copilot, Gemini
from tests.hosts.test_claude_code import set_up
from tests.hosts.test_rules import ClaudeCode, last_request
from tests.scratch import eventually

pytestmark = pytest.mark.clients

MAKEFILE = "test:\n\t@echo '2 failed, 1 passed in 0.1s'; false\n"
HIDDEN = "make test 2>&1 | tail"
LINE = 'harnez: the last check failed behind "| tail": make test, 2 failed'


@pytest.mark.parametrize("host", [ClaudeCode, Codex, Gemini, Copilot])
def test_the_model_gets_the_briefing_once_before_its_first_call(harnez, host):
    client = host(harnez)
    harnez.ok("install", client.id, "--yes")
    lacks("zebra")
    said = last_request(client.drive([]))
    assert (said.count("`zebra` is not on the PATH"), LIMIT in said) == (1, host is ClaudeCode)


@pytest.mark.skipif(not shutil.which("tmux"), reason="needs tmux")
def test_the_person_sees_the_line_on_claude_codes_screen_and_the_model_does_not(harnez):
    set_up(harnez)
    harnez.write("Makefile", MAKEFILE)
    with claude_screen(harnez, [bash(HIDDEN)]) as screen:
        screen.type("go")
        screen.wait_for("the last check failed")
        assert LINE in " ".join(screen.text().split())
        screen.type("anything more?")
        screen.wait_for(lambda: "anything more?" in json.dumps(screen.run.requests))
    assert "last check" not in json.dumps(screen.run.requests)


@pytest.mark.parametrize("host", [Codex, Gemini])
def test_the_line_is_given_to_the_client_and_the_agent_does_not_go_on(harnez, host):
    client = host(harnez)
    harnez.ok("install", client.id, "--yes")
    harnez.write("Makefile", MAKEFILE)
    turns = [client.shell(HIDDEN)]
    steps = [["say", PROMPT], ["wait_for_notice", "turn/completed"]]
    run = client.chat(turns, steps) if host is Codex else client.drive(turns)
    assert (len(run.requests[PROMPT]), "last check" in run.said) == (2, False)
    assert "the last check failed behind" in run.shown


@pytest.mark.skipif(not shutil.which("tmux"), reason="needs tmux")
@pytest.mark.parametrize("host", [Qwen, Pi, OpenCode, OpenCode2])
def test_the_person_sees_the_line_on_the_screen_and_the_agent_does_not_go_on(harnez, host):
    client = host(harnez)
    harnez.ok("install", client.id)
    harnez.write("Makefile", MAKEFILE)
    steps = [["wait", "the last check failed behind"]]
    run = client.screen([client.shell(f"{HIDDEN}; sleep 0.5")], steps)
    assert "last check" not in json.dumps(run.requests)


def test_a_server_that_a_real_session_left_behind_is_listed(harnez):
    set_up(harnez)
    serve = (
        "setsid python3 -m http.server 0 --bind 127.0.0.1 >/dev/null 2>&1 & echo $! >pid; sleep 2"
    )
    drive(harnez, [bash(serve)])
    pid = int((harnez.project / "pid").read_text())
    try:
        eventually(lambda: harnez.json("session")[0]["processes"][0]["ports"])
        assert [each["pid"] for each in harnez.json("session")[0]["processes"]] == [pid]
    finally:
        os.kill(pid, signal.SIGTERM)
