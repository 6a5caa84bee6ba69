"""The statuses come from a real bash, which reports `PIPESTATUS` after each pipeline."""

import subprocess

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from harnez.shell.statuses import judge_statuses, pipelines_of

PASSED = ("passed", None, None, 0)


@pytest.mark.parametrize(
    ("command", "statuses", "verdict"),
    [
        ("cd x && pytest 2>&1 | tail", [[0], [1, 0]], ("failed", "pytest", "pytest", 1)),
        ("cd x && pytest 2>&1 | tail", [[0], [0, 0]], PASSED),
        ("cd x; pytest | tail", [[1], [0, 0]], ("failed", "cd", "cd", 1)),
        ("ls x; rtk go test; echo", [[2], [1], [0]], ("failed", "go", "go test", 1)),
        ("make && make test; echo done", [[2], [0]], ("failed", "make", "make", 2)),
        ("bash -c 'cd x && make' | tail", [[2, 0]], ("failed", "make", "make", 2)),
        ("$PYTHON a.py | tail", [[1, 0]], ("failed", None, None, 1)),
        ("curl -s x | jq .a; echo", [[0, 5], [0]], ("failed", "jq", "jq", 5)),
        ("grep x missing | head", [[2, 0]], ("failed", "grep", "grep", 2)),
        ("make | grep error || echo none", [[2, 1], [0]], ("failed", "make", "make", 2)),
        ("if test -f x; then make | tail; fi", [[0], [2, 0]], ("failed", "make", "make", 2)),
        ("if a; then b; elif c; then d; else e; fi", [[1], [0], [4]], ("failed", "d", "d", 4)),
        ("if make; then echo ok; else ./debug; fi", [[0], [0]], PASSED),
        ("make | grep error | head", [[0, 1, 0]], PASSED),
        ("grep -q x f; source env; rm x 2>/dev/null; make", [[1], [1], [1], [0]], PASSED),
        ("[[ -f a || -f b ]]\nmake | tail", [[1], [0, 0]], PASSED),
        ("make || ./debug", [[0]], PASSED),
        ("make || true", [[2], [0]], None),
        ("make | tail || true", [[2, 0]], None),
        ("make && echo ok || echo bad", [[2], [0]], None),
        ("if make; then echo ok; fi", [[2]], None),
        ("! make; echo", [[2], [0]], None),
        ("HARNEZ_EXPECT_FAILURE=1 make | tail", [[2, 0]], None),
        ("yes | head -1", [[141, 0]], None),
        ("grep x file | head", [[1, 0]], None),
        ("ls missing 2>/dev/null | head", [[2, 0]], None),
        ("test -f x && make; echo", [[1], [0]], None),
        ("bash -c 'make | tail'; echo", [[0], [0]], None),
        ("make | tail", [[2]], None),
        ("make | tail", [[2, 0], [0]], None),
        ("make | tail; echo", [[2, 0]], None),
        ("make & wait", [[0], [0]], None),
        ("make | tail", [], None),
    ],
)
def test_statuses_are_judged_by_what_the_command_does_with_them(command, statuses, verdict):
    assert judge_statuses(pipelines_of(command), statuses) == (verdict or None)


@pytest.mark.parametrize(
    "command",
    [
        "for x in a; do make; done",
        "while make; do :; done",
        "f() { make; }; f",
        "(make) | tail",
        "{ make; } | tail",
        "make && if a; then b; fi",
        "if a; then if b; then c; fi; fi",
        "x=$(make); echo",
        "make | '",
    ],
)
def test_a_command_whose_steps_the_shell_does_not_report_one_by_one_has_no_pipelines(command):
    assert pipelines_of(command) is None


def test_a_step_is_not_blamed_for_what_a_closed_pipe_may_have_done():
    pipelines = pipelines_of("python a.py | head -2")
    assert judge_statuses(pipelines, [[1, 0]], "one\ntwo\n") is None
    assert judge_statuses(pipelines, [[1, 0]], "one\n").result == "failed"
    assert judge_statuses(pipelines, [[3, 0]], "one\ntwo\n").result == "failed"


PIPELINES = st.tuples(
    st.sampled_from(["", "! "]),
    st.lists(st.sampled_from(["./job 0", "./job 3"]), min_size=1, max_size=2).map(" | ".join),
    st.sampled_from(["&&", "||", ";"]),
)
_REPORT = 's=("${PIPESTATUS[@]}"); echo "${s[@]}"; for c in "${s[@]}"; do %s; done; (exit $r)'


@settings(max_examples=40, deadline=None)
@given(st.lists(PIPELINES, min_size=1, max_size=4), st.booleans())
def test_the_statuses_of_a_real_shell_align_with_the_command(pipelines, pipefail):
    report = _REPORT % ("[ $c = 0 ] || r=$c" if pipefail else "r=$c")
    command = " ".join(f"{no}{jobs} {then}" for no, jobs, then in pipelines) + " true"
    traced = " ".join(f"{no}{{ r=0; {jobs}; {report}; }} {then}" for no, jobs, then in pipelines)
    script = f"./job() {{ return $1; }}; {traced} echo 0"
    printed = subprocess.run(["bash", "-c", script], capture_output=True, text=True).stdout
    statuses = [[0], *([int(n) for n in line.split()] for line in printed.splitlines())]
    start = "set -o pipefail; " if pipefail else "set +o pipefail; "
    verdict = judge_statuses(pipelines_of(start + command), statuses)
    is_plain = not any(no or then == "||" for no, _, then in pipelines)
    if is_plain:
        assert verdict.result == ("failed" if "3" in printed else "passed")
    elif "3" in printed:
        assert verdict is None or verdict.result == "failed"
    assert judge_statuses(pipelines_of(start + command), [*statuses, [0], [0]]) is None
