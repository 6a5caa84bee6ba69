import csv
import re
from datetime import UTC, datetime, timedelta

import pytest

from harnez.core.errors import HarnezError
from harnez.ingest.access import reading
from harnez.reports.failures import one_failure, ranked_failures
from harnez.reports.filters import Filters
from tests.reports.sessions import BAD_TOTAL, DAY, NO_YAML, Agent, query
from tests.scratch import CHECKOUT


@pytest.fixture
def history():
    for ago in (3000, 2000):
        agent = Agent(ago=ago, model="small").fails("pytest", took=2).rates(2, "yaml is missing")
        agent.runs("pip install pyyaml", "pytest")
    Agent(model="large").fails("pytest", took=3).is_killed("make docs")
    Agent().runs("pytest | tail", suspect="2 failed in 0.3s")


def ranked(by="time", **filters):
    with reading() as db:
        return ranked_failures(db, Filters(**filters), by=by)[1]


def test_signatures_can_be_ranked_by_time_lost_and_hidden_ones_are_among_them(harnez, history):
    slow, common, suspected = harnez.json("failures", "--sort", "time")
    assert (slow["signature_text"], slow["lost_ms"], slow["fix"]) == (
        "make: timed out",
        60000,
        None,
    )
    expected = {"failure_count": 3, "session_count": 3, "lost_ms": 7000, "resolved_count": 2}
    expected |= {"fix": "pip install pyyaml", "fix_count": 2, "summaries": ["yaml is missing"]}
    assert {name: common[name] for name in expected} == expected
    assert [row["hidden_failure_count"] for row in (slow, common)] == [0, 0]
    assert (suspected["failure_count"], suspected["hidden_failure_count"]) == (0, 1)
    assert harnez.stats()["failure_count"] == 4
    shown = harnez.ok("failures")
    assert "fixed 2x by: pip install pyyaml" in shown
    assert suspected["signature"] in shown
    assert len(list(csv.DictReader(harnez.ok("failures", "--format", "csv").splitlines()))) == 3
    assert [row["command"] for row in harnez.json("failures", "--suspected")] == ["pytest | tail"]


def test_an_age_may_be_in_months_or_years(harnez):
    Agent(ago=45 * DAY).fails("pytest")
    found = [len(harnez.json("failures", "--since", age)) for age in ("1.5", "1mo", "2mo", "1y")]
    assert found == [0, 0, 1, 1]


def test_a_wait_is_not_counted_as_time_lost():
    refused = "cat: illegal option -- A"
    Agent().fails("cat -A a", refused, took=90).fails("cat -A b", refused, took=9, duration_ms=9000)
    Agent(ago=3 * DAY).fails("pytest", took=2 * DAY)
    assert [row["lost_ms"] for row in ranked()] == [14_000, 0]


def test_the_report_and_its_view_agree_and_filters_apply_before_the_sums(history):
    assert ranked() == query("FROM failure_signatures ORDER BY lost_ms DESC")
    assert [row["failure_count"] for row in ranked("count")] == [3, 1, 0]
    (row,) = ranked(model="large", program="pytest")
    assert (row["failure_count"], row["fix"], row["summaries"]) == (1, None, [])


def test_one_signature_is_shown_in_full(harnez, history):
    signature = ranked()[1]["signature"]
    (row,) = harnez.json("failures", signature)
    assert row["resolutions"] == {"command": 2, "unresolved": 1}
    assert (row["fixes"][0]["fix_count"], len(row["latest_calls"])) == (2, 3)
    shown = harnez.ok("failures", "no module named")
    assert all(part in shown for part in (signature, "pip install pyyaml", "yaml is missing"))
    with reading() as db:
        assert one_failure(db, Filters(), signature[:5].upper())["signature"] == signature
        with pytest.raises(HarnezError, match="fits 2 signatures"):
            one_failure(db, Filters(), "m")
        with pytest.raises(HarnezError, match="no signature"):
            one_failure(db, Filters(), "'; DROP TABLE calls")


def test_a_trend_needs_more_than_chance_would_give():
    for error, old, new in ((NO_YAML, 1, 9), (BAD_TOTAL, 9, 1), ("error: three", 2, 3)):
        for days, count in ((10, old), (2, new)):
            agent = Agent(ago=days * DAY)
            for _ in range(count):
                agent.fails("pytest", error, took=len(error))
    Agent(ago=30 * DAY).fails("make", took=0)
    assert [row["trend"] for row in ranked()] == ["falling", "rising", "steady", "quiet"]
    since = datetime.now(UTC).replace(tzinfo=None) - timedelta(days=3)
    first = ranked(since=since)[0]
    assert (first["previous_count"], first["recent_count"]) == (9, 0)


def test_recorded_text_cannot_steer_the_terminal(harnez):
    agent = Agent().fails("pytest \x1b[2J", f"\x1b]0;title\x07\n{NO_YAML}").rates(1, "a\x1b[31m\nb")
    agent.runs("pip install '\x1b[2J'", "pytest \x1b[2J")
    for shown in (harnez.ok("failures"), harnez.ok("failures", "yaml")):
        assert "\\x1b[31m" in shown
        assert shown.replace("\n", "").isprintable()


def test_an_empty_store_has_no_failures(harnez):
    assert "No failures yet" in harnez.ok("failures")
    assert harnez.json("failures") == []


def test_an_export_gives_the_same_ranking_and_its_text_only_when_asked(harnez, history):
    harnez.ok("export", "parquet", "whole", "--include-text")
    harnez.ok("export", "parquet", "bare")
    assert harnez.json("failures", "--from", "whole") == harnez.json("failures")
    common = harnez.json("failures", "--from", "bare")[0]
    shown = [common[name] for name in ("signature_text", "resolved_count", "fix", "summaries")]
    assert shown == ["pytest: missing_module", 2, None, []]


def test_the_examples_in_the_docs_run(harnez, history):
    page = (CHECKOUT / "docs/reference/failures.md").read_text()
    harnez.track()
    Agent(ticket="117").runs("pytest")
    done = harnez.call("sh", "-ec", "".join(re.findall(r"(?s)```sh\n(.*?)```", page)))
    assert (done.returncode, done.stderr) == (0, "")
    assert "fixed 2x by: pip install pyyaml" in done.stdout


def test_forgetting_a_session_takes_its_fix_and_its_summary_along(harnez):
    for name in ("kept", "gone"):
        agent = Agent(name).fails("pytest").rates(1, f"{name}-summary")
        agent.runs(f"pip install {name}-setup", "pytest")
    assert ranked()[0]["failure_count"] == 2
    harnez.ok("forget", "--session", "gone", "--yes")
    (row,) = ranked()
    assert (row["fix"], row["summaries"]) == ("pip install kept-setup", ["kept-summary"])
    assert not re.search(rb"gone-s(etup|ummary)", harnez.stored_bytes())


def test_a_rating_that_is_replaced_is_replaced_in_the_ranking():
    agent = Agent().fails("pytest").rates(1, "first thought")
    assert ranked()[0]["summaries"] == ["first thought"]
    agent.waits(5).rates(1, "second thought")
    assert [(row["failure_count"], row["summaries"]) for row in ranked()] == [
        (1, ["second thought"])
    ]


def test_words_that_only_the_error_holds_find_its_signature():
    Agent().fails("node a.js", "Error: no client\n    at load (/app/Generated/client.js:3:1)")
    Agent().fails("harnez failures x", "one\nthere is no generated/client\nError: not found")
    with reading() as db:
        found = one_failure(db, Filters(), "generated/client")
        assert "no client" in found["signature_text"]
        assert "generated" not in found["signature_text"].lower()
        with pytest.raises(HarnezError, match="no signature"):
            one_failure(db, Filters(), "generated%client")
