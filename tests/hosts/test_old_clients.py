"""Clients below and at the lowest supported version, through the real ones."""

import pytest

from harnez.hosts import adapter
from harnez.install.preconditions import client_version
from tests.hosts import test_every_client as every
from tests.hosts.claude_code.samples import old_hooks
from tests.hosts.claude_driver import bash, drive
from tests.hosts.drivers import Codex, Copilot, Gemini
from tests.hosts.test_claude_code import columns, set_up
from tests.scratch import CHECKOUT

pytestmark = pytest.mark.clients

RULES = {"allow": ["Bash"], "deny": ["Bash(rm:*)"]}


def use(harnez, version):
    folder = CHECKOUT / f".clients/claude-code-{version}/node_modules/.bin"
    harnez.env["PATH"] = f"{folder}:{harnez.env['PATH']}"
    return {"client": folder / "claude", "mode": "default"}


def test_a_client_that_cannot_load_the_plugin_is_named_and_keeps_its_deny_rules(harnez):
    client = use(harnez, "2.1.87")
    set_up(harnez, RULES, install=None, hooks=old_hooks("/gone"))

    def is_denied():
        victim = harnez.write("victim")
        drive(harnez, [bash("rm victim")], "--allowedTools", "Bash", **client)
        return victim.exists()

    assert not is_denied()
    done = harnez.run("install", "claude-code")
    assert (done.returncode, "2.1.87 is too old" in done.stderr) == (1, True)
    for scope in ("user", "project"):
        flags = ("--any-version", "--mcp", "--allow-rate", "--scope", scope)
        assert "cannot load the plugin" in harnez.run("install", "claude-code", *flags).stderr
    assert "2.1.87 is too old" in harnez.run("doctor").stdout
    assert is_denied()


def test_the_lowest_supported_client_keeps_its_rules_and_gives_one_row_a_call(harnez):
    client = use(harnez, adapter("claude-code").install.min_version)
    harnez.track()
    set_up(harnez, RULES)
    commands = ["echo hi", "rm fail.sh", "sh fail.sh", "HTO=1s tail -f fail.sh", "echo hi"]
    turns = [bash(command) for command in commands]
    turns.insert(3, bash("harnez rate Bash 2 broke"))
    run = drive(harnez, turns, **client)
    assert (harnez.project / "fail.sh").exists()
    assert "rate that failure" in run.results[2].tips[0]
    assert columns(harnez, "outcome", "score") == [
        ("ok", None),
        ("denied", None),
        ("failed", 2),
        ("timeout", None),
        ("ok", None),
    ]


@pytest.fixture
def lowest(harnez, request, monkeypatch):
    folder = CHECKOUT / ".clients/lowest/node_modules/.bin"
    harnez.env["PATH"] = f"{folder}:{harnez.env['PATH']}"
    monkeypatch.setenv("PATH", harnez.env["PATH"])
    host = adapter(request.param.id)
    assert client_version(host) == (host.install.min_version_for_shell or host.install.min_version)
    monkeypatch.setattr(Gemini, "model", "gemini-2.5-pro")  # It takes the usual one for an alias.
    return request.param(harnez, folder / host.program)


@pytest.mark.parametrize("lowest", [Gemini, Copilot], indirect=True)
def test_the_lowest_client_gives_true_rows_and_ratings(harnez, lowest):
    every.test_each_call_is_one_row_with_its_true_end_and_a_failure_can_be_rated(
        harnez, lowest, "observe"
    )


@pytest.mark.parametrize("lowest", [Gemini, Copilot], indirect=True)
def test_the_lowest_client_keeps_a_subagent_in_its_session(harnez, lowest):
    every.test_a_subagent_is_told_apart_and_rates_in_its_parents_session(harnez, lowest)


@pytest.mark.parametrize("lowest", [Codex, Gemini], indirect=True)
def test_the_lowest_client_of_the_shell_route_has_a_limit_and_keeps_its_rules(harnez, lowest):
    lowest.relaunches = True
    harnez.ok("install", lowest.id, "--route", "shell")
    lowest.deny("mkdir")
    commands = ["HTO=1s sleep 200", "HTO=1s mkdir made", "HARNEZ_EXPECT_FAILURE=1 true"]
    lowest.drive(list(map(lowest.shell, commands)))
    assert columns(harnez, "outcome") == [("timeout",), ("denied",), ("ok",)]
    assert columns(harnez, "command")[2] == (commands[2],)
