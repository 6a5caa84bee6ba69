"""What reaches the model from the lessons corpus, and what a sweep finds, through real clients."""

import json

import pytest

from tests.hosts.claude_driver import bash, drive
from tests.hosts.drivers import Codex, Copilot, Gemini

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


@pytest.mark.parametrize("host", [Codex, Gemini, Copilot])
def test_a_sweep_finds_the_correction_and_the_failure_in_each_hosts_session(harnez, host):
    client = host(harnez)
    harnez.ok("install", client.id)
    session = client.drive([client.shell("python3 -c 'import zebra'")] * 3).session_id
    client.drive([], *client.resume(session), prompt="No, use the zebra runner.")
    said, failure = harnez.json("lessons", "sweep")
    assert (said["text"], said["signature"]) == ("No, use the zebra runner.", failure["signature"])
    assert sum("The person said" in line for line in said["evidence"]) == 1
    assert "No module named 'zebra'" in failure["text"]
