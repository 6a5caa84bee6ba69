"""Days in a time zone, ticket numbers, and the order of calls."""

import json

import pytest

from harnez.core.errors import HarnezError
from harnez.reports.filters import parse_filters
from tests.reports.sessions import Agent

LOS_ANGELES = {"TZ": "America/Los_Angeles"}


def record(harnez, *lines):
    harnez.ok("record", "--session", "s", input="\n".join(map(json.dumps, lines)))


def record_at(harnez, *moments):
    record(harnez, *({"command": "make", "exit_code": 0, "started_at": at} for at in moments))


def test_days_are_local_unless_a_zone_is_chosen_and_views_keep_utc(harnez):
    record_at(harnez, "2025-12-02T03:00:00Z")
    for flag in ("--day", "--until"):
        assert "2025-12-01 19:00" in harnez.ok("log", flag, "2025-12-01", env=LOS_ANGELES)
        assert not harnez.json("log", flag, "2025-12-01", "--tz", "utc", env=LOS_ANGELES)
    assert harnez.json("stats", "--by", "day", env=LOS_ANGELES)[0]["day"] == "2025-12-01"
    by_view = harnez.json("sql", "FROM failure_rates_by_day", env=LOS_ANGELES)
    assert by_view[0]["day"] == "2025-12-02"
    harnez.configure_user('[report]\ntimezone = "america/los_angeles"\n')
    assert "2025-12-01 19:00" in harnez.ok("log", "--day", "2025-12-01")
    for command in (("show", harnez.calls()[0]["id"]), ("session", "s")):
        assert "2025-12-01 19:00" in harnez.ok(*command)
    assert "2025-12-02 12:00" in harnez.ok("log", "--day", "2025-12-02", "--tz", "Asia/Tokyo")


@pytest.mark.parametrize("source", [(), ("--from", "team")], ids=["store", "export"])
def test_a_day_on_which_the_clocks_change_has_its_own_length(harnez, source):
    edges = ("02T06:59", "02T07:00", "03T07:59", "03T08:00")
    record_at(harnez, *(f"2025-11-{edge}:00Z" for edge in edges))
    harnez.ok("export", "parquet", "team")
    zone = ("--tz", "America/Los_Angeles", *source)
    days = {row["day"]: row["call_count"] for row in harnez.json("stats", "--by", "day", *zone)}
    assert days == {"2025-11-01": 1, "2025-11-02": 2, "2025-11-03": 1}
    assert harnez.stats("--day", "2025-11-02", *zone)["call_count"] == 2


def test_a_week_begins_on_the_local_monday(harnez):
    record_at(harnez, "2025-12-01T07:59:00Z", "2025-12-01T08:00:00Z", "2025-12-08T07:59:00Z")
    rows = harnez.json("stats", "--by", "week", env=LOS_ANGELES)
    assert [(row["week"], row["call_count"]) for row in rows] == [
        ("2025-11-24", 1),
        ("2025-12-01", 2),
    ]


@pytest.mark.parametrize("age", ["6M", "1y6M", "1H30M"])
def test_an_age_that_may_be_months_or_minutes_is_refused(age):
    for times in ((age, None, None), (None, age, None), (None, None, age)):
        with pytest.raises(HarnezError, match="months or minutes"):
            parse_filters(*times)
    assert parse_filters("6MO", "6m", None).since < parse_filters("7m", None, None).since


def test_stats_shows_the_rating_rows_only_where_something_is_rateable(harnez):
    labels = ("Unrated failures", "Misses", "Average score")
    record(harnez, {"command": "make", "exit_code": 2})
    assert not any(label in harnez.ok("stats") for label in labels)
    harnez.track()
    record(harnez, {"command": "make", "exit_code": 2})
    assert all(label in harnez.ok("stats") for label in labels)


def test_a_wrong_zone_is_refused_with_the_closest(harnez):
    done = harnez.run("log", "--tz", "Los_Angeles")
    assert (done.returncode, "America/Los_Angeles" in done.stderr) == (2, True)
    assert "/" in harnez.run("log", "--tz", "foo").stderr.partition("a name like")[2]
    for zone in ("../../etc/passwd", "America", ""):
        assert "is not a time zone" in harnez.run("log", "--tz", zone).stderr


def test_a_ticket_is_found_by_its_number_however_that_is_written(harnez, cli):
    harnez.write("issues/007-licence.md")
    Agent(ticket="7").runs("make")
    Agent(ticket="70").runs("ls")
    Agent(ticket="cart").runs("ls")
    for number in ("007", "7", "#07"):
        found = json.loads(cli("log", "--ticket", number, "--format", "json"))
        assert [call["ticket"] for call in found] == ["myproject/007-licence"]


def test_calls_of_one_second_keep_the_order_in_which_they_came(harnez):
    at = {"started_at": "2025-12-01T10:00:00Z", "ended_at": "2025-12-01T10:00:00Z", "ticket": "t"}
    commands = [f"echo {n}" for n in range(12)]
    record(harnez, *({"command": command, "exit_code": 0, **at} for command in commands))
    runs = [{"command": "pytest", "exit_code": code, **at} for code in (1, 0)]
    record(harnez, *runs, {"tool": "Edit", "outcome": "ok", **at})
    calls = harnez.json("log")[::-1]
    assert [call["command"] for call in calls] == [*commands, "pytest", "pytest", None]
    times = {(call["started_at"], call["duration_ms"]) for call in calls}
    assert times == {("2025-12-01T10:00:00.000Z", 0)}
    assert harnez.json("ticket", "t")[0]["check_status"] == "stale"
    assert harnez.json("failures")[0]["resolved_count"] == 1
