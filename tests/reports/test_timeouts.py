import pytest

from harnez.calls.observation import LISTENING_SIGN
from tests.reports.sessions import Agent


def test_each_program_gets_a_verdict_and_a_limit(harnez):
    agent = Agent(timeout_s=60, timeout_source="default")
    agent.runs("cargo build", took=40).runs("cargo build", took=100, duration_ms=100_000)
    agent.is_killed("cargo build")
    agent.runs("curl localhost", took=1).is_killed("curl localhost")
    agent.runs("make lint", took=1).is_killed("make docs")
    agent.fails("vite", took=1).is_killed("vite")
    agent.runs("pytest", "pytest", took=55).runs("ls", took=0.01)
    agent.call("Bash", "timeout", command="HARNEZ_EXPECT_FAILURE=1 ls", took=60).edits()
    rows = {row["program"]: row for row in harnez.json("timeouts")}
    assert {name: (row["verdict"], row["suggested_timeout_s"]) for name, row in rows.items()} == {
        "cargo": ("too_short", 300),
        "curl": ("stalls", None),
        "make": ("too_short", 120),
        "vite": ("never_finished", 120),
        "pytest": ("close", 120),
        "ls": ("fine", None),
    }
    names = ("call_count", "median_ms", "max_ms", "timeout_count", "killed_after_ms")
    assert [rows["cargo"][name] for name in names] == [3, 40_000, 100_000, 1, 60_000]


def test_a_real_kill_leads_to_a_limit_under_which_the_command_passes(harnez):
    assert "No calls yet" in harnez.ok("timeouts")
    assert harnez.shell("HTO=100ms sleep 99").returncode == 124
    assert "HTO=60s" in harnez.ok("timeouts", "--here")
    assert harnez.shell("HTO=60s sleep 0.2").returncode == 0


@pytest.mark.parametrize(("default", "suggested"), [(60, 60), (90, 90), (5, 10), (0, 10)])
def test_no_limit_below_the_default_is_suggested(harnez, default, suggested):
    harnez.configure(f"exec.timeout = {default}")
    stop = {"exit_code": 124, "took": 2, "timeout_s": 2, "timeout_source": "prefix"}
    Agent().runs("make docs", duration_ms=1500).call("Bash", "timeout", command="make docs", **stop)
    assert [row["suggested_timeout_s"] for row in harnez.json("timeouts")] == [suggested]
    assert len(harnez.json("timeouts", "--apply")) == (default == 5)


def test_a_wait_for_approval_is_no_run_time(harnez):
    Agent().runs("awk 1 a", took=9000).runs("awk 1 b", "pytest").runs(*["go test"] * 3, took=90)
    Agent().runs("npm run build", duration_ms=200_000)
    Agent().runs(*["git config a b"] * 3, took=150).runs("cargo test", took=150)
    Agent(timeout_s=60, timeout_source="default").runs("ls", took=55).runs("tox", "tox", took=150)
    advised = {row["program"]: row["suggested_timeout_s"] for row in harnez.json("timeouts")}
    assert {name: limit for name, limit in advised.items() if limit} == {"go": 300, "npm": 300}


def retries(agent, command, **seen):
    return agent.runs(f"HTO=5m {command}", timeout_s=300, timeout_source="prefix", **seen)


def test_a_task_that_passes_with_more_time_is_raised_to_at_most_that(harnez):
    retries(Agent().runs("./sync.sh").is_killed("./sync.sh"), "./sync.sh", took=70)
    retries(Agent().is_killed("make data"), "make data", took=280)
    retries(Agent().is_killed("make site"), "make site", took=900, waited=True)
    retries(Agent().is_killed("make stuck"), "make stuck", took=2)
    raised = {row["task"]: row["suggested_timeout_s"] for row in harnez.json("timeouts", "--apply")}
    assert raised == {"sync.sh": 120, "make data": 300, "make site": 300}


def test_a_server_gets_no_more_time_but_tests_that_listen_do(harnez):
    stop = {"exit_code": 124, "took": 60, "timeout_s": 60, "timeout_source": "default"}
    for command in ("npm run dev", "pytest"):
        agent = Agent().call(
            "Bash", "timeout", command=command, error=f"{LISTENING_SIGN}80", **stop
        )
        retries(agent, command, took=100, duration_ms=100_000)
    rows = {r["program"]: (r["verdict"], r["suggested_timeout_s"]) for r in harnez.json("timeouts")}
    assert rows == {"npm": ("listens", None), "pytest": ("too_short", 300)}
    assert [row["task"] for row in harnez.json("advise") if row["timeout_s"]] == ["pytest"]
    assert [row["task"] for row in harnez.json("timeouts", "--apply")] == ["pytest"]


def test_apply_writes_no_entry_that_would_hide_a_longer_one_of_the_users(harnez):
    harnez.configure_user('[exec.limits]\n"bash ci.sh" = "30m"\n')
    retries(Agent().is_killed("bash lint-all.sh"), "bash lint-all.sh", took=80)
    for command in ("timeouts", "advise"):
        assert 'would lower yours for "bash ci.sh"' in harnez.run(command, "--apply").stderr
    assert not (harnez.project / ".harnez/config.toml").exists()


def test_apply_only_raises_and_keeps_the_rest_of_the_config(harnez):
    config = harnez.project / ".harnez/config.toml"
    harnez.write(config, b'\xef\xbb\xbf# ours\r\n[Exec.Limits]\r\n"make docs" = "1h"\r\n')
    agent = Agent().runs("npm run build", "make docs", duration_ms=200_000).runs("npm test")
    agent.is_killed("vite").runs("curl localhost").is_killed("curl localhost")
    Agent(cwd=harnez.write(harnez.home / "other/a").parent).runs("mvn test", duration_ms=200_000)
    assert "timeouts --apply" in harnez.ok("timeouts")
    assert [row["task"] for row in harnez.json("timeouts", "--apply")] == ["npm run build"]
    assert config.read_bytes().endswith(b'"make docs" = "1h"\r\n"npm run build" = "5m"\r\n')
    assert config.read_bytes().startswith(b"\xef\xbb\xbf# ours")
    assert "Nothing has changed" in harnez.ok("timeouts", "--apply")
    assert "longer than the default limit" in harnez.ok("timeouts")
