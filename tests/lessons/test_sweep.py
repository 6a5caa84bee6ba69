import json
from datetime import UTC, datetime

import pytest

from harnez.calls.context import ProjectContext
from harnez.core.errors import HarnezError
from harnez.ingest.readers import Lines
from harnez.lessons.buffer import observe
from harnez.lessons.cases import accept
from harnez.lessons.sweep import sweep
from tests.lessons.calls import SIGNATURE, record
from tests.reports.sessions import DAY, Agent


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


def test_a_transcript_that_breaks_off_gives_the_corrections_before(harnez, lessons, monkeypatch):
    record("s1", ["ok"])
    transcript(harnez, "s1", "No, use uv.")
    read = Lines.__iter__

    def break_off(reader):
        yield from read(reader)
        raise OSError

    monkeypatch.setattr(Lines, "__iter__", break_off)
    found = sweep(ProjectContext(), lessons.corpus, "s1")
    assert [proposal.text for proposal in found.proposals] == ["No, use uv."]
    assert ["no transcript" in warning.text for warning in found.warnings] == [True]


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
    assert '"nope" is not an open proposal' in done.stderr


def swept(cli, *arguments):
    return json.loads(cli("lessons", "sweep", *arguments, "--format", "json"))


def says(harnez, agent, text):
    at = datetime.fromtimestamp(agent.clock, UTC).isoformat()
    lines = [
        {"type": "user", "message": {"content": "Fix it."}, "timestamp": "2020-01-01T00:00:00Z"},
        {"type": "user", "message": {"content": text}, "timestamp": at},
    ]
    path = harnez.home / f".claude/projects/myproject/{agent.session.id}.jsonl"
    harnez.write(path, "".join(f"{json.dumps(line)}\n" for line in lines))


def test_a_period_covers_each_of_the_projects_sessions_in_it(harnez, cli):
    other = harnez.write(harnez.home / "other/file").parent
    says(harnez, Agent(ago=9 * DAY).runs("ls"), "Never push on Fridays.")
    says(harnez, Agent(ago=5 * DAY).runs("ls"), "Never push to main.")
    says(harnez, Agent().runs("ls"), "Never edit the lock file.")
    says(harnez, Agent(cwd=other).runs("ls"), "Never mind the gap, and always mind your head.")
    texts = [proposal["text"] for proposal in swept(cli, "--since", "7d")]
    assert texts == ["Never edit the lock file.", "Never push to main."]


def test_a_case_keeps_the_fix_and_compact_takes_the_id_that_sweep_printed(cli, lessons):
    Agent(ago=3 * DAY).fails("pytest").runs("pip install pyyaml", "pytest")
    Agent(ago=2 * DAY).fails("pytest")
    Agent().runs("ls")
    (proposal,) = swept(cli, "--since", "7d")
    cli("lessons", "compact", "yaml", "--case", proposal["id"], "--rule", "Install pyyaml.")
    cli("lessons", "compact", "yaml", "--case", proposal["id"].upper())
    (case,) = lessons.corpus.cases
    assert "Fixed 1 time by: pip install pyyaml" in lessons.read(f"cases/{case.id}.md")
    assert lessons.corpus.rules.get("yaml").signatures == [proposal["signature"]]
    assert swept(cli, "--since", "7d") == []


@pytest.mark.parametrize(("then", "is_tied"), [((), True), (("pytest",), False)])
def test_a_correction_is_tied_to_the_failure_that_it_answers(harnez, cli, then, is_tied):
    says(harnez, Agent().fails("pytest").runs(*then), "No, use uv.")
    (proposal,) = swept(cli, "--since", "7d")
    assert proposal["signature"] == (harnez.calls()[0]["signature"] if is_tied else None)


def test_a_session_is_found_by_the_start_of_its_id_and_as_last(cli):
    record("first-session", ["failed"] * 3)
    record("second-session", ["ok"], day=1)
    assert len(swept(cli, "--session", "fir")) == 1
    assert "session second-session" in cli("lessons", "sweep", "--session", "last")


def test_a_secret_in_a_sessions_name_is_not_stored(harnez, cli):
    secret = "ghp_" + "a1B2c3D4e5" * 3 + "f6G7h8"
    cli("lessons", "observe", "Use uv.", "--session", secret)
    record(secret, ["failed"] * 3, own="uuid-1")
    assert len(swept(cli, "--session", secret, "--dismiss")) == 2
    assert secret[4:].encode() not in harnez.stored_bytes()


def test_folders_that_the_user_maps_to_the_project_are_swept_with_it(harnez, cli):
    harnez.configure_user('[projects.folders]\n"~/myproject" = "shop"\n"~/copy" = "shop"')
    record("s1", ["failed"] * 3, cwd=harnez.write(harnez.home / "copy/file").parent)
    assert [proposal["signature"] for proposal in swept(cli)] == [SIGNATURE]
