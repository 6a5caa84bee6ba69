import json

from harnez.calls.context import ProjectContext
from harnez.lessons.buffer import dismiss, observe, read_buffer
from harnez.lessons.bundles import build
from harnez.lessons.cases import key_of
from harnez.lessons.check import corpus_status


def test_status_counts_cases_without_a_rule_and_warns_but_does_not_fail(harnez, lessons):
    lessons.rule(audience=None)
    waiting = lessons.case("waiting")
    lessons.write("cases/2020-01/bare.md", "No front matter.")
    (found,) = harnez.json("lessons", "status")
    assert (found["case_count"], found["debt_count"]) == (3, 2)
    assert found["debt"] == ["2020-01/bare", waiting]
    assert len(found["warnings"]) == 5  # The three below, and two bundles that are not built.
    done = harnez.run("lessons", "status")
    assert done.returncode == 0
    for words in ("bare.md:front matter", "no rule targets the master", "has ever been observed"):
        assert words in done.stderr


def test_an_empty_buffer_is_told_from_an_absent_one(lessons):
    lessons.rule()
    build(lessons.corpus)
    assert corpus_status(lessons.corpus)[0]["buffer"] == "absent"
    observe(ProjectContext(), "s1", "Use uv.")
    observe(ProjectContext(), "s1", "Never mind.")
    assert corpus_status(lessons.corpus)[0]["observation_count"] == 2
    lessons.case("use  UV")
    dismiss(ProjectContext(), "s1", key_of("Never mind."))
    figures, warnings = corpus_status(lessons.corpus)
    assert (figures["buffer"], figures["observation_count"], warnings) == ("empty", 0, [])


def test_observe_keeps_a_redacted_line_in_the_store_alone(harnez):
    harnez.ok("lessons", "observe", "not --password " + "hunter" + "2222", "--session", "s1")
    (seen,) = read_buffer(ProjectContext().project.id).observations
    assert (seen.session_id, seen.text.startswith("not --password ")) == ("s1", True)
    assert b"hunter" not in harnez.stored_bytes()
    assert list(harnez.project.iterdir()) == []


def test_an_observation_arrives_though_the_store_cannot_be_written(harnez):
    harnez.write(harnez.store / "notes", "a file in the folder's place")
    harnez.ok("lessons", "observe", "From a sandbox.")
    assert [o.text for o in read_buffer(ProjectContext().project.id).observations] == [
        "From a sandbox."
    ]
    (harnez.store / "notes").unlink()


def test_a_project_that_is_not_recorded_keeps_no_buffer(harnez):
    harnez.configure("[privacy]\nrecord = false")
    assert harnez.run("lessons", "observe", "Private words.").returncode == 1
    assert b"Private" not in harnez.stored_bytes()


def test_a_torn_line_costs_only_itself_and_is_reported(lessons):
    observe(ProjectContext(), "s1", "First.")
    with open(read_buffer(ProjectContext().project.id).path, "ab") as file:
        file.write(b'[1]\n{"v":2,"kind":"dismissal","key":"k"}\n{"v":1,"text":"\xff')
    observe(ProjectContext(), "s1", "Second.")
    figures, warnings = corpus_status(lessons.corpus)
    assert figures["observation_count"] == 2
    assert "3 of its lines" in warnings[-1].text


def test_an_observation_from_an_impossible_time_is_skipped(harnez):
    observe(ProjectContext(), "s1", "First.")
    line = {"kind": "observation", "text": "Second.", "session_id": "s1", "ts": 10**30}
    with open(read_buffer(ProjectContext().project.id).path, "a") as file:
        file.write(f"{json.dumps(line)}\n")
    assert [row["text"] for row in harnez.json("lessons", "sweep")] == ["First."]


def test_a_misspelt_field_of_a_rule_is_reported(lessons):
    lessons.write("rules/old.md", "---\nstauts: retired\nowner: docs\n---\nDo this.\n")
    (warning,) = [w for w in corpus_status(lessons.corpus)[1] if w.where.endswith("old.md")]
    assert (warning.field, 'Rename it to "status"' in warning.text) == ("stauts", True)
