"""Claude Code below and at the lowest supported version, through the real clients."""

import pytest

from harnez.hosts import adapter
from tests.hosts.claude_driver import bash, drive
from tests.hosts.test_claude_code import columns, set_up
from tests.scratch import CHECKOUT

pytestmark = pytest.mark.clients

RULES = {"allow": ["Bash"], "deny": ["Bash(rm:*)"]}


def use(harnez, version):
    folder = CHECKOUT / f".clients/claude-code-{version}/node_modules/.bin"
    harnez.env["PATH"] = f"{folder}:{harnez.env['PATH']}"
    return {"client": folder / "claude", "mode": "default"}


def test_a_client_that_would_drop_its_deny_rules_is_refused_and_doctor_says_so_too(harnez):
    client = use(harnez, "2.1.87")
    set_up(harnez, RULES, install=None)
    done = harnez.run("install", "claude-code")
    assert (done.returncode, "2.1.87 is too old" in done.stderr) == (1, True)
    drive(harnez, [bash("rm fail.sh")], "--allowedTools", "Bash", **client)
    assert (harnez.project / "fail.sh").exists()

    harnez.ok("install", "claude-code", "--any-version")
    assert "2.1.87 is too old" in harnez.run("doctor").stdout
    drive(harnez, [bash("rm fail.sh")], "--allowedTools", "Bash", **client)
    assert not (harnez.project / "fail.sh").exists()


def test_the_lowest_supported_client_keeps_its_rules_and_gives_one_row_a_call(harnez):
    client = use(harnez, adapter("claude-code").min_version)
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
