import sys

import psutil
import pytest

from harnez.runner.process_tree import _PortableTree
from tests.scratch import eventually

PROJECT, USER = '[exec]\ntimeout = "3m"\n', '[exec]\ntimeout = "4m"\n'


@pytest.mark.parametrize(
    ("script", "flags", "env", "project", "user", "limit"),
    [
        ("HTO=1m true", ["--timeout", "2m"], {"HTO": "5m"}, PROJECT, USER, (60, "prefix")),
        ("HARNEZ_TIMEOUT=9 true", [], {"HTO": "5m"}, "", "", (9, "prefix")),
        ("HARNEZ_TIMEOUT=1h HTO=90 true", [], {}, "", "", (90, "prefix")),
        ("HTO=5 true; HTO=1h30m true", [], {}, "", "", (5400, "prefix")),
        ("HTO=0 true; HTO=1h true", [], {}, PROJECT, "", (None, "prefix")),
        ("true", ["--background"], {"HTO": "5m", "HARNEZ_TIMEOUT": "1"}, "", "", (300, "prefix")),
        ("true", ["--timeout", "2m"], {}, PROJECT, USER, (120, "native")),
        ("true", ["--background"], {}, PROJECT, USER, (None, "native")),
        ("true", [], {"HTO": ""}, PROJECT, USER, (180, "repo")),
        ("true", [], {}, "[exec]\ntimeout = 0\n", USER, (None, "repo")),
        ("T=1; HTO=$T true", [], {}, "", USER, (240, "user")),
    ],
)
def test_the_first_limit_that_is_set_governs(harnez, script, flags, env, project, user, limit):
    harnez.configure(project)
    harnez.configure_user(user)
    assert harnez.shell(script, *flags, env=env).returncode == 0
    (call,) = harnez.calls()
    assert (call["timeout_s"], call["timeout_source"]) == limit


def test_a_leading_marker_sets_the_limit_and_reaches_the_environment(harnez):
    assert harnez.ok("exec", "--", "A=1", "HTO=5m", "printenv", "A", "HTO") == "1\n5m\n"
    assert harnez.calls()[0]["timeout_s"] == 300


def test_a_timeout_says_the_limit_its_source_and_the_way_out(harnez):
    harnez.configure('[exec]\ntimeout = "200ms"\n')
    done = harnez.run("exec", "--", "sleep", "99")
    (line,) = done.stderr.splitlines()
    assert done.returncode == 124
    assert all(part in line for part in ("200ms", ".harnez/config.toml", "HTO=0", "HTO=10m"))
    (call,) = harnez.calls()
    assert (call["outcome"], call["timed_out"], call["exit_code"]) == ("timeout", True, 124)


def _running(harnez):
    found = psutil.process_iter(["cwd", "cmdline"])
    here = [p.info["cmdline"] for p in found if p.info["cwd"] == str(harnez.project)]
    return [argv for argv in here if argv and argv[0] == "sleep"]


@pytest.mark.parametrize(
    "script",
    [
        "sleep 99 & sleep 99 & wait",
        "trap '' TERM; sleep 99 & wait",
        "kill -STOP $$",
        pytest.param(
            "(setsid sleep 99 &); setsid sleep 99 & wait",
            marks=pytest.mark.skipif(sys.platform != "linux", reason="needs a subreaper"),
        ),
    ],
)
def test_a_timeout_ends_the_whole_tree(harnez, script):
    assert harnez.shell(script, "--timeout", "1").returncode == 124
    assert _running(harnez) == []


def test_a_timeout_spares_what_the_caller_started(harnez):
    caller = "sleep 98 >/dev/null 2>&1 & echo $!; sleep 0.05; exec harnez exec -- HTO=0.3 sleep 99"
    done = harnez.call("bash", "-c", caller)
    assert (done.returncode, _running(harnez)) == (124, [["sleep", "98"]])
    psutil.Process(int(done.stdout)).kill()


def test_a_command_may_clean_up_before_it_is_killed(harnez):
    done = harnez.shell("trap 'echo cleaned; exit 0' TERM; sleep 99 & wait", "--timeout", "1")
    assert (done.stdout, done.returncode) == ("cleaned\n", 124)


def test_an_expected_timeout_is_no_failure(harnez):
    assert harnez.shell("HARNEZ_EXPECT_FAILURE=1 HTO=100ms sleep 99").returncode == 124
    (call,) = harnez.calls()
    assert (call["outcome"], call["timed_out"]) == ("expected", True)


def test_without_proc_the_tree_is_followed_past_a_parents_death(harnez):
    shell = psutil.Popen(["sh", "-c", "sleep 99 & wait"])
    (sleeper,) = eventually(shell.children)
    tree = _PortableTree(shell.pid)
    assert set(tree.living()) == {shell.pid, sleeper.pid}
    shell.kill()
    shell.wait()
    assert tree.living() == [sleeper.pid]
    sleeper.kill()
