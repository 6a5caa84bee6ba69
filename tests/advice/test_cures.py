"""What a line tells the agent to run."""

import pytest

from harnez.failures.fix_wording import with_fix
from harnez.shell.safe_fixes import Fix
from tests.advice.support import twice
from tests.reports.sessions import NO_YAML, Agent

NO_LIBRARY = "error: no library targets found in package `shop`"


@pytest.mark.parametrize(
    ("command", "fix", "fixed"),
    [
        ("pytest -x", ("A=b in front", "variable", "A=b"), "A=b pytest -x"),
        ("A=b pytest", ("A=b in front", "variable", "A=b"), None),
        ("A='b c' pytest", ("uv run in front", "add_wrapper", "uv run"), "A='b c' uv run pytest"),
        (
            "python3 a",
            ("uv run python instead of python3", "add_wrapper", "uv run"),
            "uv run python a",
        ),
        ("python3.9 a", ("python instead of python3", "program", "python"), None),
        ("rtk bun test", ("dropping rtk", "drop_wrapper", "rtk"), "bun test"),
        ("t --lib-x --lib=1 a", ("dropping --lib", "drop_option", "--lib"), "t --lib-x a"),
        ("npm test", ("running it in web/", "folder", "web/"), "cd web && npm test"),
        ("npm test", ("a value for A", "variable_name", "A"), None),
    ],
)
def test_a_fix_changes_the_command_that_it_fits(command, fix, fixed):
    assert with_fix(command, Fix(*fix)) == fixed


def test_a_fix_from_a_session_is_given_as_the_whole_command(advice):
    for agent in twice("go test ./...", "api/s.go:12:9: undefined: NewMock"):
        agent.runs("make generate && go test ./...")
    for agent in twice("python -m pytest t.py", "python: command not found", exit_code=127):
        agent.runs(".venv/bin/pytest t.py")
    for name in ("cart", "tax"):
        Agent().fails(f"cargo test {name} --lib", NO_LIBRARY).runs(f"cargo test {name}")
    rows = advice()
    assert {row["command"] for row in rows} == {
        "make generate && go test",
        ".venv/bin/pytest",
        "cargo test",
    }
    assert all(row["advice"].endswith(f" `{row['command']}`") for row in rows)


def test_the_form_that_passes_anywhere_in_the_project_is_the_cure(lines):
    for number, module in enumerate(("yaml", "httpx")):
        Agent().fails(f"python3 s{number}.py", f"ModuleNotFoundError: No module named '{module}'")
        Agent().fails("npm run type-check", 'npm error Missing script: "type-check"')
        Agent().fails(f"cargo test --lib t{number}", NO_LIBRARY)
        Agent().runs("uv run python other.py", "npm run typecheck", "cargo test other")
    assert lines() == [
        "Instead of `npm run type-check`, run `npm run typecheck`",
        "`cargo test --lib` fails here, so leave out `--lib` and run `cargo test`",
        "`python3` lacks some modules here. For code that needs them, use `uv run python`",
    ]


def test_a_missing_check_is_cured_only_by_a_known_check_of_its_kind(advice):
    for _ in range(2):
        Agent().fails("npm test", 'npm error Missing script: "test"')
        Agent().fails("npm run lint", 'npm error Missing script: "lint"')
        Agent().runs("npm run build", "npm run lint:wipe", *["npm run test:reset-db"] * 2)
        Agent().runs("npm run test:unit")
    assert {row["task"]: row["command"] for row in advice()} == {
        "npm test": "npm run test:unit",
        "npm run lint": None,
    }


def test_a_cure_must_explain_the_error_and_agree_with_the_history(advice):
    for _ in range(2):
        Agent().fails("pytest", "ConnectionRefusedError: [Errno 111] to db.example.com, port 5432")
        Agent().runs("uv run pytest")
        Agent().fails("uv run python a.py", "ModuleNotFoundError: No module named 'rich'")
        Agent().runs("python b.py")
        Agent().fails("curl -s h/?a=b", "zsh: no matches found: h/?a=b").runs("curl -sL 'h/?a=b'")
        Agent().fails("uv run make docs")
    Agent().fails("make docs").runs("uv run make docs")
    rows = advice()
    assert rows and [row["command"] for row in rows if row["command"]] == []


def test_what_is_not_on_the_allow_list_is_never_the_cure(lines):
    for agent in twice("./ship.sh", "Error: STAGE is not set"):
        agent.runs("STAGE=prod ./ship.sh")
    for agent in twice("make erase-db", NO_YAML):
        agent.runs("uv run make erase-db")
    for agent in twice("alembic upgrade --dry-run", "alembic: unrecognized arguments: --dry-run"):
        agent.runs("alembic upgrade")
    for _ in range(2):
        Agent().fails("tox -e py", "tox: No module named 'setuptools'")
        Agent().runs("sudo tox -e lint")
    assert lines()[:3] == [
        "Do not use `make erase-db`, which fails here. In its place, use `uv run make erase-db`",
        "If `./ship.sh` fails, it may need a value for `STAGE`: ask for it.",
        "`alembic upgrade` rejects `--dry-run` here: see its `--help` for another way.",
    ]
    assert "sudo" not in lines()[3]


def test_unformatted_code_is_cured_by_the_projects_own_formatter(advice):
    for agent in twice("cargo fmt --check", "Diff in /p/src/a.rs:3:"):
        agent.runs("rustfmt src/a.rs", "make fmt")
    assert [row["command"] for row in advice()] == ["make fmt"]
