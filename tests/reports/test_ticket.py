import pytest

from harnez.core.errors import HarnezError
from harnez.core.project import find_project
from harnez.ingest.access import reading
from harnez.reports.filters import Filters
from harnez.reports.ticket import find_ticket
from tests.reports.sessions import BAD_TOTAL, Agent, query


def test_a_ticket_shows_its_work_and_what_is_still_open(harnez):
    ticket = harnez.track()
    first = Agent(ticket="117").fails("pytest", BAD_TOTAL, took=4).rates(2, "total is off by one")
    first.fails("make docs", "error: no theme").rates(1, "no theme").fails("mypy", "error: bad")
    Agent(ago=1000, ticket="117", model="large").edits().runs("mypy", "pytest")
    Agent().fails("ls")
    (row,) = harnez.json("ticket", "issues/117-rate-command.md")
    expected = {"ticket": ticket, "call_count": 6, "session_count": 2, "run_ms": 8020}
    expected |= {"failure_count": 3, "unresolved_failure_count": 1, "unrated_failure_count": 1}
    expected |= {"rating_count": 2, "avg_score": 1.5, "passed_after_last_edit": True}
    assert {name: row[name] for name in expected} == expected
    still_open = [(f["command"], f["unresolved"], f["unrated"]) for f in row["open_failures"]]
    assert still_open == [("make docs", True, False), ("mypy", False, True)]
    shown = harnez.ok("ticket", "117")
    assert all(part in shown for part in ("build passed", "1 unresolved", "off by one"))
    (narrowed,) = harnez.json("ticket", "117", "--model", "large")
    assert (narrowed["call_count"], narrowed["ratings"]) == (3, [])


def test_only_a_believable_pass_after_the_last_edit_counts():
    Agent(ticket="passed-1").edits().runs("cargo test", "git commit -am done", "cat a")
    Agent(ticket="passed-2").runs("sed -i s/a/b/ f && pytest").call("Edit", "failed")
    Agent(ticket="stale-1").runs("pytest").edits()
    Agent(ticket="stale-2").runs("pytest", "echo x > a.py")
    Agent(ticket="failed-1").edits().runs("pytest").fails("npm test")
    Agent(ticket="masked-1").edits().runs("pytest | tail")
    Agent(ticket="masked-2").edits().runs("ruff check . && pytest | tail")
    Agent(ticket="suspected-1").edits().runs("pytest | tail", suspect="1 failed in 1s")
    Agent(ticket="unfinished-1").edits().call("Bash", None, command="pytest")
    Agent(ticket="none-1").edits().runs("pytest --version")
    rows = query("FROM ticket_summaries")
    assert len(rows) == 10
    for row in rows:
        assert row["check_status"] == row["ticket"][:-2]
        assert row["passed_after_last_edit"] == row["ticket"].startswith("passed")


def test_a_number_means_this_projects_ticket_and_a_wrong_name_gets_the_closest(harnez):
    ticket = harnez.track()
    harnez.write(harnez.home / "other/issues/117-else.md")
    Agent(ticket="117").runs("ls")
    Agent(ticket="117", cwd=harnez.home / "other").runs("ls")
    with reading() as db:
        assert find_ticket(db, "117", find_project(), Filters()) == ticket
        assert find_ticket(db, "117", find_project(), Filters(project="other")) == "other/117-else"
        with pytest.raises(HarnezError, match="Give the full name"):
            find_ticket(db, "117", find_project(str(harnez.home)), Filters())
        with pytest.raises(HarnezError, match=f"The closest: {ticket}"):
            find_ticket(db, "rate-comand", find_project(), Filters())


def test_no_filter_changes_a_verdict_or_what_was_first_seen(harnez):
    Agent(ago=9000, ticket="cart", model="small").call("Read").fails("mypy").fails("make")
    Agent(ticket="cart", model="large").fails("make").runs("mypy", "pytest").edits()
    (whole,) = harnez.json("ticket", "cart")
    same = ("check_status", "last_check_id", "last_edit_at", "first_seen_at")
    for narrowed in (("--tool", "Bash"), ("--program", "pytest"), ("--model", "small")):
        (part,) = harnez.json("ticket", "cart", *narrowed)
        assert [part[name] for name in same] == ["failed", *(whole[name] for name in same[1:])]
    assert [failure["command"] for failure in part["open_failures"] if failure["unresolved"]] == [
        "make"
    ]
    (always,) = harnez.json("failures", "--program", "make")
    (lately,) = harnez.json("failures", "--program", "make", "--since", "2h")
    assert (lately["failure_count"], lately["first_seen_at"]) == (1, always["first_seen_at"])


def test_a_wider_pass_in_a_later_session_opens_a_tickets_gate(harnez):
    Agent(ago=9000, ticket="cart").edits().fails("pytest tests/test_cart.py", BAD_TOTAL)
    Agent(ago=6000, ticket="cart").runs("pytest tests/test_tax.py", "npm run build")
    red = harnez.run("ticket", "cart", "--check")
    assert red.returncode == 1
    assert "`pytest tests/test_cart.py` failed" in red.stderr
    Agent(ticket="cart").runs("pytest tests")
    assert harnez.run("ticket", "cart", "--check").returncode == 0
    assert harnez.run("ticket", "other", "--check").returncode == 2
    harnez.ok("export", "parquet", str(out := harnez.home / "out"))
    assert harnez.run("ticket", "cart", "--check", "--from", str(out)).returncode == 0
    (row,) = harnez.json(
        "sql", "SELECT string_agg(c::VARCHAR) AS all FROM internal.calls c", "--from", str(out)
    )
    assert "test tool pytest/hidden-" in row["all"]
    assert "test_cart" not in row["all"]
