"""The steps of examples/agent-gate.yml, run as GitHub's runner would run them."""

import pytest
import yaml

from tests.docs import examples
from tests.hosts.claude_code.samples import Transcript
from tests.hosts.claude_driver import CLIENT, bash, mock_model
from tests.scratch import CHECKOUT

TEXT = (CHECKOUT / "examples/agent-gate.yml").read_text()
WORKFLOW = yaml.safe_load(TEXT)
STEPS = {step.get("name"): step for step in WORKFLOW["jobs"]["agent"]["steps"]}


def run_step(harnez, name, **env):
    env |= {**WORKFLOW["env"], "GITHUB_STEP_SUMMARY": str(harnez.root / "summary.md")}
    assert WORKFLOW["defaults"]["run"]["shell"] == "bash"
    return harnez.call("bash", "-eo", "pipefail", "-c", STEPS[name]["run"], env=env)


def finish(harnez):
    """Run the last two steps, and return the gate's exit status and the job's summary."""
    assert list(STEPS)[-2:] == ["Report", "Gate"]
    assert run_step(harnez, "Report").returncode == 0
    return run_step(harnez, "Gate").returncode, (harnez.root / "summary.md").read_text()


@pytest.mark.parametrize("is_mended", [False, True])
def test_the_job_ends_on_the_verdict_and_the_summary_has_the_report(harnez, is_mended):
    assert run_step(harnez, "Add the hooks").returncode == 0
    transcript = Transcript(harnez).follow()
    transcript.bash("make test", "Exit code 2\nFAILED tests/test_a.py::test_a", True, ago=60)
    if is_mended:
        transcript.bash("make test", "1 passed in 0.1s", ago=30)
    status, summary = finish(harnez)
    assert status == (0 if is_mended else 1)
    assert summary.startswith("## Agents' tool calls")
    assert ", project `myproject`\n" in summary
    assert "### Costliest faults" in summary
    assert ("`make test` failed, and has not been seen to pass" in summary) != is_mended


def test_a_job_whose_agent_never_ran_fails(harnez):
    status, summary = finish(harnez)
    assert status == 2
    assert "nothing to check" in summary


@pytest.mark.clients
def test_the_gate_fails_when_the_real_client_edits_after_its_tests(harnez):
    harnez.write("Makefile", "test:\n\t@echo 1 passed\n")
    edit = ("Write", {"file_path": str(harnez.project / "cart.py"), "content": "total = 1\n"})
    assert run_step(harnez, "Add the hooks").returncode == 0
    with mock_model([bash("make test"), edit]) as (run, env):
        path = f"{CLIENT.parent}:{harnez.env['PATH']}"
        done = run_step(harnez, "Run the agent", TASK="--mend the cart", PATH=path, **env)
    assert done.returncode == 0, done.stdout + done.stderr
    assert [result.is_error for result in run.results] == [False, False]
    status, summary = finish(harnez)
    assert status == 1
    assert "2 calls in 1 session" in summary
    assert "after the last test or build: `cart.py`" in summary


def test_the_guide_shows_the_workflows_own_steps():
    (shown,) = examples("guide/5-teams.md", "yaml")
    assert TEXT.endswith(shown)
