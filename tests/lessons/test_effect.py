from datetime import datetime

import pytest

from harnez.core.project import find_project
from harnez.ingest.access import reading
from harnez.lessons.corpus import Corpus
from harnez.lessons.effect import effect_rows
from tests.lessons.calls import ERROR, SIGNATURE, record

RULE = f"---\naudience: all\nsince: 2025-03-21\nsignatures: ['{SIGNATURE}']\n---\nUse uv.\n"


def work(days, failures, **options):
    for day in days:
        statuses = ["failed"] * failures + ["ok"] * (10 - failures)
        record(f"s{day}{options}", statuses, day=day, **options)


def rows():
    with reading() as db:
        return effect_rows(db, Corpus(find_project()))


def test_a_rule_that_ended_its_failure_helped(harnez, lessons):
    lessons.write("rules/use-uv.md", RULE)
    work(range(18), 2)
    work(range(18, 20), 9)
    work(range(20, 40), 0)
    work([-50], 10)  # Before the baseline.
    record("s1", ["ok"] * 5, "ls")
    record("s1", ["denied", "cancelled"])
    record("s30", ["failed"], day=30, error="AssertionError: another fault")
    harnez.ok("lessons", "build")

    (row,) = harnez.json("lessons", "effect")
    periods = {
        name: (row[f"{name}_failure_count"], row[f"{name}_opportunity_count"])
        for name in ("before", "burst", "after")
    }
    assert periods == {"before": (36, 180), "burst": (18, 20), "after": (0, 201)}
    assert row["change_low"] < row["change"] == -0.2 < row["change_high"] < 0
    assert (row["verdict"], row["master_bytes"]) == ("helped", len("- Use uv.\n"))
    table = harnez.ok("lessons", "effect")
    assert "20.0% (36/180)" in table
    assert "observed association" in table


@pytest.mark.parametrize(
    ("after", "verdict"), [(range(20, 40), "no effect seen"), (range(20, 22), "too little data")]
)
def test_the_end_of_a_burst_is_not_credited_to_the_rule(lessons, after, verdict):
    lessons.write("rules/use-uv.md", RULE)
    work(range(15), 2)
    work(range(15, 20), 9)
    work(after, 2)
    assert rows()[0]["verdict"] == verdict


def test_work_in_other_projects_does_not_dilute_the_rate(harnez, lessons):
    for name in ("clean", "failing"):
        (harnez.home / name).mkdir()
    work([0, 25], 2)
    work([25], 0, cwd=harnez.home / "clean")
    work([25], 1, cwd=harnez.home / "failing")
    lessons.write("rules/use-uv.md", RULE)
    assert rows()[0]["after_opportunity_count"] == 10
    harnez.configure_user('[lessons]\ndir = "~/shared"')
    harnez.write(harnez.home / "shared/rules/use-uv.md", RULE)
    assert rows()[0]["after_opportunity_count"] == 20


def test_a_rule_without_a_date_counts_from_its_first_commit(harnez, lessons):
    path = lessons.write("rules/use-uv.md", RULE.replace("since: 2025-03-21\n", ""))
    harnez.env["GIT_AUTHOR_DATE"] = "2025-03-21T02:00:00+02:00"
    lessons.commit()
    path.write_text(f"{path.read_text()}\nAlways.\n")
    del harnez.env["GIT_AUTHOR_DATE"]
    lessons.commit()
    (row,) = rows()
    assert (row["since"], row["before_rate"]) == (datetime(2025, 3, 21), None)


def test_only_active_rules_with_a_signature_are_measured(harnez, lessons):
    lessons.rule()
    lessons.write("rules/old.md", RULE.replace("audience: all", "status: retired"))
    assert "nothing to measure" in harnez.ok("lessons", "effect")


def test_the_failure_tip_carries_the_rule_of_the_signature_that_the_store_gives(harnez, lessons):
    payload = {
        "hook_event_name": "PostToolUseFailure",
        "session_id": "s1",
        "transcript_path": str(harnez.home / ".claude/projects/p/s1.jsonl"),
        "cwd": str(harnez.project),
        "tool_name": "Bash",
        "tool_input": {"command": "cd app && pytest -q"},
        "tool_use_id": "toolu_1",
        "error": f"Exit code 1\n{ERROR}",
    }
    assert harnez.hook("claude-code", payload) is None
    lessons.rule(signatures=[harnez.calls()[0]["signature"]])
    answer = harnez.hook("claude-code", {**payload, "tool_use_id": "toolu_2"})
    assert answer["hookSpecificOutput"]["additionalContext"].startswith(
        'harnez tip: Rule "use-uv" covers this failure: "Run tests with uv."'
    )
    harnez.configure("[tips]\nenabled = false")
    assert harnez.hook("claude-code", {**payload, "tool_use_id": "toolu_3"}) is None
