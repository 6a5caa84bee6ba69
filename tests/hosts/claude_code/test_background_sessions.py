"""Background sessions have the environment of the first one."""

import json
import re

import pytest

from tests.daemon.support import session_start
from tests.hosts.claude_driver import CLIENT, mock_model
from tests.hosts.claude_screen import onboard
from tests.scratch import eventually

pytestmark = pytest.mark.needs_linux


@pytest.mark.parametrize(
    ("inherited", "is_told"),
    [
        ({"CLAUDE_JOB_DIR": "job", "HARNEZ_DISABLE": "1"}, True),
        ({"CLAUDE_JOB_DIR": "job"}, False),
        ({"HARNEZ_DISABLE": "1"}, False),
    ],
)
def test_a_session_is_told_when_it_may_be_disabled_by_another(harnez, inherited, is_told):
    client = "CLAUDE_PID=$$ HARNEZ_DISABLE=1 harnez hook claude-code; :"
    payload = json.dumps(session_start(harnez, "one"))
    done = harnez.call("sh", "-c", client, env=inherited, input=payload)
    assert ("harnez is off in every background session" in done.stdout) == is_told


@pytest.mark.clients
def test_a_later_session_that_the_variable_cannot_reach_says_so_on_its_screen(harnez):
    harnez.ok("install", "claude-code")
    onboard(harnez)
    with mock_model([]) as (_, env):

        def screen_of(*flags, **variables):
            job = harnez.call(CLIENT, "--bg", *flags, "hello", env=env | variables).stdout
            name = re.search(r"claude logs (\w+)", job)[1]

            def shown():
                drawn = harnez.call(CLIENT, "logs", name, env=env).stdout
                return "".join(re.sub(r"\x1b\[[0-9;?]*[A-Za-z]", "", drawn).split())

            eventually(lambda: "done" in shown(), 60)
            return shown()

        try:
            screen_of()
            ignored = screen_of(HARNEZ_DISABLE="1")
            honoured = screen_of("--settings", json.dumps({"env": {"HARNEZ_DISABLE": "1"}}))
        finally:
            harnez.call(CLIENT, "daemon", "stop", "--any", env=env)
    assert "harnezrecordsthissession" in ignored and "thevariablealonecannot" in ignored
    assert "harnezrecords" not in honoured and "harnezisoff" not in honoured
