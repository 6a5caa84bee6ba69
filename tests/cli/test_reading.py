"""`stats`, `log`, `show` and `sql`."""

import csv
import io

import pytest

from harnez.reports.filters import STATS_KEYS
from tests.hosts.claude_code.samples import failure

HOSTILE = "=cmd|'[red]x'; DROP TABLE calls; \x1b]0;title\x07"


@pytest.fixture
def used(harnez):
    harnez.track()
    harnez.shell("true", "--session", "a")
    harnez.shell("ls missing", "--session", "a")
    harnez.ok("rate", "ls", "2", "wrong path", "117", "--session", "a")
    harnez.hook("claude-code", failure(harnez, "make"))
    other = harnez.write(harnez.root / "elsewhere/myproject/file").parent
    harnez.shell("false", cwd=other)
    return harnez


def test_an_empty_store_says_what_to_do_and_has_no_rates(harnez):
    assert "harnez install" in harnez.ok("stats")
    assert "harnez install" in harnez.ok("log")
    total = harnez.stats()
    assert (total["call_count"], total["failure_rate"], total["avg_score"]) == (0, None, None)
    assert harnez.json("log") == []
    assert harnez.ok("log", "--format", "csv").startswith("id,started_at,")


def test_the_command_line_and_the_views_agree_for_every_key(used):
    for key in sorted({*STATS_KEYS} - {"week"}):  # No view has weeks.
        from_view = used.sql(f"FROM failure_rates_by_{key}")
        assert sorted(used.json("stats", "--by", key), key=str) == sorted(from_view, key=str)
        assert used.json("stats", "--by", key, "--since", "1d") == used.json("stats", "--by", key)
        assert sum(row["failure_count"] for row in from_view) == 3
    assert len(used.json("stats", "--by", "project")) == 2


def test_each_filter_narrows_the_answer(used):
    today = used.calls()[0]["started_at"][:10]
    expected = {
        ("--here",): 3,
        ("--project", "myproject"): 4,
        ("--program", "LS"): 1,
        ("--tool", "Read"): 0,
        ("--ticket", "117"): 1,
        ("--agent", "claude-code", "--model", "claude-test"): 1,
        ("--session", "a' OR '1'='1"): 0,
        ("--since", "7d", "--session", "a"): 2,
        ("--until", "7d"): 0,
        ("--day", today, "--until", today, "--program", "true"): 1,
    }
    assert {flags: used.stats(*flags)["call_count"] for flags in expected} == expected
    assert used.run("stats", "--since", "tuesday").stderr.startswith("harnez:--since — ")


def test_the_summary_log_and_show_tell_what_failed(used):
    summary = used.ok("stats")
    assert all(part in summary for part in ("75.0% of calls", "50.0% of 2 rateable", "\nmake "))
    assert [row["command"] for row in used.json("log", "--failed", "-n", "2")] == ["false", "make"]
    assert [row["command"] for row in used.json("log", "--unrated")] == ["make"]
    for command in (("log", "--failed"), ("failures", "--suspected")):
        assert used.ok(*command, "--project", "mistyped").endswith("failures match.\n")
    (rated,) = used.json("log", "--program", "ls")
    assert "wrong path" in used.ok("show", rated["id"])
    assert used.run("show", "nothing").returncode == 1


def test_tables_show_local_time_and_json_utc(harnez):
    harnez.shell("true")
    hour = int(harnez.json("log", env={"TZ": "XXX-9"})[0]["started_at"][11:13])
    assert f" {(hour + 9) % 24:02}:" in harnez.ok("log", env={"TZ": "XXX-9"})


def test_recorded_text_stays_text_in_terminals_and_spreadsheets(harnez):
    harnez.hook("claude-code", failure(harnez, HOSTILE, HOSTILE))
    (call,) = harnez.json("log")
    assert call["command"] == HOSTILE
    for shown in (harnez.ok("log"), harnez.ok("show", call["id"])):
        assert "[red]x" in shown
        assert "\x1b" not in shown
    (row,) = csv.DictReader(io.StringIO(harnez.ok("log", "--format", "csv")))
    assert row["command"] == f"'{HOSTILE}"


@pytest.mark.parametrize(
    "query",
    [
        "COPY (SELECT 1) TO 'f'",
        "EXPLAIN ANALYZE COPY (SELECT 1) TO 'f'",
        "SELECT 1; COPY (SELECT 1) TO 'f'",
        "ATTACH 'f'",
        "DELETE FROM internal.calls",
        "SELECT * FROM read_text('secret')",
        "SELECT nonsense FROM calls",
    ],
)
def test_sql_refuses_all_but_reading_the_database(harnez, query):
    harnez.write("secret", "text")
    done = harnez.run("sql", query)
    assert (done.returncode, done.stdout) == (2, "")
    assert done.stderr.startswith("harnez sql:QUERY — ")
    assert not (harnez.project / "f").exists()


def test_sql_puts_no_full_stop_after_a_question(harnez):
    assert '"? Fix the query' in harnez.run("sql", "FROM failures").stderr


def test_sql_gives_every_type_as_json(harnez):
    (row,) = harnez.sql(
        "SELECT 1.5::DECIMAL(2, 1) AS d, [1] AS l, 'nan'::DOUBLE AS n, 1 AS twin, 2 AS twin, "
        "TIMESTAMPTZ '2026-01-01 09:00+09' AS t, DATE '2026-01-01' AS day"
    )
    assert list(row.values()) == [1.5, [1], None, 1, 2, "2026-01-01T00:00:00.000Z", "2026-01-01"]


def test_a_closed_pipe_gives_no_traceback(harnez):
    done = harnez.call("sh", "-c", "harnez sql 'FROM range(99999)' --format csv | head -1")
    assert (done.stdout, done.stderr) == ("range\n", "")


def test_a_name_that_is_no_utf8_matches_nothing(harnez):
    harnez.shell("false")
    assert harnez.stats("--session", "\udcff")["call_count"] == 0
    assert "there is no call" in harnez.run("show", "\udcff").stderr
    assert harnez.run("ticket", "\udcff").stderr.startswith("harnez ticket:")
