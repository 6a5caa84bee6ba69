"""A failure belongs to the step that failed."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from harnez.failures.blame import failed_step

CASES = [
    ("pytest -q && black --check src", "4 passed in 0.3s\nwould reformat src/cart.py", "black"),
    ("pytest -q && black --check src", "FAILED t.py::test_a\n1 failed in 0.3s", "pytest"),
    ("cd ui && npm test", "bash: line 1: cd: ui: No such file or directory", "cd"),
    ("cd ui && npm test", "(eval):cd:1: no such file or directory: ui", "cd"),
    ("cd ui && npm test", "", "npm test"),
    ("make && rg cart", "zsh:1: command not found: rg", "rg"),
    ("git add a.py && git commit -m x", "fatal: pathspec 'a.py' did not match any", "git add"),
    ("go vet ./...; ./deploy", "something odd", "deploy"),
    ("curl -s $URL | python3 -c 'x'", 'File "<string>", line 1\nKeyError: 3', "python3"),
    ("bun run lint && bun run build", 'error: script "build" exited with code 1', "bun run build"),
    ("gofmt -l . && go test", "a.go:1:2: undefined: x\nFAIL\tshop [build failed]", "go test"),
    ("git add . && git commit -m x", "tidy.......Failed\n- hook id: tidy", "git commit"),
]


@pytest.mark.parametrize(("command", "error", "task"), CASES)
def test_the_step_that_failed_is_blamed(command, error, task):
    assert failed_step(command, error).task == task


def test_a_hidden_failure_is_of_a_step_whose_status_was_dropped():
    assert failed_step("./seed | tail; make", "error: odd", is_hidden=True).task == "seed"


STEPS = ["cd a", "pytest", "git commit", "$TOOL", "A=1", "tail", "(b)", "bash -c 'c; d'", "'"]


@given(st.lists(st.sampled_from([*STEPS, "&&", ";", "|"])), st.sampled_from(CASES), st.booleans())
def test_the_blamed_step_is_one_of_the_command(words, case, is_hidden):
    command = " ".join(words)
    step = failed_step(command, case[1], is_hidden=is_hidden)
    assert step is None or step.name[0] in command
