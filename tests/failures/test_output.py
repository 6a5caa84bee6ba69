import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bench.check_corpus import readings
from bench.failure_corpus import load
from bench.faults.checks import RUNS
from harnez.failures.output import MAX_EXCERPT_CHARS, read_output
from harnez.failures.signatures import FailedCall, sign
from harnez.shell.classify import classify


def read(command, output):
    return read_output(classify(command).masked_steps, output)


def result(command, output):
    verdict = read(command, output)
    return verdict and verdict.result


def test_no_real_run_is_read_as_its_opposite_behind_any_filter():
    wrong = [each for each in readings() if each[3] == ("passed" if each[2] else "failed")]
    assert wrong == []


def test_a_real_run_that_is_shown_whole_gets_its_verdict():
    unread = {name for name, text, _, found in readings() if text == "tail -50" and not found}
    # `git status` prints the same words.
    assert unread == {"git commit has nothing"}


def test_the_excerpt_of_a_real_failure_is_signed_with_its_class():
    classes = {}
    for row in load("checks"):
        command = f"{RUNS[row['name']].command} 2>&1 | tail -100"
        if (verdict := read(command, row["output"])) and verdict.result == "failed":
            call = FailedCall("Bash", None, command, verdict.excerpt, 0, False)
            classes[row["name"]] = sign(call).failure_class
    assert classes == {name: RUNS[name].failure_class for name in classes}


def test_the_evidence_of_a_real_piped_run_is_its_summary(harnez):
    (harnez.project / "test_a.py").write_text("def test_a(): pass\ndef test_b(): assert 0\n")
    command = f"'{sys.executable}' -m pytest --color=yes | tail -3"
    output = subprocess.check_output(command, shell=True, text=True)
    assert read(command, output).evidence.startswith("1 failed, 1 passed in ")


@pytest.mark.parametrize(
    ("command", "output"),
    [
        ("bun test 2>&1 | tail", " 3 pass\n 1 fail\nRan 4 tests across 1 file. [9.00ms]"),
        ("npx playwright test | tail -2", "  1 failed\n  4 passed (3.1s)"),
        ("rspec | tail", "12 examples, 1 failure"),
        (
            "dotnet test | tail",
            "Failed!  - Failed:     1, Passed:     3, Skipped:     0, Total:     4",
        ),
        (
            "swift test | tail",
            "\t Executed 3 tests, with 1 failure (0 unexpected) in 0.1 (0.1) seconds",
        ),
        (
            "cargo nextest run | tail",
            "     Summary [   0.012s] 3 tests run: 2 passed, 1 failed, 0 skipped",
        ),
        ("mise run fmt && mise run test | tail", "--- FAIL: TestCart (0.00s)\nFAIL\n"),
        ("mise run lint 2>&1 | tail -1", "[lint] ERROR task failed"),
        ("bun run lint 2>&1 | tail -1", 'error: script "lint" exited with code 1'),
        ("yarn test | tail", "error Command failed with exit code 1.\ninfo Visit the docs"),
        ("turbo run test | tail", "web:test: \x1b[31m2 failed\x1b[0m, 3 passed in 1s\r\n"),
        ("pnpm -r build | tail", "packages/a build: a.ts(1,1): error TS2322: No."),
        ("npx vitest 2>&1 | tail", "sh: vitest: command not found"),
        ("staticcheck ./... 2>&1 | head", "(eval):1: command not found: staticcheck"),
        ("ls *.md | head", "zsh:1: no matches found: *.md"),
        ("cat a b | head", "text\ncat: b: No such file or directory"),
        ("sed -n 1p f | /bin/cat -A | head", "/bin/cat: illegal option -- A"),
        ("find . -name x | head", "error: unexpected argument '-n' found\n\nUsage: wrap find"),
        ("git rebase main 2>&1 | tail", "CONFLICT (content): Merge conflict in a.go"),
        ("git show x | head", "fatal: bad object x"),
        ("gh api repos/o/r | jq .body", "gh: Not Found (HTTP 404)"),
        ("gh api repos/o/r 2>&1 | head", '{"message":"Not Found"}gh: Not Found (HTTP 404)'),
        ("pytest | tail -1; echo exit $?", "1 failed in 0.1s\nexit 0"),
        (
            "dotnet test | tail -1",
            "Com falha! \u2013 Com falha: 2, Aprovado: 3, Ignorado: 0, Total: 5",
        ),
        ("dotnet build | grep error", "/a/b.txt : error : Failed to create importer"),
        ("grep x a | head", "ugrep: warning: a: No such file or directory"),
        ("git merge a | tail; git diff --name-only", "CONFLICT (content): in a\n" + "a\n" * 9),
        ("./shop add 2>&1 | tail -60", "File not found 'a'.\n\nUsage:\n" + "  option\n" * 20),
        ("ls a* 2>/dev/null; wc -l b* | head", "zsh:1: no matches found: b*"),
        ("dotnet build 2>&1 | tail -4", "    3 Warnung(en)\n    1 Fehler\n\nZeit 00:00:02.10"),
        (
            "dotnet test | tail -1",
            "Failed!  - Failed: 1, Passed: 3, Skipped: 0, Total: 4 - A.b.dll",
        ),
        ("go build ./... 2>&1 | tail", "pattern ./...: directory . does not contain main module"),
        ("bun test a 2>&1 | tail", "bun test v1.3.0\nThe filters did not match any test files"),
        ("grep -r --include=*.go x 2>/dev/null | head", "zsh:1: no matches found: --include=*.go"),
        ("pytest > log 2>&1; tail -3 log", "1 failed in 0.1s"),
        ("git diff | head -3; pytest | tail -1", "+x\n1 failed in 0.1s"),
        ("ruff check . || true; pytest | tail", "All checks passed!\n1 failed in 0.1s"),
        ("pytest | grep failed || echo fine", "1 failed in 0.1s"),
        ("pytest | tail -1; mypy . | tail -1", "1 failed in 0.1s\nSuccess: no issues found"),
        ("pytest | tail -1; pytest b | tail -1", "1 failed in 0.1s\n2 passed in 0.1s"),
        ("npm install 2>&1 | tail -2; npm test", "npm error code ERESOLVE\n3 passing (1ms)"),
    ],
)
def test_a_failure_is_found_whatever_reports_it(command, output):
    assert result(command, output) == "failed"


@pytest.mark.parametrize(
    ("command", "output"),
    [
        ("pytest | tail", "=== 3 passed, 1 xfailed in 0.1s ==="),
        ("pytest | grep passed", "3 passed in 0.1s"),
        ("pytest || true", "3 passed in 0.1s"),
        ("python -m unittest 2>&1 | tail", "Ran 2 tests in 0.1s\n\nOK (expected failures=1)"),
        ("rspec | tail", "12 examples, 0 failures"),
        ("./gradlew test | tail", "BUILD SUCCESSFUL in 3s\n4 actionable tasks: 4 executed"),
        ("mise run lint 2>&1 | tail", "[lint] $ golangci-lint run\n[lint] 0 issues."),
        ("go test ./... | grep -E 'ok|FAIL'", "ok  \tshop/a\t0.1s"),
        ("go build ./... 2>&1 | head", "\nShell cwd was reset to /work"),
        ("bun test | tail", "Error: provoked\n(pass) reports 2 errors\n 1 pass\n 0 fail"),
        ("pip install a | tail", "Collecting a\nSuccessfully installed a-1"),
        ("git push 2>&1 | tail", "To host:a\n   3f78685..9a1b2c3  main -> main"),
        ('make; echo "rc=$?"', "rc=0"),
        ("pytest 2>&1 | tail", "4 passed in 0.3s\n/home/dev/.bashrc: line 4: nvm: not found"),
        ("./generate; tsc", ""),
        ("pytest | tail; cat app.log", "4 passed in 0.1s\nTraceback (most recent call last):"),
    ],
)
def test_a_pass_is_recognised(command, output):
    assert result(command, output) == "passed"


@pytest.mark.parametrize(
    ("command", "output"),
    [
        # The command prints the status, or looks for what may be absent.
        ('./app; echo "exit: $?"', "error: no luck\nexit: 3"),
        ("pytest; code=$?; echo rc=$code", "1 failed in 0.1s\nrc=1"),
        ("pytest | tail; echo rc=${PIPESTATUS[0]}", "1 failed in 0.1s\nrc=1"),
        ('pytest; echo "exit: $?"', "3 passed in 0.1s\nexit: 2"),
        ("ls docs/*.md 2>/dev/null | head", "(eval):1: no matches found: docs/*.md"),
        # It only quotes an error.
        ("cat ci.log | tail", "FAILED a.py::b\n1 failed in 0.1s"),
        ("tail -3 ci.log; echo", "bash: foo: command not found"),
        ("docker logs web 2>&1 | tail", "Error: connection refused"),
        ("docker exec web cat /log | tail", "Traceback (most recent call last):\nValueError: x"),
        ("gh run view 1 --log | tail", "npm error code 1\nfatal: no"),
        ("git diff | head", "+FAILED (failures=1)\n+fatal: x"),
        ("git log --oneline | head", "3f78685 Fix 2 failed tests"),
        ("grep -rn error . | head", "a.c:1:2: error: expected ';'"),
        ("cat old.log; pytest | tail -1", "1 failed in 0.1s\n2 passed in 0.1s"),
        ("./app | tail", 'assert "1 failed in 0.1s" in output\nci.log:12:1 failed in 0.12s'),
        ("pytest | tail; grep -h FAILED ci.log", "4 passed in 0.1s\nFAILED a.py::b"),
        ("tsc | tail; cat ci.log", "FAILED a.py::b"),
        ("glab ci trace 12 | tail", "FAILED a.py::b\n1 failed in 0.1s"),
        ("unzip -p logs.zip test.txt | tail", "FAILED a.py::b\n1 failed in 0.1s"),
        # The failure is handled, expected, or only a closed pipe.
        ("pytest || true", "1 failed in 0.1s"),
        ("pytest | tail || echo failed", "1 failed in 0.1s"),
        ("if pytest; then echo ok; fi", "1 failed in 0.1s"),
        ("HARNEZ_EXPECT_FAILURE=1 pytest | tail", "1 failed in 0.1s"),
        ("ruff check . || true; pytest | tail", "Found 2 errors.\n3 passed in 0.1s"),
        ("jq . a || true; ls | head", "sh: 1: jq: not found"),
        ("python a.py | head -1", "a\nTraceback (most recent call last):\nBrokenPipeError: x"),
        ("yes | head -1", "y\nyes: standard output: Broken pipe"),
        ("make | head -1", "a\nmake: *** [Makefile:2: all] Error 141"),
        ("grep x f; echo exit $?", "exit 1"),
        ("make 2>&1 | tail", "make: [Makefile:2: clean] Error 1 (ignored)"),
        # A pass would be a guess.
        ("pytest | grep FAILED | head", ""),
        ("pip install a | tail", "ERROR: pip's resolver is old\nSuccessfully installed a-1"),
        ("pytest | tail", ""),
        ("timeout 5 tsc | tail", ""),
        ("go build 2>/dev/null | tail", ""),
        ("go vet ./... 2>vet.log | tail", ""),
        ("tsc > log; echo", ""),
        ("pytest | tail -1; echo exit $?", "exit 0"),
        ("pytest | head -1; echo '2 passed in 1s'", "collecting\n2 passed in 1s"),
        ("go test ./... | head -2", "ok  \tshop/a\t0.1s\nok  \tshop/b\t0.1s"),
        ("go test ./... | grep ok", "ok  \tshop/a\t0.1s"),
        ("bun test 2>&1 | grep pass", " 3 pass"),
        ("npx playwright test | tail -1", "  4 passed (3.1s)"),
        ("cargo test | tail", "    Finished `test` profile target(s) in 1s"),
        ("pytest a | tail -1; pytest b | tail -1", "2 passed in 0.1s"),
        ("pytest | tail -1; cat notes", "collecting\nAll tests passed"),
    ],
)
def test_there_is_no_verdict_where_the_output_does_not_tell(command, output):
    assert result(command, output) is None


def test_the_excerpt_of_a_long_output_keeps_the_first_error_and_the_end():
    filler = "some progress\n" * 600
    output = f"{filler}--- FAIL: TestCart (0.00s)\n{filler}FAIL\tshop\t0.1s\n"
    excerpt = read("go test | tail -5000", output).excerpt
    assert len(excerpt) <= MAX_EXCERPT_CHARS
    assert "--- FAIL: TestCart" in excerpt
    assert excerpt.endswith("FAIL\tshop\t0.1s")


def test_the_excerpt_of_a_display_holds_nothing_of_the_files():
    complaint = "cat: b: No such file or directory"
    assert read("cat a b | head", f"private\n{complaint}").excerpt == complaint


def test_only_the_ends_of_a_huge_output_are_read():
    filler, summary = "ok\n" * 100_000, "2 failed in 0.10s"
    assert read("pytest | cat", f"{filler}{summary}\r\n").evidence == summary
    assert read("pytest | cat", f"{summary}\n{filler}").evidence == summary
    assert read("pytest | cat", f"{filler}{summary}\n{filler}") is None


COMMANDS = ["pytest | tail", "make; echo $?", "git log | head -1", "./a | grep x", "cat a; tsc; ls"]
FRAGMENTS = [
    "1",
    " failed",
    " passed",
    "error: ",
    "\n",
    "\r",
    ":",
    "=",
    "²",
    "\x1b[",
    "\ud800",
    "x" * 900,
]


@given(st.sampled_from(COMMANDS), st.text() | st.lists(st.sampled_from(FRAGMENTS)).map("".join))
def test_any_output_gives_one_printable_line_and_a_bounded_excerpt(command, output):
    if verdict := read(command, output):
        assert verdict.evidence.isprintable()
        assert len(verdict.excerpt or "") <= MAX_EXCERPT_CHARS
        assert (verdict.excerpt is None) == (verdict.result == "passed")


@pytest.mark.parametrize(
    ("command", "output", "expected"),
    [
        ("mypy . | tail -1", "Found 1 error in 1 file (errors prevented more checks)", "failed"),
        ("mypy . | head -1", 'b/util.py: error: Duplicate module named "util"', "failed"),
        ("ruby a.rb | tail", "a.rb:1:in 'total': undefined method 'sum' (NoMethodError)", "failed"),
        ("node a.js 2>&1 | tail -1", "    at load (file:///a/b.js:9:1)", "failed"),
        ("node a.js 2>&1 | tail -2", "    at load (file:///a/b.js:9:1)\nretried", None),
        ("cat error.log | tail -1", "    at load (file:///a/b.js:9:1)", None),
        ("./migrate | tail", "FAILED: the lock is held", "failed"),
        ("./ship 2>&1 | tail -3", "Caused by:\n  the disk is away", "failed"),
        ("cmake -B out | head", "CMake Error at CMakeLists.txt:3 (project):", "failed"),
        ("./shop 2>&1 | tail -1", "==41==ABORTING", "failed"),
        ("./shop 2>&1 | tail -1", "shop.exceptions.NotConfigured: no database", "failed"),
        ("./load | tail", "Runtime error near line 1: the total is null", "failed"),
        ("nox | tail", "nox > Error while collecting sessions.", "failed"),
        ("webpack | tail -1", "webpack 5.1.0 compiled with 2 errors in 9 ms", "failed"),
    ],
)
def test_what_a_filter_leaves_of_a_death_is_read_as_one(command, output, expected):
    assert result(command, output) == expected
