"""What reaches the model from the lessons corpus, through the real Claude Code."""

import json

import pytest

from tests.hosts.claude_driver import bash, drive

pytestmark = pytest.mark.clients

SENTENCE = "Run the tests with the zebra runner."
TRIGGER = "When the project has stripes."


def teach(harnez, *options):
    case = harnez.ok("lessons", "add", "The wrong runner").strip()
    words = ("--rule", SENTENCE, "--trigger", TRIGGER)
    harnez.ok("lessons", "compact", "zebra", "--case", case, *words, *options)
    harnez.ok("lessons", "build")


def first_request(harnez):
    return json.dumps(drive(harnez, []).requests[0])


def test_a_linked_rule_reaches_the_model_as_its_class_should_see_it(harnez):
    harnez.git("init", "-q")
    teach(harnez, "--audience", "all")
    assert SENTENCE not in first_request(harnez)
    harnez.ok("lessons", "link", "--class", "master")
    request = first_request(harnez)
    assert (SENTENCE in request, TRIGGER in request) == (True, False)
    harnez.ok("lessons", "link", "--class", "architect")
    request = first_request(harnez)
    assert (SENTENCE in request, TRIGGER in request) == (True, True)


def test_a_shared_corpus_reaches_the_model_through_the_users_folder_alone(harnez):
    harnez.git("init", "-q")
    harnez.configure_user('[lessons]\ndir = "~/shared"')
    teach(harnez, "--audience", "master")
    said = harnez.ok("lessons", "link", "--class", "master", "--scope", "project")
    assert "Use --scope user" in said
    assert SENTENCE not in first_request(harnez)
    harnez.ok("lessons", "link", "--class", "master")
    assert SENTENCE in first_request(harnez)


def test_the_model_is_offered_the_skill(harnez):
    harnez.ok("lessons", "skill")
    assert "corrections and repeated failures into lasting rules" in first_request(harnez)


def test_a_correction_becomes_a_rule_that_the_next_failure_is_told(harnez):
    harnez.ok("install", "claude-code", "--yes")
    allowed = ("--allowedTools", "Bash")
    failing = bash("python3 -c 'import zebra'")
    session = drive(harnez, [failing] * 3, *allowed).session_id
    drive(harnez, [], "--resume", session, prompt="No, use the zebra runner.")

    said, failure = harnez.json("lessons", "sweep", "--accept")
    assert said["text"] == "No, use the zebra runner."
    assert "No module named 'zebra'" in failure["text"]
    cases = (said["case"], failure["case"])
    harnez.ok("lessons", "compact", "zebra", "--case", *cases, "--rule", SENTENCE)

    same, other = drive(harnez, [failing, bash("cat absent")], *allowed).results
    assert SENTENCE in " ".join(same.tips)
    assert SENTENCE not in " ".join(other.tips)
    (row,) = harnez.json("lessons", "effect")
    assert (row["after_failure_count"], row["verdict"]) == (1, "too little data")
