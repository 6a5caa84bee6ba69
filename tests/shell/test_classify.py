import pytest

from harnez.shell.classify import classify


@pytest.mark.parametrize(
    ("command", "program"),
    [
        ("cd x && FOO=1 uv run pytest | tail", "pytest"),
        ("uv run --with rich python -m pytest -q", "pytest"),
        ("sudo -u me timeout -k 1 30 /usr/bin/git status", "git"),
        ("source .venv/bin/activate; echo go; mypy .", "mypy"),
        ("git add . && npm test", "npm"),
        ("bash -lc 'cd x; cargo build'", "cargo"),
        ("harnez exec --timeout 5 -- HTO=1 make", "make"),
        ("echo $(date)", "echo"),
        ("cd x", "cd"),
        ("$TOOL run", None),
        ("", None),
    ],
)
def test_the_program_is_the_one_that_does_the_work(command, program):
    assert classify(command).program == program


@pytest.mark.parametrize(
    ("command", "is_masked"),
    [
        ("pytest | tail", True),
        ("cd x && pytest 2>&1 | tail -5", True),
        ("pytest; echo done", True),
        ("pytest\necho done", True),
        ("pytest || true", True),
        ("pytest && echo ok || echo bad", True),
        ("bash -c 'pytest | tail'", True),
        ("pytest", False),
        ("pytest;", False),
        ("pytest && echo ok | cat", False),
        ("cat input | pytest", False),
        ("set -o pipefail; pytest | tail", False),
        ("set -e; pytest; echo done", False),
        ("pytest || exit 1", False),
        ("pytest $(ls | head -1)", False),
    ],
)
def test_a_status_is_masked_when_the_shell_drops_it(command, is_masked):
    assert classify(command).exit_masked is is_masked


@pytest.mark.parametrize(
    ("command", "is_answer"),
    [
        ("grep x file 2>/dev/null", True),
        ("cat file | grep x", True),
        ("cd x; diff a b", True),
        ("[ -f x ]", True),
        ("git diff --quiet", True),
        ("command -v rg", True),
        ("make && grep x file", False),
        ("grep x < file", False),
        ("set -o pipefail; make | grep x", False),
        ("git diff", False),
        ("grep x file | make", False),
    ],
)
def test_exit_1_is_an_answer_only_where_the_command_leaves_no_doubt(command, is_answer):
    assert classify(command).one_is_answer is is_answer


def test_only_a_call_that_does_nothing_else_only_rates():
    assert classify("cd x && /opt/bin/harnez rate Bash 1 'no; make'").only_rates
    assert not classify("harnez rate --ok && make").only_rates
    assert not classify("echo harnez rate").only_rates
