import pytest

from tests.hosts.claude_code.samples import payload
from tests.scratch import can_sandbox

pytestmark = pytest.mark.skipif(not can_sandbox(), reason="needs bubblewrap")


@pytest.mark.parametrize("rescuer", ["report", "hook"])
def test_a_call_and_its_rating_arrive_from_a_sandbox_that_writes_only_the_project(harnez, rescuer):
    harnez.git("init", "-q")
    sandbox = [
        "bwrap",
        "--ro-bind",
        "/",
        "/",
        "--dev",
        "/dev",
        "--bind",
        *[harnez.project] * 2,
    ]
    script = "harnez exec -- sh -c 'echo ran; exit 3'; harnez rate Bash 2 broke; git status -s"
    done = harnez.call(*sandbox, "sh", "-c", script)
    assert (done.stdout, done.stderr) == ("ran\nrated Bash 2/5\n", "")
    if rescuer == "hook":
        harnez.hook("claude-code", payload(harnez, "SessionStart"))
    calls = harnez.json("log", cwd=harnez.project if rescuer == "report" else harnez.root)
    assert [(call["exit_code"], call["score"]) for call in calls] == [(3, 2)]
    assert [path.name for path in harnez.project.iterdir()] == [".git"]
