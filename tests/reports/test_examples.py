from harnez.ingest.access import reading
from harnez.reports.queries import users_query
from tests.reports.sessions import BAD_TOTAL, DAY, Agent
from tests.scratch import CHECKOUT

FOLDER = CHECKOUT / "sql/examples"
FIRST_ROWS = {
    "costliest_faults": {"signature_text": "make: timed out", "minutes": 1.0},
    "edit_misses_by_model": {"model": "small", "mismatch_rate": 0.5},
    "fixes_worth_a_rule": {"fix": "uv sync", "session_count": 2},
    "flaky_commands": {"command": "pytest -x", "failure_count": 3},
    "hidden_by_pipes": {"program": "cargo", "masked_rate": 1.0, "suspected_count": 1},
    "missing_programs": {"signature_text": "rg: command not found"},
    "ran_but_did_not_help": {"command": "grep -r total", "summary": "wrong folder"},
    "stuck_sessions": {"session_id": "stuck", "failure_count": 3, "resolved": True},
    "untested_tickets": {"ticket": "cart", "check_status": "suspected"},
    "weekly_failure_rate": {"call_count": 2, "failure_rate": 0.5},
}


def test_each_example_answers_its_question(harnez):
    Agent(ago=30 * DAY).is_killed("make docs").waits(-60).runs("ls")
    for _ in range(2):
        Agent().fails("pytest").runs("uv sync", "pytest")
    stuck = Agent("stuck")
    for _ in range(3):
        stuck.fails("pytest -x", BAD_TOTAL)
    stuck.runs("pytest -x", "grep -r total").rates(2, "wrong folder")
    stuck.fails("rg x", "bash: rg: command not found", exit_code=127)
    agent = Agent(model="small", ticket="cart").edits()
    agent.call("Edit", "failed", error="String to replace not found in file.")
    agent.runs("cargo test | tail", suspect="test result: FAILED. 1 passed; 1 failed")
    found = {}
    for path in FOLDER.glob("*.sql"):
        with reading() as db:
            first = users_query(db, path.read_text())[1][0]
        found[path.stem] = {name: first[name] for name in FIRST_ROWS[path.stem]}
    assert found == FIRST_ROWS
    assert "uv sync" in harnez.ok("sql", "-", input=(FOLDER / "costliest_faults.sql").read_text())
