"""OpenCode 2 and Kilo, through the real clients. Each session shows many things, to save time."""

import json
import shlex
import shutil
from pathlib import Path

import pytest

from tests.hosts.chat_drivers import NODE_PATH, Kilo, OpenCode, OpenCode2
from tests.hosts.drivers import PROMPT, isolation
from tests.hosts.test_every_client import rows
from tests.hosts.test_watched_clients import SERVER, made

pytestmark = pytest.mark.clients

# Waits until version 2 has copied a session, and has the end of a background command.
_WAIT = """
import os, sqlite3, sys, time
db = sqlite3.connect(os.path.expanduser("~/.local/share/opencode/opencode.db"), timeout=60)
query = '''
    SELECT 1 FROM session_v2 WHERE id = ? AND (
        EXISTS (SELECT 1 FROM session_inbox WHERE type = 'synthetic')
        OR EXISTS (SELECT 1 FROM session_message WHERE type = 'synthetic')
    )
'''
while not db.execute(query, sys.argv[1:]).fetchall():
    time.sleep(0.1)
"""


@pytest.mark.parametrize("driver", [OpenCode2, Kilo])
def test_a_session_has_rows_tips_a_briefing_and_a_limit_and_the_rules_hold(harnez, driver):
    client = driver(harnez)
    harnez.track()
    harnez.write("server.py", SERVER)
    # The project's plugin decides, so the marker is not lost to the user's.
    harnez.ok("install", client.id, "--mcp")
    harnez.ok("install", client.id, "--route", "shell", "--scope", "project")
    client.deny("mkdir", "HTO=0")
    tree = "echo so far$?; setsid python3 server.py left & wait"
    # Version 2 starts a turn without waiting for its MCP servers.
    wait = (
        "until grep -rq 'mcp connected. server=' ../.local/share/opencode/log; do sleep 0.1; done"
    )
    harnez.write("ready.sh", wait if driver is OpenCode2 else "")
    expected = [
        ("sh ready.sh && echo 'Exited with code 7'", "ok", 0, None),
        ("HARNEZ_EXPECT_FAILURE=1 sh -c 'exit 4'", "expected", 4, None),
        ("HTO=5m mkdir no1", "denied", None, None),
        ("HTO=0 touch no2", "denied", None, None),
        (f"HTO=2s sh -c '{tree}'; touch no3", "timeout", 124, None),
        ("echo boom >&2; exit 3", "failed", 3, 2),
    ]
    turns = [client.shell(command) for command, *_ in expected]
    turns += client.mcp("harnez_rate", tool="Bash", score=2, summary="it blew up")
    inner = [client.shell("exit 5"), client.shell("harnez rate Bash 1 'gave up'")]
    turns += [client.missing_file(), client.subagent("Do a part.")[0]]
    run = client.drive(turns, others={"Do a part.": inner})

    live = rows(harnez, "command", "outcome", "exit_code", "score")
    others = [(None, "failed", None, None), (None, "ok", None, None), ("exit 5", "failed", 5, 1)]
    assert live == expected + others
    assert made(harnez, "no1", "no2", "no3", "left") == ["left"]
    assert set(rows(harnez, "agent", "session_id", "model")) == {
        (client.id, run.session_id, client.model)
    }
    assert harnez.calls()[-1]["subagent_id"]
    assert json.dumps(run.requests[PROMPT][0]).count("shell commands are stopped after") == 1
    assert "so far0" in run.said and "stopped after 2s" in run.said
    assert any("harnez tip: rate " in tip for tip in run.tips)
    assert not (harnez.store / "harnez.log").exists()
    doctor = harnez.run("doctor", env={"PATH": f"{Path(client.program).parent}:{NODE_PATH}"})
    assert doctor.returncode == 0 and "is supported" in doctor.stdout, doctor.stdout

    shutil.rmtree(harnez.store)
    harnez.ok("import", harnez.home / ".local/share" / client.id / f"{client.id}.db")
    assert rows(harnez, "agent", "command", "outcome") == [(client.id, *row[:2]) for row in live]
    assert b"harnez tip" not in harnez.stored_bytes()


def test_no_call_counts_twice_across_the_upgrade_and_both_versions_exports(harnez):
    old, new = OpenCode(harnez), OpenCode2(harnez)
    harnez.ok("install", "opencode")
    harnez.write("wait.py", _WAIT)
    first = old.drive([old.shell("echo old; exit 2")]).session_id
    turns = [new.shell("echo new; exit 4", background=True), new.shell(f"python3 wait.py {first}")]
    second = new.drive(turns).session_id
    expected = [(first, 2, "old"), (second, 4, "new"), (second, 0, None)]
    assert rows(harnez, "session_id", "exit_code", "error") == expected

    export = f"{shlex.quote(new.program)} session export --standalone"
    script = (
        f"mkdir saved && {shlex.quote(old.program)} export {first} >saved/old.json && "
        f"{export} {first} >saved/copy.json && {export} {second} >saved/new.json"
    )
    new.drive([], argv=["sh", "-c", script])
    assert "0 new calls from 3 of 3" in harnez.ok("import", "saved")
    shutil.rmtree(harnez.store)
    harnez.ok("import", "saved")
    assert rows(harnez, "session_id", "exit_code", "error") == expected


@pytest.mark.skipif(not isolation(), reason="the service needs a network of its own")
def test_harnez_disable_holds_for_one_terminal_of_those_that_share_the_service(harnez):
    client = OpenCode2(harnez)
    client.flags = []
    harnez.ok("install", client.id)
    sessions = {f"Job {n}.": [client.shell(f"echo job{n}; exit 1")] for n in range(3)}
    first, second, third = (shlex.join(client.argv(prompt)) for prompt in sessions)
    stop = shlex.join([client.program, "service", "stop"])
    script = f"HARNEZ_DISABLE=1 {first}; {second}; HARNEZ_DISABLE=1 {third}; {stop}"
    run = client.drive([], others=sessions, argv=["sh", "-c", script])
    assert [len(run.requests[prompt]) for prompt in sessions] == [2, 2, 2]
    harnez.ok("import")
    assert rows(harnez, "command") == [("echo job1; exit 1",)]
