import shutil
import time

import pytest

from harnez.runner.limits import GRACE_SECONDS
from tests.runner.support import hold_up_a_commit, running
from tests.scratch import eventually

pytestmark = pytest.mark.usefixtures("each_platform")


def timeouts(harnez, script, seconds, ready):
    """Yield a run of `script` that the limit has ended, and longer ones while the machine is busy.

    It was too busy if the script had not made the file `ready`, or if its grace ran out.
    """
    for limit in (seconds, 5 * seconds, 25 * seconds):
        ready.unlink(missing_ok=True)
        began = time.monotonic()
        done = harnez.shell(script, "--timeout", limit)
        is_fair = ready.exists() and time.monotonic() - began < limit + GRACE_SECONDS / 2
        assert done.returncode == 124
        yield done
        if is_fair:
            return


def test_each_source_of_a_limit_reaches_the_row(harnez):
    harnez.configure('exec.limits = {"true a b" = "7s"}')
    harnez.configure_user('exec.timeout = "4m"')
    runs = [
        ("HTO=1m true", ["--timeout", "2m"], {}, (60, "prefix")),
        ("HTO=0 true", [], {}, (None, "prefix")),
        ("true", ["--background"], {"HTO": "5m"}, (300, "prefix")),
        ("true", ["--timeout", "2m"], {}, (120, "native")),
        ("true", ["--background"], {}, (None, "native")),
        ("true a b", [], {"HTO": ""}, (7, "repo")),
        ("T=1; HTO=$T true", [], {}, (240, "user")),
    ]
    for script, flags, env, _ in runs:
        assert harnez.shell(script, *flags, env=env).returncode == 0
    limits = [(call["timeout_s"], call["timeout_source"]) for call in harnez.calls()]
    assert limits == [limit for *_, limit in runs]


def test_a_leading_marker_sets_the_limit_and_reaches_the_environment(harnez):
    assert harnez.ok("exec", "--", "A=1", "HTO=5m", "printenv", "A", "HTO") == "1\n5m\n"
    assert harnez.calls()[0]["timeout_s"] == 300


def test_a_timeout_says_the_limit_its_source_and_the_way_out(harnez):
    harnez.configure('[exec]\ntimeout = "200ms"\n')
    script = "test -e again || exec sleep 99"
    done = harnez.run("exec", "--ticket", "7", "--", "sh", "-c", script)
    message, retry = done.stderr.splitlines()
    assert done.returncode == 124
    assert all(part in message for part in ("200ms", ".harnez/config.toml", "HTO=0"))
    assert retry.endswith(f"instead: harnez exec --ticket 7 -- HTO=10m sh -c '{script}'")
    harnez.write("again")
    harnez.call("sh", "-c", retry.partition("instead: ")[2])
    ends = [(c["outcome"], c["timed_out"], c["exit_code"], c["timeout_s"]) for c in harnez.calls()]
    assert ends == [("timeout", True, 124, 0.2), ("ok", False, 0, 600)]


def test_a_timeout_does_not_print_a_secret_that_the_shell_has_expanded(harnez):
    done = harnez.shell("sleep 99; mysql -p'open sesame'", "--timeout", "200ms")
    assert "sesame" not in done.stderr and done.stderr.endswith(": HTO=10m\n")
    assert b"sesame" not in harnez.stored_bytes()


@pytest.mark.parametrize(
    "script",
    [
        "sleep 99 & sleep 99 & wait",
        "trap '' TERM; sleep 99 & wait",
        "kill -STOP $$",
        pytest.param(
            "(setsid sleep 99 &); setsid sleep 99 & wait",
            marks=pytest.mark.needs_linux,
        ),
    ],
)
def test_a_timeout_ends_the_whole_tree(harnez, script):
    # Under pytest's terminal, harnez would stop with the command and wait for `fg`.
    done = harnez.shell(script, "--timeout", "1", start_new_session="STOP" in script)
    assert done.returncode == 124
    assert running(harnez) == []


def test_a_timeout_spares_what_the_caller_started(harnez):
    caller = "sleep 98 >/dev/null 2>&1 & echo $!; sleep 0.05; exec harnez exec -- HTO=0.3 sleep 99"
    done = harnez.call("bash", "-c", caller)
    (left,) = eventually(lambda: running(harnez))
    left.kill()
    assert (done.returncode, left.pid) == (124, int(done.stdout))


def test_a_command_may_clean_up_before_it_is_killed(harnez):
    script = "trap 'echo cleaned; exit 0' TERM; sleep 99 & : >ready; wait"
    runs = timeouts(harnez, script, 0.5, harnez.project / "ready")
    assert any(done.stdout == "cleaned\n" for done in runs)


def test_an_expected_timeout_is_no_failure(harnez):
    assert harnez.shell("HARNEZ_EXPECT_FAILURE=1 HTO=100ms sleep 99").returncode == 124
    (call,) = harnez.calls()
    assert (call["outcome"], call["timed_out"]) == ("expected", True)


def test_a_slow_commit_gives_the_unstaged_edits_back(harnez):
    is_whole, hook_runs = hold_up_a_commit(harnez), harnez.root / "hook-runs"
    for _ in timeouts(harnez, "git commit -m x", 2, hook_runs):
        if hook_runs.exists() and is_whole():
            return
        shutil.rmtree(harnez.project / ".git")
        hold_up_a_commit(harnez)
    pytest.fail("the edits were not given back")


def test_a_bad_limit_that_an_agents_call_inherits_warns_once(harnez):
    env = {"HTO": "soon", "CLAUDE_CODE_SESSION_ID": "s"}
    first, second = (harnez.shell("echo ran", env=env) for _ in range(2))
    assert (first.stdout, second.stdout, second.stderr) == ("ran\n", "ran\n", "")
    assert '"soon" is not a duration' in first.stderr
    assert harnez.shell("echo ran", env={"HTO": "soon"}).returncode == 125
