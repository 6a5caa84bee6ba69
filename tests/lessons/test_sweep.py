import json

import pytest

from harnez.core.errors import HarnezError
from harnez.journal.context import ProjectContext
from harnez.lessons.buffer import observe
from harnez.lessons.proposals import accept
from harnez.lessons.sweep import sweep
from tests.lessons.calls import SIGNATURE, record


def transcript(harnez, session, *prompts):
    lines = [
        {"type": "user", "message": {"content": text}, "timestamp": "2025-03-01T12:00:00Z"}
        for text in ("Fix the tests.", *prompts)
    ]
    path = harnez.home / f".claude/projects/myproject/{session}.jsonl"
    harnez.write(path, "".join(f"{json.dumps(line)}\n" for line in lines))


def proposed(lessons, session=None):
    return sweep(ProjectContext(), lessons.corpus, session).proposals


def test_each_source_is_proposed_with_its_evidence_and_accepted_once(harnez, lessons):
    record("s1", ["failed"] * 3)
    record("s1", ["failed"], "make", day=-1, error="make: *** No targets.  Stop.")
    transcript(harnez, "s1", "No, use uv.", "Thanks, now the docs.")
    harnez.ok("lessons", "observe", "Ask before a migration")
    for rating in (("pytest", 1, "no venv"), ("Grep", 2, "wrong file"), ("Read", 4, "fine")):
        harnez.ok("rate", *rating, "--session", "s1")

    observation, correction, failure, rating = harnez.json("lessons", "sweep")
    assert (observation["source"], observation["text"]) == ("observation", "Ask before a migration")
    assert (correction["source"], correction["text"]) == ("correction", "No, use uv.")
    assert (failure["source"], failure["signature"]) == ("signature", SIGNATURE)
    assert (rating["source"], rating["text"]) == ("rating", "Grep: wrong file")
    assert "Rated 1 of 5 in session s1: no venv" in failure["evidence"]
    assert not lessons.folder.exists()

    case = harnez.ok("lessons", "sweep", "--accept", failure["id"]).strip()
    assert ": pytest -q\n" in lessons.read(f"cases/{case}.md")
    assert lessons.corpus.cases.get(case).signatures == [SIGNATURE]
    harnez.ok("lessons", "sweep", "--dismiss", rating["id"])
    accepted = harnez.json("lessons", "sweep", "--accept")
    assert [row["id"] for row in accepted] == [observation["id"], correction["id"]]
    assert harnez.ok("lessons", "sweep") == "Nothing new in the buffer and session s1.\n"
    assert len(lessons.files()) == 3


def test_the_same_lesson_is_not_proposed_from_another_source_or_session(harnez, lessons):
    record("s1", ["failed"])
    transcript(harnez, "s1", "No, use uv.")
    observe(ProjectContext(), "s1", "no, use UV")
    (only,) = proposed(lessons, "s1")
    assert len(only.evidence) == 2
    record("s2", ["failed"], day=1)
    transcript(harnez, "s2", "No, use uv.")
    both = proposed(lessons, "s2")
    assert [proposal.source for proposal in both] == ["observation", "signature"]
    assert len(accept(lessons.corpus, both)) == 2
    assert accept(lessons.corpus, both) == {}
    assert proposed(lessons, "s1") == []


def test_a_failure_that_a_rule_covers_and_a_cancelled_call_teach_nothing(lessons):
    record("s1", ["cancelled", "denied"] * 3, "make")
    record("s1", ["failed"] * 3)
    lessons.rule(signatures=[SIGNATURE])
    assert proposed(lessons, "s1") == []


def test_a_prompt_is_redacted_and_never_enters_the_store(harnez, lessons):
    secret = "ghp_" + "a1B2c3D4e5" * 3 + "f6G7h8"
    transcript(harnez, "s1", f"No, use the zebra token {secret} \x1b[2J \ud800")
    shown = harnez.ok("lessons", "sweep", "--session", "s1")
    harnez.ok("lessons", "sweep", "--session", "s1", "--accept")
    assert "zebra" in shown and "zebra" in str(lessons.files())
    assert secret[4:].lower() not in (shown + str(lessons.files())).lower()
    assert "\x1b" not in shown
    assert b"zebra" not in harnez.stored_bytes()


def test_inside_an_agent_its_own_session_is_swept(harnez, lessons, monkeypatch):
    transcript(harnez, "mine", "Never push to main.")
    record("later", ["failed"] * 3)
    monkeypatch.setenv("CLAUDE_CODE_SESSION_ID", "mine")
    assert [proposal.text for proposal in proposed(lessons)] == ["Never push to main."]


def test_a_session_that_the_user_named_is_found_under_the_hosts_id(harnez, lessons):
    record("nightly", ["ok"], own="uuid-1")
    transcript(harnez, "uuid-1", "Never push to main.")
    assert len(proposed(lessons, "nightly")) == 1


def test_another_projects_session_is_swept_only_into_a_shared_corpus(harnez, lessons):
    (harnez.home / "other").mkdir()
    record("theirs", ["failed"] * 3, cwd=harnez.home / "other")
    record("ours", ["failed"])
    assert proposed(lessons, "ours") == []
    with pytest.raises(HarnezError, match="ran in another project"):
        proposed(lessons, "theirs")
    harnez.configure_user('[lessons]\ndir = "~/shared"')
    assert len(proposed(lessons, "theirs")) == 1


def test_an_unknown_session_or_proposal_is_reported(harnez, lessons):
    assert sweep(ProjectContext(), lessons.corpus, None).warnings == []
    observe(ProjectContext(), "s1", "Use uv.")
    done = harnez.run("lessons", "sweep", "--session", "typo", "--accept", "nope")
    assert (done.returncode, lessons.files()) == (2, {})
    assert 'no transcript of "typo"' in done.stderr
    assert '"nope" is no open proposal' in done.stderr
