import json
import re
from concurrent.futures import ThreadPoolExecutor

import pytest

from harnez.core.errors import HarnezError
from harnez.core.project import find_project
from harnez.feedback.service import FeedbackService

REPORT = ("feedback", "report", "--kind", "bug", "--severity", "high", "--summary", "Lost row")


@pytest.fixture
def rows(cli):
    return lambda *arguments: json.loads(cli(*arguments, "--format", "json"))


@pytest.fixture
def draft_id(rows):
    return rows(*REPORT, "--body", "Seen as acme-42.")[0]["draft_id"]


def test_the_person_approves_a_draft_by_its_id_and_the_project_has_no_file_before(harnez):
    shown = harnez.ok(*REPORT, "--body", "Steps", env={"GEMINI_CLI": "1"})
    assert "Steps" in harnez.ok("feedback", "drafts")
    assert list(harnez.project.iterdir()) == []
    command = re.search("`(.*)`", shown)[1]
    harnez.call("sh", "-c", command, check=True)
    (entry,) = harnez.json("feedback", "show", command.split()[-1])
    assert (entry["body"], entry["reported_by"]) == ("Steps", "gemini")
    assert b"Steps" not in harnez.stored_bytes()


def test_a_draft_is_filed_once_under_a_race(draft_id, rows):
    def approve(_):
        try:
            return FeedbackService(find_project()).approve(draft_id).entry.id
        except HarnezError:
            return None

    with ThreadPoolExecutor(6) as pool:
        assert list(pool.map(approve, range(6))).count(draft_id) == 1
    assert len(rows("feedback", "list")) == 1


def test_a_discarded_draft_cannot_be_approved(harnez, cli, refused, draft_id):
    cli("feedback", "discard", draft_id)
    assert "has no draft" in refused("feedback", "approve", draft_id)
    assert list(harnez.project.iterdir()) == []


def test_filing_the_same_text_with_approved_removes_its_draft(cli, rows, draft_id):
    other = rows(*REPORT, "--body", "Other steps")[0]["draft_id"]
    cli(*REPORT, "--body", "Seen as acme-42.", "--approved")
    assert [draft["draft_id"] for draft in rows("feedback", "drafts")] == [other]


def test_a_draft_belongs_to_its_project(harnez, refused, draft_id, monkeypatch):
    monkeypatch.chdir(harnez.write(harnez.home / "other/.harnez/config.toml").parent)
    assert "has no draft" in refused("feedback", "approve", draft_id)


def test_a_draft_is_redacted_when_kept_and_again_when_approved(harnez, cli, rows, draft_id):
    cli(*REPORT, "--body", "login --password " + "hunter2")
    assert b"hunter2" not in harnez.stored_bytes()
    harnez.configure('[privacy]\npatterns = ["acme-[0-9]+"]')
    cli("feedback", "approve", draft_id)
    assert rows("feedback", "show", draft_id)[0]["body"] == "Seen as [REDACTED]."


def test_a_project_that_is_not_recorded_keeps_no_draft(harnez, cli):
    harnez.configure("[privacy]\nrecord = false")
    assert "run this again with --approved" in cli(*REPORT)
    assert b"Lost row" not in harnez.stored_bytes()


def test_forgetting_the_project_deletes_its_drafts(harnez, draft_id):
    harnez.shell("true")
    assert b"Lost row" in harnez.stored_bytes()
    harnez.ok("forget", "--project", ".", "--yes")
    assert b"Lost row" not in harnez.stored_bytes()


def test_a_draft_is_kept_though_the_store_cannot_be_written(harnez, rows):
    blocker = harnez.write(harnez.store / "cache", "a file instead of the folder")
    (draft,) = rows(*REPORT)
    blocker.unlink()
    assert rows("feedback", "approve", draft["draft_id"])[0]["written"]
