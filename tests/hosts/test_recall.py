"""From a failure to its recalled fix, through the real Claude Code, in an untracked project."""

import pytest

from tests.hosts.claude_driver import bash, drive

pytestmark = pytest.mark.clients

ALLOWED = ("--allowedTools", "Bash")
FAILING = bash("python3 -B -c 'import zebra'")


def test_a_fix_from_one_session_reaches_the_model_in_the_next(harnez):
    harnez.ok("install", "claude-code", "--yes")
    harnez.write("Makefile", "check:\n\tfalse\ngenerate:\n\ttouch zebra.py\n")
    hidden = bash("make check 2>&1 | tail")
    drive(harnez, [FAILING, bash("ls"), bash("make generate"), FAILING, hidden], *ALLOWED)
    masked, counted = sorted(harnez.json("failures"), key=lambda row: row["failure_count"])
    assert (counted["fix"], masked["hidden_failure_count"]) == ("make generate", 1)

    (harnez.project / "zebra.py").unlink()
    passing = [bash("make generate"), FAILING, bash("rm zebra.py")]
    results = drive(harnez, [FAILING, FAILING, *passing, *[FAILING] * 3], *ALLOWED).results
    tips = [" ".join(result.tips) for result in results]
    assert ["instead: make generate && " in tip for tip in tips] == [n in (0, 5) for n in range(8)]
    assert ["3 times running" in tip for tip in tips] == [n == 7 for n in range(8)]
