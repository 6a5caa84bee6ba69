"""What reaches the model from the lessons corpus, through the real Claude Code."""

import json

import pytest

from tests.hosts.claude_driver import drive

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
