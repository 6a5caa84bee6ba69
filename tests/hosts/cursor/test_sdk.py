"""Cursor's hooks, through the tools and the hook runner of the real `@cursor/sdk`."""

import json
import shlex
import shutil
import sys
from operator import itemgetter

import pytest

from harnez.failures.signatures import NO_STATUS_NOTE
from harnez.install.template import template_for
from tests.agent.test_briefing import lacks
from tests.hosts.chat_drivers import BINARIES, NODE_PATH
from tests.hosts.drivers import isolation
from tests.scratch import CHECKOUT, PATH

pytestmark = [
    pytest.mark.clients,
    pytest.mark.skipif(not isolation(), reason="the SDK has no switch for its telemetry"),
]


def drive(harnez, calls):
    harnez.write("../.profile", f"PATH={shlex.quote(PATH)}\n")  # Its shell is a login one.
    job = {
        "node": shutil.which("node", path=NODE_PATH),
        "sdk": str(BINARIES / "node_modules/@cursor/sdk/dist/esm/index.js"),
        "env": {**harnez.env, "SHELL": "/bin/bash"},
        "calls": [call if isinstance(call, tuple) else ("shell", call) for call in calls],
    }
    command = [*isolation(), sys.executable, "-m", "tests.hosts.cursor.backend"]
    done = harnez.call(
        *command, input=json.dumps(job), env={"PYTHONPATH": str(CHECKOUT)}, timeout=300
    )
    assert done.returncode == 0, done.stderr
    ending = json.loads(done.stdout)
    assert ending["status"] == "finished", ending
    return ending["id"], ending["said"]


def test_each_call_is_one_row_and_the_agent_gets_the_briefing_and_tips(harnez):
    harnez.git("init", "-q")
    harnez.track()
    harnez.write("one", "a\n")
    harnez.write("two", "b\n")
    harnez.ok("install", "cursor")
    harnez.ok("install", "cursor", "--scope", "project")
    harnez.ok("install", "claude-code")
    # Cursor also runs Claude Code's hooks. Here they are where it finds them without the plugin.
    harnez.write(".claude/settings.json", json.dumps(template_for("claude-code", "shell")))
    lacks("zebra")
    expected = [
        ("echo 'Command failed with exit code 7'", "ok", 0, None),
        ("seq 20000; echo boom >&2; exit 3", "failed", None, 2),
        ("sh -c 'exit 5'", "failed", 5, None),
        ("HARNEZ_EXPECT_FAILURE=1 ls absent", "expected", None, None),
        ("grep absent one", "benign", 1, None),
        ("diff one two", "benign", None, None),
        ("diff one absent", "failed", None, None),
    ]
    calls = [command for command, *_ in expected] + [("read", "missing"), ("write", "made")]
    calls.insert(2, "harnez rate Bash 2 'it blew up'")
    session_id, (context, *said) = drive(harnez, calls)

    found = [call for call in harnez.calls() if call["session_id"] == session_id]
    tools = [(None, "failed", None, None), (None, "ok", None, None)]
    assert (
        list(map(itemgetter("command", "outcome", "exit_code", "score"), found)) == expected + tools
    )
    assert {(call["agent"], call["project"]) for call in found} == {("cursor", "myproject")}
    assert found[1]["error"].endswith(f"boom{NO_STATUS_NOTE}")
    assert "`zebra` is not on the PATH" in context
    assert (said[0].count("harnez tip"), said[1].count("rate that failure")) == (0, 1)
    query = f"SELECT DISTINCT agent FROM internal.events WHERE session_id = '{session_id}'"
    assert harnez.sql(query) == [{"agent": "cursor"}]
    assert b"PRIVATE" not in harnez.stored_bytes()
    assert not (harnez.store / "harnez.log").exists()
