import json
import time
from datetime import datetime

import pytest

from harnez.lessons.statistics import SessionDay, rate_trend
from harnez.period_report import periods
from harnez.reports.filters import parse_filters
from tests.cli.test_report import live_parts
from tests.lessons.calls import SIGNATURE, START, record
from tests.lessons.test_effect import RULE, work
from tests.reports.sessions import BAD_TOTAL, DAY, Agent

WEEK = ("--until", "2025-03-14")
SAME_WEEK = ("--since", "2025-03-08", *WEEK)
HOSTILE = "error: a | b `c` <img src=x> [x](y) @someone #12 *d* \x1b[2J\u202e was refused by it"


def on(day, **always):
    agent = Agent(**always)
    agent.clock = START + day * DAY
    return agent


def two_weeks():
    """One fault is steady, one grows, one is new, and one is new but in a single session."""
    for day in range(14):
        agent = on(day).runs(*["make", "cargo build", "go vet"] * 6)
        agent.fails("make", "make: *** No rule to make target 'docs'.  Stop.")
        for _ in range(3 if day >= 7 else int(day == 0)):
            agent.fails("cargo build", "error: could not find `Cargo.toml` in `.`")
        if day >= 10:
            agent.fails("pytest -q").runs("PYTHONPATH=src pytest -q")
    agent = on(12, ticket="ENG-7")
    for _ in range(9):
        agent.fails("go test ./...", "--- FAIL: TestTotal (0.00s)")


def test_the_figures_are_those_of_the_other_commands(harnez):
    two_weeks()
    (report,) = harnez.json("report", *WEEK)

    assert report["totals"].items() >= {**harnez.stats(*SAME_WEEK), "session_count": 8}.items()
    earlier = harnez.stats("--since", "2025-03-01", "--until", "2025-03-07")
    assert report["previous_totals"].items() >= {**earlier, "session_count": 7}.items()
    faults = {row["signature"]: row for row in harnez.json("failures", *SAME_WEEK)}
    assert [
        (f["change"], f["failure_count"], f["previous_period_count"]) for f in report["faults"]
    ] == [
        ("growing", 21, 1),
        ("new", 4, 0),
    ]
    for fault in report["faults"]:
        same = fault.keys() - {"change", "previous_period_count"}
        assert all(fault[name] == faults[fault["signature"]][name] for name in same)
    advice = harnez.json("advise", *SAME_WEEK)
    assert report["advice"]
    assert all(line in advice for line in report["advice"])
    (ticket,) = report["tickets"]
    assert ticket.items() <= harnez.json("ticket", "ENG-7", *SAME_WEEK)[0].items()

    page = harnez.ok("report", *WEEK)
    assert page.startswith(
        "Agents' tool calls, 2025-03-08 to 2025-03-14\n- 171 calls in 8 sessions."
    )
    assert "ENG-7: 9 unresolved, a check is still failing" in page
    assert "Rules that helped" not in page
    assert len(page.splitlines()) <= 30


def test_the_shares_name_only_what_took_time(harnez):
    on(8).runs("ls", took=5).fails("pytest -q", took=3).fails("pytest -q", BAD_TOTAL, took=2)
    on(1).fails("pytest -q", took=60)
    assert (
        "Where the tokens and time went\n"
        "- Failures of the set-up: 30.0% of tool time (1 call)\n"
        "- Failures of the work: 20.0% of tool time (1 call)\n"
    ) in harnez.ok("report", *WEEK)
    assert "Where the" not in harnez.ok("report", *WEEK, "--program", "ls")


def test_a_default_export_gives_the_same_figures_without_the_text(harnez):
    two_weeks()
    harnez.ok("export", "parquet", folder := harnez.root / "team")
    (own,), (shared,) = (harnez.json("report", *WEEK, *more) for more in ((), ("--from", folder)))
    assert shared["totals"] == own["totals"]
    assert [(f["signature"], f["change"]) for f in shared["faults"]] == [
        (f["signature"], f["change"]) for f in own["faults"]
    ]
    page = harnez.ok("report", *WEEK, "--from", folder, "--format", "markdown")
    assert "- New: `pytest: missing_module` (4 failures in 4 sessions" in page
    assert "ENG-7`: 9 unresolved" in page
    assert "--include-text" in page


def test_a_rule_that_helped_is_named_from_the_store_and_from_an_export(harnez):
    harnez.write(".harnez/lessons/rules/use-uv.md", RULE)
    work(range(20), 2)
    work(range(20, 40), 0)
    work(range(40, 60), 6)  # After the period, the fault comes back.
    harnez.ok("export", "parquet", folder := harnez.root / "team")
    end = ("--until", "2025-04-09")
    (effect,) = harnez.json("lessons", "effect", *end)
    assert (effect["verdict"], effect["signatures"]) == ("helped", [SIGNATURE])
    assert harnez.json("report", *end)[0]["rules"] == [{**effect, "project": "myproject"}]
    assert harnez.json("report", "--until", "2025-04-29")[0]["rules"] == []

    elsewhere = {"env": {"HARNEZ_HOME": str(harnez.root / "empty-store")}}
    assert harnez.json("lessons", "effect", *end, "--from", folder, **elsewhere) == [effect]
    page = harnez.ok("report", *end, "--from", folder, **elsewhere)
    assert "use-uv in myproject" in page
    assert "from 20.0% to 0.0%" in page

    # Outside the project, only shared rules are known.
    elsewhere["cwd"] = harnez.write(harnez.home / "other/a").parent
    assert harnez.json("report", *end, "--from", folder, **elsewhere)[0]["rules"] == []
    harnez.configure_user('[lessons]\ndir = "~/shared"')
    harnez.write(harnez.home / "shared/rules/use-uv.md", RULE)
    (report,) = harnez.json("report", *end, "--from", folder, **elsewhere)
    assert report["rules"] == [{**effect, "project": None}]


def test_a_fault_that_only_keeps_pace_with_the_calls_is_not_growing(harnez):
    for day in range(14):
        record(f"s{day}", ["failed", "ok", "ok"] * (8 if day >= 7 else 1), day=day)
    (report,) = harnez.json("report", *WEEK)
    assert (report["trend"], report["faults"]) == ("steady", [])


def test_users_text_stays_text(harnez):
    for day in (8, 9):
        on(day, model="*m* @team").fails("deploy", HOSTILE, exit_code=2)
    arguments = ("report", *WEEK, "--model", "*m* @team")
    page = harnez.ok(*arguments, "--format", "markdown")
    assert "@someone" in page
    kinds, prose = live_parts(page)
    assert kinds <= {"heading", "bullet_list", "list_item", "paragraph"}
    assert not set(prose) & set("@#<|`*[")
    assert harnez.ok(*arguments).replace("\n", "").isprintable()


def test_a_period_without_calls_says_where_the_calls_are(harnez):
    assert "No calls yet" in harnez.ok("report")
    record("s", ["ok"])
    assert "try --until 2025-03-01" in harnez.ok("report")
    (report,) = json.loads(harnez.ok("report", "--format", "json"))
    assert (report["totals"]["call_count"], report["trend"]) == (0, "too little data")


@pytest.mark.parametrize("times", [("--since", "2999-01-01"), ("--since", "2d", "--until", "3d")])
def test_a_period_without_length_is_refused(refused, times):
    assert "the period has no length" in refused("report", *times)


@pytest.fixture
def new_york(monkeypatch):
    with monkeypatch.context() as patch:
        patch.setenv("TZ", "America/New_York")
        time.tzset()
        yield
    time.tzset()


@pytest.mark.parametrize(
    ("since", "until", "day", "expected"),
    [
        (None, None, None, ("05-18 12:00", "05-25 12:00", "06-01 12:00")),
        (None, "2999-01-01", None, ("05-18 12:00", "05-25 12:00", "06-01 12:00")),
        # Clocks went forward on 9 March.
        (None, "2025-03-11", None, ("02-26 05:00", "03-05 05:00", "03-12 04:00")),
        (None, None, "2025-03-10", ("03-09 05:00", "03-10 04:00", "03-11 04:00")),
        ("2025-04-11", "2025-04-20", None, ("04-01 04:00", "04-11 04:00", "04-21 04:00")),
    ],
)
def test_the_periods_are_as_long_on_the_local_clock(new_york, since, until, day, expected):
    period, before = periods(parse_filters(since, until, day), datetime(2025, 6, 1, 12))
    assert before.until == period.since
    assert tuple(f"{t:%m-%d %H:%M}" for t in (before.since, period.since, period.until)) == expected


@pytest.mark.parametrize("times", [("--since", "0002-01-01"), ("--until", "0001-01-03")])
def test_the_earliest_dates_do_not_overflow(cli, times):
    assert "No calls match" in cli("report", *times)


@pytest.mark.parametrize(
    ("before", "after", "calls", "expected"),
    [
        ([2] * 10, [12] * 10, 50, "rising"),
        ([12] * 10, [2] * 10, 50, "falling"),
        ([2] * 10, [3] * 10, 50, "steady"),
        ([0] * 10, [0] * 10, 50, "steady"),
        ([1] * 10, [1] * 9 + [50], 50, "steady"),
        ([0] * 5, [1, 1, 0, 0, 1], 1, "steady"),
        ([0] * 4, [40] * 4, 50, "too little data"),
        ([], [40] * 10, 50, "too little data"),
    ],
)
def test_only_a_change_across_many_sessions_is_a_trend(before, after, calls, expected):
    def days(failures):
        return [SessionDay(n * DAY / 2, calls, count) for n, count in enumerate(failures)]

    assert rate_trend(days(before), days(after)) == expected
