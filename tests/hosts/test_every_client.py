"""What holds for Codex, Gemini CLI and Copilot CLI alike, through the real clients."""

import shlex

import pytest

from harnez.core import launcher
from harnez.hosts import adapter
from tests.hosts.drivers import Codex, Copilot, Gemini

pytestmark = pytest.mark.clients


@pytest.fixture(params=[Codex, Gemini, Copilot])
def client(harnez, request):
    return request.param(harnez)


def rows(harnez, *columns):
    return [tuple(call[column] for column in columns) for call in harnez.calls()]


@pytest.mark.parametrize(
    ("client", "route"),
    [(Codex, "observe"), (Gemini, "observe"), (Copilot, "observe"), (Copilot, "rewrite")],
    indirect=["client"],
)
def test_each_call_is_one_row_with_its_true_end_and_a_failure_can_be_rated(harnez, client, route):
    client.relaunches = True
    ticket = harnez.track()
    harnez.ok("install", client.id, "--route", route, "--yes")
    expected = [
        ("echo 'Exit Code: 7'", "ok", 0, None),
        ("seq 60000; echo boom >&2; exit 3", "failed", 3, 2),
        ("HARNEZ_EXPECT_FAILURE=1 sh -c 'exit 4'", "expected", 4, None),
        ("grep absent issues/117-rate-command.md", "benign", 1, None),
        ("harnez exec --timeout 1s -- sleep 20", "timeout", 124, None),
        ("echo again", "ok", 0, None),
        ("echo again", "ok", 0, None),
    ]
    turns = [client.shell(command) for command, *_ in expected]
    turns.insert(2, client.shell("harnez rate Bash 2 'it blew up' 117"))
    run = client.drive(turns)
    assert rows(harnez, "command", "outcome", "exit_code", "score") == expected
    assert set(rows(harnez, "agent", "session_id", "model", "project", "rateable")) == {
        (client.id, run.session_id, client.model, "myproject", True)
    }
    assert harnez.calls()[0]["timeout_s"] == (60 if route == "rewrite" else None)
    assert harnez.sql("SELECT session_id, ticket FROM ratings") == [
        {"session_id": run.session_id, "ticket": ticket}
    ]
    assert ["harnez tip: rate " in tip for tip in run.tips] == [True, True]
    assert not (harnez.store / "harnez.log").exists()


def test_successful_calls_start_no_python_until_a_nudge_is_due(harnez, client):
    harnez.track()
    harnez.configure("[tips]\nquiet_calls = 5\n")
    harnez.ok("install", client.id)
    run = client.drive([client.shell(f"echo {n}") for n in range(6)])
    assert [tip.partition(".")[0] for tip in run.tips] == [
        "harnez tip: nothing has failed in 5 shell calls"
    ]
    assert len(harnez.calls()) == 6
    hooked = "SELECT count(*) AS n FROM internal.events WHERE source = 'hook' AND kind = 'call'"
    assert harnez.sql(hooked)[0]["n"] <= 2


def test_a_pass_that_no_hook_saw_ends_a_run_so_that_the_fix_is_recalled(harnez, client):
    harnez.ok("install", client.id)
    client.flags += ["--sandbox", "danger-full-access"] * (client.id == "codex")
    harnez.write("Makefile", "generate:\n\ttouch zebra.py\n")
    failing = "python3 -B -c 'import zebra'"
    fixed = [failing, "make generate", failing, "harnez stats; mv zebra.py gone.py"]
    run = client.drive([client.shell(command) for command in (*fixed, failing, failing)])
    assert ["instead: make generate && " in tip for tip in run.tips] == [True]


@pytest.mark.parametrize("client", [Codex, Copilot], indirect=True)
def test_a_patch_that_fails_leaves_no_line_of_the_file_in_the_store(harnez, client):
    harnez.ok("install", client.id)
    harnez.write("f.txt", "a\n")
    changes = [
        "Update File: f.txt\n@@\n-PRIVATE\n+b",
        "Update File: f.txt\n@@ PRIVATE' in it\n-a\n+b",
        "Update File: f.txt\n@@\nPRIVATE",
        "Update File: f.txt\n@@\n-a\nPRIVATE",
        "Add File: g.txt\n'PRIVATE'",
    ]
    client.drive([("apply_patch", f"*** Begin Patch\n*** {c}\n*** End Patch\n") for c in changes])
    assert rows(harnez, "outcome") == [("failed",)] * len(changes)
    assert [error for (error,) in rows(harnez, "error") if "PRIVATE" in error] == []
    assert b"PRIVATE" not in harnez.stored_bytes()


def test_hooks_for_the_user_and_the_project_give_one_row_for_each_parallel_call(harnez, client):
    harnez.ok("install", client.id)
    harnez.ok("install", client.id, "--scope", "project")
    client.drive([[client.shell("exit 2"), client.shell("exit 2 "), client.shell("exit 3")]])
    assert sorted(rows(harnez, "exit_code")) == [(2,), (2,), (3,)]


def test_a_subagent_is_told_apart_and_rates_in_its_parents_session(harnez, client):
    harnez.ok("install", client.id, "--scope", "project")
    inner = [client.shell("exit 4"), client.shell("harnez rate Bash 1 'gave up'")]
    start, finish = client.subagent("Do a part.")
    wait = client.shell("until [ -e over ]; do sleep 0.1; done")
    others = {"Do a part.": [*inner, client.shell("touch over"), *finish]}
    run = client.drive([start, wait], others=others)
    calls = {call["command"]: call for call in harnez.calls()}
    assert {call["session_id"] for call in calls.values()} == {run.session_id}
    assert calls["exit 4"]["subagent_id"]
    assert (calls["exit 4"]["exit_code"], calls["exit 4"]["score"]) == (4, 1)
    assert calls["until [ -e over ]; do sleep 0.1; done"]["subagent_id"] is None


def test_a_resumed_conversation_repeats_no_call(harnez, client):
    harnez.ok("install", client.id, "--scope", "project")
    first = client.drive([client.shell("exit 1")])
    client.drive([client.shell("echo more")], *client.resume(first.session_id))
    assert rows(harnez, "command", "outcome", "session_id") == [
        ("exit 1", "failed", first.session_id),
        ("echo more", "ok", first.session_id),
    ]


def test_a_denied_command_stays_denied_and_is_no_failure(harnez, client):
    harnez.track()
    harnez.ok("install", client.id)
    client.deny("mkdir")
    run = client.drive([client.shell("mkdir made"), client.missing_file(), client.shell("true")])
    assert not (harnez.project / "made").exists()
    assert rows(harnez, "call_type", "outcome")[:-1] == [("shell", "denied"), ("tool", "failed")]
    assert len(run.tips) == (client.id != "codex")  # Codex fires no hook for a tool that fails.


def test_a_background_command_gets_its_real_end(harnez, client):
    harnez.ok("install", client.id)
    command = "until [ -e go ]; do sleep 0.1; done; touch over; exit 3"
    wait = client.shell("touch go; until [ -e over ]; do sleep 0.1; done; sleep 1")
    client.drive([client.shell(command, **client.BACKGROUND), wait, *client.LOOK_AT_BACKGROUND])
    assert rows(harnez, "command", "outcome", "exit_code")[0] == (command, "failed", 3)
    assert harnez.stats()["failure_count"] == 1


def test_a_command_runs_when_harnez_has_been_removed(harnez, client):
    harnez.ok("install", client.id, "--route", adapter(client.id).routes[-1], "--yes")
    launcher.delete()
    for path in client.home.rglob("*.json"):
        path.write_text(path.read_text().replace("command harnez", "command gone"))
    client.drive([client.shell("touch made")])
    assert (harnez.project / "made").exists()


@pytest.mark.parametrize(
    ("outer", "inner"), [(Gemini, Codex), (Copilot, Gemini), (Codex, Copilot), (Gemini, Gemini)]
)
def test_an_agent_started_inside_another_has_its_own_rows_and_ratings(harnez, outer, inner):
    outer, inner = outer(harnez), inner(harnez)
    outer.relaunches = True
    harnez.ok("install", outer.id)
    harnez.ok("install", inner.id)
    outer.flags += ["--sandbox", "danger-full-access"] * (outer.id == "codex")
    rate = "harnez rate Bash {} 'went wrong'"
    launch = shlex.join(inner.argv("Inner job.")).replace("@URL@", "'\"$MOCK_URL\"'")
    harnez.write("inner.sh", f"export GEMINI_API_KEY=dummy MOCK_API_KEY=dummy\n{launch}")
    others = {"Inner job.": [inner.shell("exit 5"), inner.shell(rate.format(1))]}
    turns = [*outer.long_shell("sh inner.sh >/dev/null 2>&1; exit 6"), outer.shell(rate.format(2))]
    run = outer.drive(turns, others=others, env={"MOCK_URL": "@URL@"})
    assert [
        (call["agent"], call["exit_code"], call["score"], call["session_id"] == run.session_id)
        for call in harnez.calls()
        if call["tool"] != "write_stdin"
    ] == [(outer.id, 6, 2, True), (inner.id, 5, 1, False)]
