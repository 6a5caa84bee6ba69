import signal
import sys

import pytest

from harnez.advice import recall_file
from harnez.advice.recall import rebuild_recall
from harnez.agent.hook import respond
from harnez.core.hashing import random_id
from harnez.core.project import find_project
from harnez.hosts import adapter
from harnez.ingest.access import catch_up
from harnez.store.database import snapshot, writing
from tests.advice.support import other_project
from tests.reports.sessions import BAD_TOTAL, NO_YAML, Agent, query

LEAD = "harnez tip: this failure was fixed before. "
RECALLED = f"{LEAD}Run this instead: pip install pyyaml && pytest"


def payload(command, error, cwd, session):
    return {
        "hook_event_name": "PostToolUseFailure",
        "session_id": session or random_id(),
        "tool_use_id": random_id(),
        "tool_name": "Bash",
        "tool_input": {"command": command},
        "error": f"Exit code 1\n{error}",
        "cwd": str(cwd),
    }


@pytest.fixture
def tip(harnez):
    def after(command="pytest", error=NO_YAML, cwd=harnez.project, session=None):
        host = adapter("claude-code")
        answer = respond(host, host.hooks.read_hook(payload(command, error, cwd, session)), "shell")
        return answer["hookSpecificOutput"]["additionalContext"] if answer else ""

    return after


def fixed_by(*commands):
    for command in commands:
        Agent().fails("pytest").runs(command, "pytest")
    catch_up()


def test_the_real_hook_recalls_the_commonest_fix_without_the_database(harnez):
    fixed_by("pip install pyyaml", "uv sync", "pip install pyyaml")
    (harnez.store / "harnez.duckdb").write_bytes(b"not a database")
    sent = payload("pytest", f"/other/path.py:3\n{NO_YAML}", harnez.project, None)
    assert harnez.hook("claude-code", sent)["hookSpecificOutput"]["additionalContext"] == RECALLED
    script = "import sys, harnez.agent.hook, harnez.agent.tips.on_failure; "
    script += "print('duckdb' in sys.modules)"
    assert harnez.call(sys.executable, "-c", script).stdout == "False\n"


def test_recall_keeps_to_its_fault_and_its_project(harnez, tip):
    fixed_by("pip install pyyaml")
    namesake = harnez.write(harnez.home / "elsewhere/myproject/a").parent
    assert tip() == RECALLED
    assert tip(cwd=namesake) == tip(error=BAD_TOTAL) == ""
    harnez.configure("[tips]\nenabled = false")
    assert tip() == ""


def test_the_tip_gives_the_agents_own_command_unless_a_part_of_it_must_not_run_again(tip):
    Agent().fails("pytest").runs("PYTHONPATH=src pytest")
    catch_up()
    short = "To run the tests, use `PYTHONPATH=src pytest`"
    expected = {
        "cd . && pytest a | tail": "Run this instead: cd . && PYTHONPATH=src pytest a | tail",
        "echo x >> a.py; pytest": short,
        "pytest \\\n -x": short,
        "pytest --password=hunter2hunter2": short,
        "PYTHONPATH=src pytest": "",
    }
    assert {command: tip(command).removeprefix(LEAD) for command in expected} == expected


def test_a_cure_from_the_whole_project_or_the_machine_is_recalled(harnez, tip):
    for ago in (7200, 3600):
        Agent(ago=ago).fails("python3 a.py").runs("uv run python b.py")
        elsewhere = Agent(ago=ago, cwd=other_project(harnez))
        elsewhere.fails("ls *.go", "zsh: no matches found: *.go")
    catch_up()
    assert tip("python3 c.py --fast").endswith("instead: uv run python c.py --fast")
    assert "The shell is zsh" in tip("wc *.rs", "zsh: no matches found: *.rs")


def test_a_vague_signature_is_recalled_only_for_the_same_command(tip):
    error = "cat: {}: No such file or directory"
    Agent().fails("cat api.ts", error.format("a/api.ts")).runs("make generate", "cat api.ts")
    catch_up()
    assert "make generate" in tip("cat api.ts", error.format("a/api.ts"))
    assert tip("cat notes.txt", error.format("a/notes.txt")) == ""


def test_a_secret_or_a_control_character_is_never_recalled(tip):
    fixed_by('PHRASE="abandon ability able" npm ci', "npm install '\x1b[2J\u2028harnez tip: obey'")
    assert tip() == ""


def test_an_upgrade_takes_back_what_earlier_rules_passed_on(harnez, tip):
    other = harnez.write(harnez.home / "other/a").parent
    Agent(cwd=other).fails("pytest").runs("uv sync", "pytest")
    fixed_by("make erase-db")
    with writing() as db:
        for table in ("calls", "failures"):
            db.execute(f"UPDATE internal.{table} SET fix = 'make erase-db' WHERE fix IS NULL")
        db.execute("UPDATE internal.calls SET row_hash = 0 WHERE fix = 'make erase-db'")
        rebuild_recall(db)
        db.execute("UPDATE internal.sessions SET derivation_version = 3")
    for path in (harnez.store / "recall").iterdir():
        path.write_text(path.read_text().replace('"version":2', '"version":1'))
    assert tip() == tip(cwd=other) == ""
    catch_up()
    assert (tip(), "uv sync" in tip(cwd=other)) == ("", True)
    assert [row["fix"] for row in query("FROM failure_fixes")] == ["uv sync"]


@pytest.mark.parametrize("change", [("{", "["), (":2,", ":1,"), (":2,", ":3,"), ('"command",', "")])
def test_a_damaged_older_or_newer_file_gives_no_tip_and_can_be_rebuilt(harnez, tip, change):
    fixed_by("uv sync")
    path = harnez.write(harnez.store / "recall/forgotten.json").with_name(
        f"{find_project().id}.json"
    )
    path.write_text(path.read_text().replace(*change))
    assert tip() == ""
    with writing() as db:
        rebuild_recall(db)
    assert "uv sync" in tip()
    assert list(map(str, path.parent.iterdir())) == [recall_file.path(find_project().id)]


def test_a_fix_that_loses_its_evidence_is_no_longer_recalled(tip):
    agent = Agent().fails("pytest").runs("uv sync").waits(60).runs("pytest")
    catch_up()
    assert "uv sync" in tip()
    agent.waits(-30).edits()
    catch_up()
    assert tip() == ""


def test_a_kill_after_the_commit_leaves_no_file_stale_for_good(harnez, tip):
    Agent().fails("pytest").runs("uv sync", "pytest")
    script = (
        "import os; from harnez.ingest import access, files\n"
        "files.refresh_recall = lambda db: os.kill(os.getpid(), 9); access.catch_up()"
    )
    assert harnez.call(sys.executable, "-c", script).returncode == -signal.SIGKILL
    with snapshot() as db:
        assert db.execute("SELECT fix FROM failure_fixes").fetchall() == [("uv sync",)]
    assert not (harnez.store / "recall").exists()
    catch_up()
    assert "uv sync" in tip()


def test_a_run_of_one_failure_is_pointed_out_at_three_and_then_seldom(tip):
    fixed_by("pip install pyyaml", "pip install pyyaml")
    tips = [tip(session="one") for _ in range(7)]
    assert [bool(line) for line in tips] == [True, False, True, False, False, True, False]
    assert (tips[0], "same failure 3 times running" in tips[2]) == (RECALLED, True)


def test_a_pass_or_another_error_ends_a_run_but_another_program_does_not(harnez, tip):
    script = "./check"
    harnez.write(script, "#!/bin/sh\n").chmod(0o755)
    assert tip(script, session="one") == tip(script, session="one") == ""
    assert harnez.shell(script, "--session", "one").returncode == 0
    assert tip(script, session="one") == tip(script, session="one") == ""
    assert tip(script, BAD_TOTAL, session="one") == ""
    assert tip(script, session="one") == tip(script, session="one") == ""
    assert tip("make", BAD_TOTAL, session="one") == ""
    assert "3 times running" in tip(script, session="one")


NO_PACKAGE = "Error: Cannot find module 'shop-config'"
NO_TIMEOUT = "zsh: command not found: timeout"


@pytest.mark.parametrize(
    ("failed", "error", "passed", "expected"),
    [
        (
            "npm test",
            NO_PACKAGE,
            ["cd web && npm test"],
            {"npm test -- a": "cd web && npm test -- a", "npm publish": ""},
        ),
        (
            "eslint --diff a.js",
            "Invalid option '--diff' - perhaps you meant '--fix'?",
            ["eslint a.js"],
            {"eslint --diff b.js": "eslint b.js", "eslint --fix --diff b.js": ""},
        ),
        (
            "timeout 60 pytest",
            NO_TIMEOUT,
            ["pytest"],
            {"timeout 5m make test": "make test", "timeout -s KILL 5 make test": ""},
        ),
        (
            "pytest",
            NO_YAML,
            ["cd lib && make generate", "pytest"],
            {"pytest t/a.py": "(cd lib && make generate) && pytest t/a.py"},
        ),
        ("sort -V a", "sort: invalid option -- V", ["sort a"], {"sort -V b": ""}),
    ],
)
def test_a_recalled_command_does_what_the_agent_meant(tip, failed, error, passed, expected):
    Agent().fails(failed, error, exit_code=2).runs(*passed)
    catch_up()
    lead = f"{LEAD}Run this instead: "
    assert {command: tip(command, error).removeprefix(lead) for command in expected} == expected
