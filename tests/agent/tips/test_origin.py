import json

import pytest

from harnez.agent.hook import respond
from harnez.hosts import adapter
from harnez.ingest.access import catch_up
from tests.hosts.claude_code.samples import Transcript, failure
from tests.reports.sessions import BAD_TOTAL, Agent, query

OTHER = "FAILED tests/test_tax.py::test_rate - KeyError: 'vat'\n1 failed in 0.1s"


@pytest.fixture
def tip(harnez):
    def after(error=BAD_TOTAL, command="pytest"):
        host = adapter("claude-code")
        call = Transcript(harnez).use("Bash", {"command": command})
        hook = host.hooks.read_hook(failure(harnez, command, error, call=call))
        answer = respond(host, hook, "shell")
        return answer["hookSpecificOutput"]["additionalContext"] if answer else ""

    return after


def edit(harnez):
    transcript = Transcript(harnez)
    given = {"file_path": str(harnez.project / "a.py")}
    transcript.result(transcript.use("Edit", given))


def test_each_failed_check_has_its_origin(cli):
    Agent("flaky").edits().fails("pytest", BAD_TOTAL).runs("pytest")
    Agent("preexisting").fails("pytest", OTHER).edits().fails("pytest", OTHER)
    Agent("new").runs("pytest").edits().fails("pytest", OTHER)
    Agent("unknown").edits().fails("pytest", OTHER)
    Agent("no check").fails("curl localhost", "curl: (7) refused").runs("curl localhost")
    rows = query("SELECT DISTINCT session_id, origin FROM failure_resolutions")
    assert {row["session_id"]: row["origin"] for row in rows} == {
        **{name: name for name in ("flaky", "preexisting", "new")},
        **dict.fromkeys(("unknown", "no check")),
    }
    (flaky,) = json.loads(cli("failures", "--flaky", "--format", "json"))
    assert (flaky["flaky_count"], "test_total" in flaky["signature_text"]) == (1, True)


def test_a_flaky_check_is_named_once_with_its_evidence(tip):
    for _ in range(2):
        Agent().fails("pytest", BAD_TOTAL).runs("pytest")
    catch_up()
    assert tip(OTHER) == ""
    assert "may be flaky: 2 times in this project, last on 20" in tip()
    assert tip() == ""


def test_a_failure_from_before_the_first_edit_is_named_after_it(harnez, tip):
    assert tip() == tip("", "make test") == ""
    edit(harnez)
    assert "before this session's first edit" in tip()
    assert [tip(OTHER), tip(OTHER), tip("", "make test")] == ["", "", ""]


def test_what_an_edit_has_added_or_broken_again_is_not_excused(harnez, tip):
    tip()
    edit(harnez)
    assert tip(BAD_TOTAL.replace("1 failed", "FAILED tests/test_b.py::test_new\n2 failed")) == ""
    Transcript(harnez).bash("pytest", "3 passed in 0.1s")
    assert "first edit" not in tip()


def test_a_denial_that_ends_is_not_flaky():
    Agent().fails("go test", "open /cache/x: operation not permitted").runs("go test")
    assert query("SELECT origin FROM failure_resolutions") != [{"origin": "flaky"}]
