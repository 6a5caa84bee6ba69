import json
import re
import shlex
from concurrent.futures import ThreadPoolExecutor

import jsonschema
import pytest
from hypothesis import given
from hypothesis import strategies as st

from harnez.cli.schema import SCHEMAS
from harnez.core.project import find_project
from harnez.feedback.entry import new_entry, redacted
from harnez.feedback.folder import Folder
from harnez.feedback.service import MIN_SIMILARITY, FeedbackService, entry_problems, similarity
from harnez.textfiles.front_matter import Page
from tests.docs import examples

REPORT = ("feedback", "report", "--kind", "bug", "--severity", "high", "--summary")
BY_HAND = """\
---
type: feedback
id: fb_0123456789
kind: bug
severity: low
summary: By hand
# For now.
status: open
reported_by: someone
owner: platform
---

Details.
"""


def entry_files(harnez):
    return sorted((harnez.project / ".harnez/feedback").glob("*"))


def listed(cli, *flags):
    return json.loads(cli("feedback", "list", "--format", "json", *flags))


def test_the_gate_prints_a_draft_and_writes_nothing_until_approved(harnez):
    draft = harnez.ok(*REPORT, "Export drops a row", "--body", "Steps")
    assert all(text in draft for text in ("Export drops a row", "Steps", "feedback approve"))
    assert list(harnez.project.iterdir()) == []
    ticket = harnez.track()
    flags = ("--approved", "--ticket", "117", "--call", "123456789012", "--body", "-")
    harnez.ok(*REPORT, "Export drops a row", *flags, input="Steps\n", env={"GEMINI_CLI": "1"})
    (shown,) = harnez.json("feedback", "show", "export-drops-a-row")
    assert re.fullmatch("fb_[0-9a-z]{10}", shown["id"])
    wanted = {"ticket": ticket, "call": "123456789012", "reported_by": "gemini", "body": "Steps"}
    assert shown.items() >= wanted.items()
    assert shown["id"] in harnez.ok("feedback", "list")


def test_direct_to_feedback_writes_a_file_that_fits_the_schema(harnez, cli):
    harnez.configure('[feedback]\npolicy = "direct-to-feedback"')
    cli(*REPORT, "no: yes # really")
    (path,) = entry_files(harnez)
    fields = Page(str(path), "").fields
    schema = json.loads(cli("schema", "feedback"))
    jsonschema.validate(fields, schema)
    assert (fields["version"], fields["summary"]) == (1, "no: yes # really")
    assert not jsonschema.Draft202012Validator(schema).is_valid({**fields, "kind": "rant"})


@pytest.mark.parametrize("name", SCHEMAS)
def test_each_schema_is_a_json_schema(cli, name):
    jsonschema.Draft202012Validator.check_schema(json.loads(cli("schema", name)))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([" \n"], "--summary — it is missing or empty"),
        (["x" * 501], "--summary — it is longer than 500"),
        (["x", "--body", "x" * 60_001], "--body — it is longer than 60,000"),
        (["caf\udce9"], "--summary — "),
    ],
)
def test_invalid_input_writes_nothing(harnez, refused, arguments, message):
    assert message in refused(*REPORT, *arguments, "--approved")
    assert list(harnez.project.iterdir()) == []


def test_a_body_on_stdin_is_kept_though_it_has_a_stray_byte(cli):
    flags = ("--body", "-", "--ticket", "", "--format", "json")
    (draft,) = json.loads(cli(*REPORT, "x", *flags, input=b"caf\xc3\xa9\r\nbar\xff"))
    assert draft["body"] == "café\nbar\ufffd"


def test_equal_slugs_never_overwrite(harnez, cli):
    service = FeedbackService(find_project())
    fields = {"approved": True, "kind": "bug", "severity": "low", "summary": "../Same"}
    with ThreadPoolExecutor(8) as pool:
        ids = set(pool.map(lambda _: service.report(**fields).entry.id, range(16)))
    assert {row["id"] for row in listed(cli)} == ids
    assert len(ids) == len(entry_files(harnez)) == 16


def test_an_entry_called_readme_is_not_taken_for_the_folders_own(harnez, cli):
    harnez.write(".harnez/feedback/README.md", "About this folder.")
    cli(*REPORT, "README", "--approved")
    assert [row["summary"] for row in listed(cli)] == ["README"]
    assert "1 checked" in cli("feedback", "validate")


def test_secrets_reach_neither_the_file_nor_its_name(harnez, cli):
    harnez.configure('[privacy]\npatterns = ["acme-[0-9]+"]')
    cli(*REPORT, "login --password " + "hunter2 fails", "--body", "As acme-42.", "--approved")
    (path,) = entry_files(harnez)
    assert not re.search("hunter2|acme-42", path.name + path.read_text())


@pytest.mark.parametrize("flags", [[], ["--approved"]])
def test_a_writer_is_told_when_their_text_was_redacted(harnez, flags):
    body = "Steps. " * 50 + "login --password " + "hunter2 fails"
    done = harnez.run(*REPORT, "Login\n fails", "--body", body, *flags, "--format", "json")
    assert json.loads(done.stdout)[0]["redacted"] == ["body"]
    (warning,) = done.stderr.splitlines()
    assert warning.startswith("harnez feedback report:body — ")
    assert "--password [REDACTED] fails" in warning


def test_a_reason_is_redacted_and_its_writer_is_told(harnez):
    path = harnez.write(".harnez/feedback/a.md", BY_HAND)
    done = harnez.run("feedback", "triage", "a", "wontfix", "--reason", "--password " + "hunter2")
    assert "was redacted" in done.stderr
    assert "hunter2" not in path.read_text() + done.stderr


def test_a_feedback_folder_that_links_out_of_the_project_is_refused(harnez, refused):
    (harnez.project / ".harnez").symlink_to(harnez.home)
    assert "a symlink leads this out" in refused(*REPORT, "x", "--approved")


texts = st.text(st.characters(exclude_categories=["Cs"], exclude_characters="\r"), max_size=60)


@given(texts.map("x{}".format), texts)
def test_any_text_is_read_back_as_it_was_filed(tmp_path_factory, summary, body):
    folder = Folder(tmp_path_factory.mktemp("entries"), "entries")
    written = new_entry(kind="bug", severity="low", reported_by="no", summary=summary, body=body)
    entry = redacted(written, ())
    changed = folder.change(folder.add(entry).path, status="resolved").entry
    assert changed == entry.model_copy(
        update={"status": "resolved", "body": entry.body.rstrip().lstrip("\n")}
    )


def test_an_entry_may_quote_a_merge_conflict(cli):
    body = "<<<<<<< HEAD\na\n=======\nb\n>>>>>>> topic"
    cli(*REPORT, "Conflict", "--body", body, "--approved")
    assert json.loads(cli("feedback", "show", "conflict", "--format", "json"))[0]["body"] == body


def test_triage_replaces_a_field_that_is_spelt_with_a_dash(harnez, cli):
    path = harnez.write(
        ".harnez/feedback/a.md", BY_HAND.replace("owner", "Status-Reason: x\nowner")
    )
    cli("feedback", "triage", "a", "resolved")
    assert path.read_text() == BY_HAND.replace("open", "resolved")


def test_triage_closes_and_reopens_an_entry(harnez, cli, refused):
    path = harnez.write(".harnez/feedback/a.md", BY_HAND)
    for status in ("acknowledged", "acknowledged", "wontfix"):
        cli("feedback", "triage", "fb_0123456789", status)
    assert (len(listed(cli, "--status", "wontfix")), listed(cli, "--status", "open")) == (1, [])
    cli("feedback", "triage", "a", "resolved", "--reason", "Fixed by: #12, it's in")
    cli("feedback", "triage", "a", "open")
    assert path.read_text() == BY_HAND
    assert "the closest: fb_0123456789" in refused("feedback", "show", "fb_0123456788")


def test_several_entries_go_straight_to_wontfix_with_a_reason_or_none_does(harnez, cli, refused):
    for summary in ("One", "Two"):
        cli(*REPORT, summary, "--approved")
    reason = ("--reason", "By design")
    assert "Add --reason" in refused("feedback", "triage", "one", "two", "wontfix")
    assert '"three"' in refused("feedback", "triage", "one", "three", "wontfix", *reason)
    assert [row["status"] for row in listed(cli)] == ["open", "open"]
    assert cli("feedback", "triage", "one", "two", "one", "wontfix", *reason).count("wontfix") == 2
    assert {(row["status"], row["status_reason"]) for row in listed(cli)} == {
        ("wontfix", "By design")
    }


def test_a_report_like_an_open_one_says_so_and_is_filed(harnez, cli):
    (first,) = harnez.json(*REPORT, "Export drops the last row", "--approved")
    done = harnez.run(*REPORT, "The last rows are dropped by the CSV export", "--approved")
    assert (done.returncode, f"this report is like {first['id']}" in done.stderr) == (0, True)
    cli("feedback", "triage", first["id"], "resolved")
    (draft,) = harnez.json(*REPORT, "export drops the last row")
    assert draft["similar"] == [row["id"] for row in listed(cli, "--status", "open")] != []


@pytest.mark.parametrize(
    ("one", "other", "is_similar"),
    [
        ("Login hangs on Safari", "login is hanging in Safari 17", True),
        ("导出时丢失最后一行", "导出丢失了最后一行", True),
        ("Login hangs on Safari", "Logout is slow on Safari", False),
        ("It is in the", "It is in the", False),
    ],
)
def test_summaries_are_alike_when_they_share_most_of_their_words(one, other, is_similar):
    assert (similarity(one, other) >= MIN_SIMILARITY) == is_similar


@pytest.mark.parametrize(
    "save",
    [
        str.encode,
        lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
        lambda text: ("\n" + text.replace("kind: bug", "Kind: Bug")).encode(),
    ],
)
def test_triage_changes_one_word_of_a_file_however_it_was_saved(harnez, cli, save):
    path = harnez.write(".harnez/feedback/a.md", save(BY_HAND))
    cli("feedback", "triage", "a", "acknowledged")
    assert path.read_bytes() == save(BY_HAND.replace("open", "acknowledged"))


def test_triage_keeps_the_fields_of_yaml_that_is_not_a_line_a_field(harnez, cli):
    path = harnez.write(".harnez/feedback/a.md", BY_HAND.replace("status: open", "status:\n  open"))
    cli("feedback", "triage", "a", "acknowledged")
    fields = Page(str(path), "").fields
    assert (fields["status"], fields["owner"]) == ("acknowledged", "platform")


def test_validate_reports_every_fault_and_list_shows_the_rest(harnez, refused):
    wrong = {
        "a": BY_HAND,
        "b": BY_HAND,
        "c": BY_HAND.replace("kind: bug", "kind: improvment").replace("severity: low\n", ""),
        "f": BY_HAND.replace("owner: platform", "created_at: 0001-01-01"),
        "d": "Just notes.",
        "e": BY_HAND.replace("type:", "version: 2\ntype:"),
    }
    for name, text in wrong.items():
        harnez.write(f".harnez/feedback/{name}.md", text)
    problems = entry_problems(find_project())
    assert [f"{p.where[-4]}:{p.field}" for p in problems] == [
        "b:id",
        "c:kind",
        "c:severity",
        "d:front matter",
        "e:version",
        "f:created_at",
    ]
    assert "Use one of: improvement," in problems[1].text
    done = harnez.run("feedback", "validate", "--format", "json")
    assert (done.returncode, len(json.loads(done.stdout))) == (1, 6)
    done = harnez.run("feedback", "list")
    assert (done.stdout.count("By hand"), done.stderr.count("\n")) == (2, 6)
    assert "Upgrade harnez" in refused("feedback", "triage", "e", "acknowledged")
    assert "2 entries have this id" in refused("feedback", "show", "fb_0123456789")


def test_an_entry_cannot_steer_the_terminal(cli):
    cli(*REPORT, "a\x1b[2Jb", "--body", "c\x1b[2J", "--approved")
    shown = cli("feedback", "list", color=True) + cli("feedback", "show", "a-2jb", color=True)
    assert shown.count("\\x1b[2J") == 3


def test_the_examples_of_the_docs_work(harnez, cli):
    harnez.configure(*examples("reference/feedback.md", "toml"))
    harnez.write(".harnez/feedback/sample.md", *examples("reference/feedback.md", "markdown"))
    script = "".join(examples("reference/feedback.md", "sh"))
    said = "".join(cli(*shlex.split(line)[1:]) for line in script.splitlines())
    assert "is now myproject/001-export-drops-the-last-row" in said
    assert "(2 checked)" in said


@pytest.mark.parametrize("value", ["!!bool maybe", "!!timestamp soon", "!!int ''"])
def test_a_value_that_does_not_fit_its_yaml_tag_affects_only_its_file(harnez, cli, refused, value):
    harnez.write(".harnez/feedback/odd.md", f"---\nseen: {value}\n---\n")
    assert "No entries" in cli("feedback", "list")
    assert "odd.md:front matter" in refused("feedback", "validate")
