import json
import subprocess
import sys

from tests.reports.sessions import BAD_TOTAL, Agent

SERVER = """
import socket, sys
with socket.create_server(("127.0.0.1", 0)) as server:
    print(server.getsockname()[1], flush=True)
    sys.stdin.read()
"""


def test_a_session_is_one_row_and_a_page(harnez, cli):
    Agent("older", ago=7200).runs("ls")
    agent = Agent("abc-1", model="one").fails("make docs", "sphinx-build: command not found")
    for number in range(3):
        agent.fails("pytest", BAD_TOTAL, request=f"r{number}", input_tokens=1000).edits()
    agent.runs("pytest", model="two").edits()
    (row,) = json.loads(cli("session", "--format", "json"))
    names = ("session_id", "models", "call_count", "failure_count", "lost_tokens", "check_status")
    assert [row[name] for name in names] == ["abc-1", ["one", "two"], 9, 4, 3000, "stale"]
    assert [(each["failure_count"], each["resolved"]) for each in row["stuck"]] == [(3, True)]
    assert [each["command"] for each in row["open_failures"]] == ["make docs"]
    page = cli("session", "ab")
    assert page == cli("session", "last")
    assert all(text in page for text in ("edited after", "Stuck on", "sphinx-build"))


def test_last_is_this_projects_and_a_prefix_must_be_unique(harnez, cli, refused):
    assert "no calls are recorded" in refused("session")
    Agent("abc-1", ago=7200).runs("ls", "pwd")
    Agent("abc-2", cwd=harnez.write(harnez.home / "other/a").parent).runs("ls")
    assert cli("session").startswith("abc-1")
    assert len(json.loads(cli("log", "--session", "last", "--format", "json"))) == 2
    assert "several ids" in refused("session", "abc")
    assert "no session" in refused("session", "x")


def test_what_its_commands_left_running_is_listed_with_its_ports(harnez):
    Agent("mine").runs("npm run dev &")
    secret = "ghp" + "_" + "a1B2" * 9
    servers = [
        subprocess.Popen(
            [sys.executable, "-c", SERVER, secret],
            env={"CLAUDE_CODE_SESSION_ID": session},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
        )
        for session in ("mine", "theirs")
    ]
    with servers[0], servers[1]:
        ports = [int(server.stdout.readline()) for server in servers]
        (row,) = harnez.json("session", env={"CLAUDE_CODE_SESSION_ID": "mine"})
    assert [(each["pid"], each["ports"]) for each in row["processes"]] == [
        (servers[0].pid, ports[:1])
    ]
    assert secret not in row["processes"][0]["command"]
    assert harnez.json("session")[0]["processes"] == []


def test_the_gate_says_what_is_failing_or_untested(harnez):
    def gate():
        done = harnez.run("session", "last", "--check", "--format", "json")
        return done.returncode, done.stderr

    Agent("theirs", cwd=harnez.write(harnez.home / "other/a").parent).runs("pytest")
    status, message = gate()
    assert (status, "no session of this project" in message) == (2, True)
    agent = Agent("mine").runs("ls").call("Write", file=str(harnez.project / "README.md"))
    agent.call("Write", file=str(harnez.home / "scratch.py"))
    assert gate() == (0, "")
    for work, said in (
        (lambda: agent.call("Edit", file=str(harnez.project / "a.py")), "build has run: `a.py`"),
        (lambda: agent.runs("pytest | tail"), "`pytest | tail` proves nothing"),
        (lambda: agent.runs("tox -l"), "`tox -l` proves nothing"),
        (lambda: agent.fails("pytest", BAD_TOTAL).runs("pytest a.py"), "`pytest` failed"),
        (lambda: agent.runs("pytest", "git apply x.diff"), "after the last test or build: `git"),
    ):
        work()
        status, message = gate()
        assert (status, said in message) == (1, True), message
    agent.runs("pytest")
    assert gate() == (0, "")


def test_a_masked_run_after_a_pull_does_not_open_the_gate(harnez):
    agent = Agent().call("Write", file=str(harnez.project / "README.md")).runs("pytest | tail")
    harnez.ok("session", "last", "--check")
    agent.runs("pytest", "git pull", "pytest | tail")
    done = harnez.run("session", "last", "--check")
    assert (done.returncode, "proves nothing" in done.stderr) == (1, True)
    agent.runs("pytest", "git pull && pytest | tail")
    done = harnez.run("session", "last", "--check")
    assert (done.returncode, "or build: `git pull && pytest | tail`" in done.stderr) == (1, True)
