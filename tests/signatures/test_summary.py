import subprocess
import sys

import pytest

from bench.failure_corpus import load
from harnez.signatures.summary import failure_summary

REPORTED = [
    row
    for row in load("tuning")
    if row["class"] in ("test_failure", "compile_error", "lint") and row["fault"] != "ruff format"
]


def test_every_runner_and_compiler_in_the_corpus_is_noticed():
    assert REPORTED
    assert {row["fault"] for row in REPORTED if not failure_summary(row["error"])} == set()


def test_the_verdict_of_a_real_piped_run_is_the_summary(harnez):
    (harnez.project / "test_a.py").write_text("def test_a(): pass\ndef test_b(): assert 0\n")
    command = f"'{sys.executable}' -m pytest --color=yes | tail -3"
    output = subprocess.check_output(command, shell=True, text=True)
    assert failure_summary(output).startswith("1 failed, 1 passed in ")


@pytest.mark.parametrize(
    "output",
    [
        "",
        "=== 3 passed, 1 xfailed in 0.1s ===",
        "=== 0 failed, 3 passed in 0.1s ===",
        "test result: ok. 3 passed; 0 failed; 0 ignored",
        "Tests:       0 failed, 3 passed, 3 total",
        "# fail 0",
        "12 examples, 0 failures",
        "100% tests passed, 0 tests failed out of 4",
        "Found 0 errors. Watching for file changes.",
        "Found 2 errors (2 fixed, 0 remaining).",
        "✖ 2 problems (0 errors, 2 warnings)",
        "a.c:1:2: warning: unused variable 'error'",
        "make: [Makefile:2: clean] Error 1 (ignored)",
        '    assert "1 failed in 0.1s" in output',
        'print("error: could not compile `app`")',
        "ci.log:12:1 failed in 0.12s",
        "ci.log:3:a.c:1:2: error: expected ';'",
        "+FAILED (failures=1)",
        "./a.go:1:2: err := run()\n./b.go:3:4: return err",
        "3f78685 Fix 2 failed tests",
    ],
)
def test_success_and_talk_about_failure_are_no_summary(output):
    assert failure_summary(output) is None


def test_only_the_ends_of_a_long_output_are_read():
    filler, verdict = "ok\n" * 10_000, "2 failed in 0.10s"
    assert failure_summary(f"{filler}{verdict}\r\n") == verdict
    assert failure_summary(f"{verdict}\n{filler}") == verdict
    assert failure_summary(f"{filler}{verdict}\n{filler}") is None
