"""What holds for Qwen Code, Pi and OpenCode, through the real clients.

They start slowly, so each session here shows several things.
"""

import json
import shutil
from pathlib import Path

import pytest

from harnez.core import launcher
from harnez.hosts import adapter
from tests.agent.test_briefing import lacks
from tests.hosts.chat_drivers import NODE_PATH, OpenCode, Pi, Qwen
from tests.hosts.drivers import PROMPT
from tests.hosts.test_every_client import rows
from tests.hosts.test_rules import SENTENCE, use_the_hook_alone
from tests.hosts.test_transcripts import MOCK_TOKENS, TOKEN_KINDS

pytestmark = pytest.mark.clients

# Qwen Code can lose the output of a command that ends at once.
FAILING = "echo boom >&2; sleep 0.5; exit 3"
HIDING = "python3 -c 'import zebra, time' 2>&1 | tail -3; sleep 0.5"
HOOKED = "SELECT count(*) AS n FROM internal.events WHERE source = 'hook' AND kind = 'call'"


@pytest.fixture(params=[Qwen, Pi, OpenCode])
def client(harnez, request):
    return request.param(harnez)


def only(*hosts):
    return pytest.mark.parametrize("client", hosts, indirect=True)


def token_counts(harnez):
    """One for each call that the model made, also those that only rate."""
    columns = ", ".join(f"max({kind}_tokens) AS {kind}_count" for kind in TOKEN_KINDS)
    query = f"SELECT {columns} FROM internal.events WHERE kind = 'call' GROUP BY ref"
    query += " HAVING count(tool) > 0"  # A request that made no call has an event too.
    return [tuple(row.values()) for row in harnez.sql(query)]


def test_each_call_is_one_row_with_its_true_end_live_and_imported(harnez, client):
    client.relaunches = True
    ticket = harnez.track()
    harnez.ok("install", client.id)
    client.deny("mkdir")
    turns = [
        client.shell("echo 'Exit Code: 7'"),
        client.shell(FAILING),
        client.shell("harnez rate Bash 2 'it blew up' 117"),
        client.shell("HARNEZ_EXPECT_FAILURE=1 sh -c 'exit 4'"),
        client.shell("grep absent issues/117-rate-command.md"),
        client.missing_file(),
        client.shell("mkdir made"),
        client.shell("tail -f /dev/null", **client.own_timeout(1)),
        client.shell("seq 60000; sleep 0.5; exit 5"),
        client.shell(HIDING),
    ]
    run = client.drive(turns)
    live = rows(harnez, "outcome", "exit_code", "score")
    assert live == [
        ("ok", 0, None),
        ("failed", 3, 2),
        ("expected", 4, None),
        ("benign", 1, None),
        ("failed", None, None),
        ("denied", None, None),
        ("timeout", None, None),
        ("failed", 5, None),
        ("ok", 0, None),
    ]
    assert not (harnez.project / "made").exists()
    assert set(rows(harnez, "agent", "session_id", "model", "project", "rateable")) == {
        (client.id, run.session_id, client.model, "myproject", True)
    }
    assert token_counts(harnez) == [MOCK_TOKENS] * 10
    assert harnez.sql("SELECT session_id, ticket FROM ratings") == [
        {"session_id": run.session_id, "ticket": ticket}
    ]
    assert harnez.stats()["hidden_failure_count"] == 1
    assert sum("rate that failure" in tip for tip in run.tips) == 4
    assert not (harnez.store / "harnez.log").exists()
    doctor = harnez.run("doctor", env={"PATH": f"{Path(client.program).parent}:{NODE_PATH}"})
    assert doctor.returncode == 0 and "is supported" in doctor.stdout, doctor.stdout

    errors = rows(harnez, "signature")
    shutil.rmtree(harnez.store)
    harnez.ok("import")
    imported = harnez.calls()
    assert [(c["outcome"], c["exit_code"]) for c in imported] == [row[:2] for row in live]
    assert (imported[1]["error"].strip(), rows(harnez, "signature")) == ("boom", errors)
    assert b"harnez tip" not in harnez.stored_bytes()
    assert harnez.stats()["hidden_failure_count"] == 1


def test_successful_calls_start_no_python_until_a_nudge_is_due(harnez, client):
    harnez.track()
    harnez.configure("[tips]\nquiet_calls = 5\n")
    harnez.ok("install", client.id, "--scope", "project")
    run = client.drive([client.shell(f"echo {n} | cat") for n in range(6)])
    assert [tip.partition(".")[0] for tip in run.tips] == [
        "harnez tip: nothing has failed in 5 shell calls"
    ]
    assert (len(harnez.calls()), harnez.sql(HOOKED)[0]["n"] <= 2) == (6, True)


def test_a_resume_and_a_fork_repeat_neither_a_call_nor_a_rule(harnez, client):
    use_the_hook_alone(harnez, client)
    harnez.ok("install", client.id, "--scope", "project")
    first = client.drive([[client.shell("exit 1"), client.shell("exit 2")]])
    resumed = client.drive([client.shell("echo more")], *client.resume(first.session_id))
    fork = client.drive([client.shell("echo forked")], *client.fork(first.session_id))
    assert sorted(rows(harnez, "command", "session_id")) == [
        ("echo forked", fork.session_id),
        ("echo more", first.session_id),
        ("exit 1", first.session_id),
        ("exit 2", first.session_id),
    ]
    assert [run.said.count(SENTENCE) for run in (first, resumed, fork)] == [1, 1, 1]


def test_a_rule_that_the_client_loads_is_not_repeated_and_the_mcp_tools_are_there(harnez, client):
    harnez.ok("lessons", "learn", "abcdefgh1234", SENTENCE)
    harnez.ok("install", client.id, "--mcp")
    rate = client.mcp("harnez_rate", tool="Bash", score=2, summary="it broke")
    # A client may begin its turn before the server has listed its tools.
    program = Path(launcher.program_path())
    program.unlink()
    program.write_text(f'#!/bin/sh\n{harnez.program} "$@" | tee -a {harnez.project}/served')
    program.chmod(0o755)
    wait = "until grep -qs inputSchema served; do sleep 0.1; done; exit 3"
    run = client.drive([client.shell(wait), *rate])
    assert run.said.count(SENTENCE) == 1
    assert harnez.sql("SELECT session_id FROM ratings") == [{"session_id": run.session_id}]
    assert "tool_call" not in [call["tool"] for call in harnez.calls()]
    harnez.ok("uninstall")
    files = [*client.home.glob("*.json"), *client.home.glob("*/*.js")]
    assert [path for path in files if "harnez" in path.read_text()] == []


@only(Qwen, OpenCode)
def test_a_subagent_is_told_apart_and_rates_in_its_parents_session(harnez, client):
    harnez.ok("install", client.id, "--scope", "project")
    inner = ["true", "exit 4", "harnez rate Bash 1 'gave up'", "touch over"]
    wait = "until [ -e over ]; do sleep 0.1; done"
    others = {"Do a part.": list(map(client.shell, inner))}
    run = client.drive([client.subagent("Do a part.")[0], client.shell(wait)], others=others)
    calls = {call["command"]: call for call in harnez.calls()}
    assert set(rows(harnez, "session_id", "model")) == {(run.session_id, client.model)}
    assert (calls["exit 4"]["exit_code"], calls["exit 4"]["score"]) == (4, 1)
    assert calls["true"]["subagent_id"] and token_counts(harnez) == [MOCK_TOKENS] * 6
    assert calls[wait]["subagent_id"] is None


def test_a_command_runs_when_harnez_is_gone(harnez, client):
    harnez.ok("install", client.id, "--route", adapter(client.id).routes[-1])
    launcher.delete()
    path = Path(adapter(client.id).settings_path(None))
    path.write_text(path.read_text().replace("command harnez", "command gone"))
    run = client.drive([client.shell("exit 3"), client.shell("touch made")])
    assert ((harnez.project / "made").exists(), run.tips) == (True, [])


@only(Pi)
def test_pi_without_a_transcript_has_rows_and_a_failed_check_is_shown_at_the_end(harnez, client):
    harnez.ok("install", client.id)
    harnez.write("Makefile", "test:\n\t@exit 1\n")
    client.drive([client.shell("true"), ("write", {"path": "a", "content": ""})], "--no-session")
    assert rows(harnez, "tool", "outcome") == [("Bash", "ok"), ("write", "ok")]
    run = client.drive([("write", {"content": "PRIVATE"}), client.shell("make test")])
    assert "harnez: the last check failed: make test" in run.shown
    assert rows(harnez, "outcome")[2] == ("failed",) and b"PRIVATE" not in harnez.stored_bytes()


@only(OpenCode)
def test_opencodes_other_sessions_wait_for_an_import(harnez, client):
    client.drive([client.shell("echo before")])
    harnez.ok("install", client.id)
    harnez.write("Makefile", "test:\n\t@exit 1\n")
    run = client.drive([client.shell("make test")])
    client.drive([client.shell("echo private")], env={"HARNEZ_DISABLE": "1"})
    assert rows(harnez, "command") == [("make test",)]
    end = {"moment": "end", "session_id": run.session_id, "cwd": str(harnez.project)}
    for tips in harnez.store.glob("sessions/*.tips"):
        tips.unlink()  # The plugin may have been told already.
    assert harnez.hook(client.id, end)["notice"] == "harnez: the last check failed: make test"
    harnez.ok("import", client.id)
    assert rows(harnez, "command") == [("echo before",), ("make test",)]


@only(Qwen)
def test_qwen_may_rate_without_a_prompt_and_a_background_start_is_no_success(harnez, client):
    harnez.ok("install", client.id, "--allow-rate")
    # With nobody to ask, it offers the shell only if a rule has that name.
    client.flags = ["--approval-mode", "default", "--allowed-tools", "run_shell_command(sh *)"]
    harnez.write("fail.sh", "exit 3")
    harnez.write("wait.sh", "sleep 2")
    background = client.shell("sh fail.sh", is_background=True)
    rate = client.shell("harnez rate Bash 2 broke")
    client.drive([background, client.shell("sh wait.sh"), rate, client.shell("touch made")])
    assert len(harnez.sql("SELECT * FROM ratings")) == 1
    assert rows(harnez, "outcome", "exit_code") == [("unknown", None), ("ok", 0), ("denied", None)]


@only(Qwen, OpenCode)
def test_a_subagent_gets_the_briefing_and_the_rules_once(harnez, client):
    use_the_hook_alone(harnez, client)
    harnez.ok("install", client.id)
    lacks("zebra")
    wait = client.shell("until [ -e over ]; do sleep 0.1; done")
    others = {"Do a part.": list(map(client.shell, ["true", "exit 1", "touch over"]))}
    run = client.drive([client.subagent("Do a part.")[0], wait], others=others)
    said = json.dumps(run.requests["Do a part."][2])
    assert (said.count("`zebra` is not on the PATH"), said.count(SENTENCE)) == (1, 1)


def test_the_block_of_init_reaches_the_model_once(harnez, client):
    harnez.ok("init", "--policy", "human-gate")
    assert client.drive([]).said.count("ask first") == 1


@only(OpenCode)
def test_sweep_finds_a_correction_in_opencodes_own_session_alone(harnez, client):
    harnez.ok("install", client.id)
    other = client.drive([client.shell("true")], prompt=f"Never use tabs. {PROMPT}")
    first = client.drive([client.shell("true")])
    correction = f"No, use pnpm instead of npm. {PROMPT}"
    client.drive([], *client.resume(first.session_id), prompt=correction)
    swept = harnez.ok("lessons", "sweep", "--session", first.session_id)
    assert ("use pnpm instead" in swept, "tabs" in swept) == (True, False)
    assert other.session_id != first.session_id and b"pnpm" not in harnez.stored_bytes()
