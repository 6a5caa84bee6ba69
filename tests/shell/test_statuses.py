"""Statuses are the command's own, and then those of the last pipeline that ran."""

import subprocess

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from harnez.shell.statuses import judge_statuses

PASSED = ("passed", None, None, 0)


@pytest.mark.parametrize(
    ("command", "statuses", "verdict"),
    [
        ("cd x && pytest 2>&1 | tail", [0, 1, 0], ("failed", "pytest", "pytest", 1)),
        ("cd x && pytest 2>&1 | tail", [0, 0, 0], PASSED),
        ("ls x; rtk go test | tail", [0, 1, 0], ("failed", "go", "go test", 1)),
        ("bash -c 'cd x && make' | tail", [0, 2, 0], ("failed", "make", "make", 2)),
        ("$PYTHON a.py | tail", [0, 1, 0], ("failed", None, None, 1)),
        ("curl -s x | jq .a | head", [0, 0, 5, 0], ("failed", "jq", "jq", 5)),
        ("grep x missing | head", [0, 2, 0], ("failed", "grep", "grep", 2)),
        ("cd x && make | grep error", [1, 2, 1], ("failed", "make", "make", 2)),
        ("make | tail && pytest | tail", [0, 1, 0], ("failed", "pytest", "pytest", 1)),
        ("make | grep error | head", [0, 0, 1, 0], PASSED),
        ("source env; echo start; make | tail", [0, 0, 0], PASSED),
        ("cd x; pytest | tail", [0, 0, 0], None),
        ("make | tail && pytest | tail", [0, 0, 0], None),
        ("make | grep a && pytest | grep b", [1, 2, 1], None),
        ("make | tail || ./debug | tail", [0, 2, 0], None),
        ("make | tail || true", [0, 2, 0], None),
        ("make | tail; echo", [0, 0], None),
        ("! make | tail", [1, 2, 0], None),
        ("HARNEZ_EXPECT_FAILURE=1 make | tail", [0, 2, 0], None),
        ("yes | head -1", [0, 141, 0], None),
        ("grep x file | head", [0, 1, 0], None),
        ("ls missing 2>/dev/null | head", [0, 2, 0], None),
        ("bash -c 'make | tail' | cat", [0, 0, 0], None),
        ("x=$(make); echo $x | tail", [0, 0, 0], None),
        ("make | tail", [0, 2], None),
        ("make | tail &", [0, 2, 0], None),
        ("make | tail", [], None),
        ("for x in a; do make | tail; done", [0, 2, 0], None),
        ("(make; ls) | tail", [0, 2, 0], None),
        ("make | '", [0, 2, 0], None),
    ],
)
def test_statuses_are_judged_by_what_the_command_does_with_them(command, statuses, verdict):
    assert judge_statuses(command, statuses) == verdict


def test_a_step_is_not_blamed_for_what_a_closed_pipe_may_have_done():
    command = "python a.py | head -2"
    assert judge_statuses(command, [0, 1, 0], "one\ntwo\n") is None
    assert judge_statuses(command, [0, 1, 0], "one\n").result == "failed"
    assert judge_statuses(command, [0, 3, 0], "one\ntwo\n").result == "failed"


PIPELINES = st.tuples(
    st.lists(st.sampled_from([0, 3]), min_size=1, max_size=2), st.sampled_from(["&&", "||", ";"])
)


@settings(max_examples=80)
@given(st.lists(PIPELINES, min_size=1, max_size=3))
def test_a_verdict_on_a_real_shells_statuses_is_true_of_the_steps_that_ran(pipelines):
    command = "".join(
        " | ".join(f"make t{at}{n} {code}" for n, code in enumerate(codes)) + f" {then} "
        for at, (codes, then) in enumerate(pipelines)
    ).rstrip("&|; ")
    script = f'make() {{ echo $1 $2 >&2; return $2; }}; {command}; echo $? "${{PIPESTATUS[@]}}"'
    done = subprocess.run(["bash", "-c", script], capture_output=True, text=True)
    verdict = judge_statuses(command, list(map(int, done.stdout.split())))
    failed = [line.split()[0] for line in done.stderr.splitlines() if line.endswith(" 3")]
    if verdict is None:
        assert len(pipelines) > 1
    elif verdict.result == "passed":
        assert failed == []
    else:
        assert verdict.task.split()[1] in failed
