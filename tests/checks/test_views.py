from harnez.checks import Reporter


def test_the_views_count_failures_and_the_tries_that_a_pass_took(harnez, monkeypatch):
    # Session b's pass must not end session a's tries, and nor must another check's.
    runs = "a:lint:2 b:lint:0 a:lint:1 a:size:0 a:lint:0 a:lint:0 a:lint:1 b:never:1"
    for session, name, count in (run.split(":") for run in runs.split()):
        monkeypatch.setenv("CLAUDE_CODE_SESSION_ID", session)
        reporter = Reporter(name)
        for number in range(int(count)):
            reporter.add("a.md", f'it\'s, "é" {number}', "Fix it.")
        reporter.finish()
    rows = harnez.sql("SELECT * FROM check_runs ORDER BY ran_at")
    assert [row["try_number"] for row in rows] == [1, 1, 2, 1, 3, 1, 1, 1]
    assert rows[0]["violation_count"] == 2
    assert rows[0]["fields"] == ['it\'s, "é" 0', 'it\'s, "é" 1']
    lint, never, size = harnez.sql("SELECT * FROM check_failure_rates")
    assert lint == {
        "check_name": "lint",
        "agent": "claude-code",
        "run_count": 6,
        "failure_count": 3,
        "failure_rate": 0.5,
        "avg_tries_to_pass": 5 / 3,
        "avg_tries_to_fix": 3,
        "max_tries_to_pass": 3,
    }
    assert (never["avg_tries_to_pass"], size["failure_rate"]) == (None, 0)
    assert harnez.calls() == []
