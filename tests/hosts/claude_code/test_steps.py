"""The shell reports the last pipeline's statuses, which tell of any program, without output."""

import json
import os

import pytest

from harnez.core import launcher, paths
from harnez.install.template import template_for
from tests.hosts.claude_code.samples import SESSION, payload
from tests.hosts.claude_code.shell import SHELLS, Client, shell_name
from tests.scratch import eventually

FORMS = [
    ("./bad | tail -3", "failed"),
    ("./good 2>&1 | tail -3", "passed"),
    ("cd . && ./bad 'it is é' | cat | tail -1", "failed"),
    ("./good; ./bad | cat", "failed"),
    ("./good | grep absent", "passed"),
    ("./bad; ./good | cat", None),
    ("./bad; echo done", None),
    ("./bad <<E | tail\ntext\nE", None),
    ("./endless | head -1", None),
    ("./bad || echo expected", None),
    ("HARNEZ_EXPECT_FAILURE=1 ./bad | tail", None),
    ("for n in 1; do ./bad | cat; done", None),
]


@pytest.fixture(params=SHELLS, ids=shell_name)
def client(harnez, request):
    for name, script in (("bad", "echo hm; exit 3"), ("good", "echo hm"), ("endless", "exec yes")):
        harnez.write(name, f"#!/bin/sh\n{script}\n").chmod(0o755)
    return Client(harnez, request.param)


def after_batch(harnez, *calls):
    """Run the installed hook, gate and all. Returns what it tells the agent."""
    tool_calls = [
        {
            "tool_name": "Bash",
            "tool_use_id": call,
            "tool_input": {"command": command},
            "tool_response": text,
        }
        for call, command, text in calls
    ]
    launcher.write()
    (entry,) = template_for("claude-code", "shell")["hooks"]["PostToolBatch"]
    sent = payload(harnez, "PostToolBatch", tool_calls=tool_calls)
    return harnez.call(
        *("sh", "-c", entry["hooks"][0]["command"]),
        input=json.dumps(sent, separators=(",", ":")),
        env={"CLAUDE_CODE_SESSION_ID": SESSION},
    ).stdout


def run(client, command):
    call, as_run = client.ask(command)
    ran = client.run(as_run)
    text = f"Exit code {ran.status}\n{ran.output}" if ran.status else ran.output
    client.transcript.result(call, text, is_error=bool(ran.status))
    return call, as_run, ran.output


def results(harnez):
    return [(c["masked_result"], c["masked_evidence"]) for c in harnez.calls()]


def test_a_step_that_fails_without_a_word_is_a_hidden_failure(harnez, client):
    for command, _ in FORMS:
        after_batch(harnez, run(client, command))
        eventually(lambda: not os.path.exists(paths.session_file(SESSION, "steps")))
    wanted = [(result, result and "status") for _, result in FORMS]
    eventually(lambda: results(harnez) == wanted)
    first = harnez.calls()[0]
    assert (first["outcome"], first["error"], first["task"]) == ("ok", "hm", "bad")
    assert first["signature"]
    assert harnez.stats()["unrated_failure_count"] == harnez.stats()["failure_count"] == 0


def test_the_status_wins_over_the_output(harnez, client):
    harnez.write("pytest", "#!/bin/sh\necho '=== 1 failed in 0.1s ==='\n").chmod(0o755)
    after_batch(harnez, run(client, "./pytest | tail"))
    eventually(lambda: results(harnez) == [("passed", "status")])


def test_calls_of_one_batch_and_of_another_agent_each_get_their_own(harnez, client):
    others = run(client, "./bad | tail -n 100")
    after_batch(harnez, run(client, "./good | tail"), run(client, "./bad | cat"))
    after_batch(harnez, others)
    assert [result for result, _ in results(harnez)] == ["failed", "passed", "failed"]


def test_a_silent_failure_is_told_at_once_and_gets_no_request_to_rate(harnez, client):
    harnez.track()
    answers = [after_batch(harnez, run(client, "./bad | tail")) for _ in range(3)]
    assert all("that call failed: bad exited 3, which the pipe hides" in each for each in answers)
    assert ["same failure 3 times" in each for each in answers] == [False, False, True]
    assert not any("harnez rate" in each for each in answers)


def test_a_hidden_failure_that_the_output_shows_is_not_told_again(harnez, client):
    harnez.write("pytest", "#!/bin/sh\necho '=== 1 failed in 0.1s ==='; exit 1\n").chmod(0o755)
    assert after_batch(harnez, run(client, "./pytest | tail")) == ""


def test_only_numbers_are_written(harnez, client):
    client.run("./bad private-word | tail")
    with open(paths.session_file(SESSION, "steps")) as file:
        assert file.read() == "25 0 3 0\n"


def test_without_statuses_the_output_tells(harnez):
    client = Client(harnez)
    call = client.transcript.bash("pytest | tail", "=== 1 failed in 0.1s ===")
    after_batch(harnez, (call, "pytest | tail", "=== 1 failed in 0.1s ==="))
    assert results(harnez) == [("failed", "output")]
