import json
import shutil

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bench.failure_corpus import load
from harnez.agent.tips.rules import rule_tip
from harnez.calls.context import ProjectContext
from harnez.failures.samples import MAX_ERROR_CHARS, make_sample, sample_id
from harnez.failures.signatures import FailedCall, sign
from harnez.lessons.check import corpus_problems, corpus_status
from harnez.textfiles.rule_file import Sample
from tests.lessons.calls import ERROR, SIGNATURE, record

OTHER_RELEASES_ID = "abcdefgh1234"
RULE = f"""---
audience: all
signatures: [{OTHER_RELEASES_ID}]
failure_samples:
- signature: {OTHER_RELEASES_ID}
  command: pytest -q
  error:
  - "{ERROR}"
  exit_code: 1
---

Run tests with uv.
"""
FAILURE = sign(FailedCall("Bash", None, "pytest", ERROR, 1, False))


def rows(cli, *command):
    return json.loads(cli(*command, "--format", "json"))


def unknown(lessons):
    return [each.where for each in corpus_status(lessons.corpus)[1] if "unknown here" in each.text]


def test_the_sample_of_each_known_fault_is_short_and_has_its_signature():
    for row in load("held_out"):
        call = FailedCall("Bash", row["program"], None, row["error"], row["exit_code"], False)
        sample = make_sample(call, "id")
        assert sample_id(sample) == sign(call).id
        assert len("".join(sample.error)) <= MAX_ERROR_CHARS


@given(st.lists(st.sampled_from([ERROR, "FAILED a.py::b", "fatal: no", "x" * 300, "", "\x1b[31m"])))
def test_a_sample_never_has_another_signature_than_its_call(lines):
    call = FailedCall("Bash", "make", "make " + "a" * 300, "\n".join(lines), 2, False)
    sample = make_sample(call, "id")
    assert sample_id(sample) == sign(call).id if sample else len(call.error) > MAX_ERROR_CHARS


def test_a_sample_does_not_name_the_owner_of_a_home_folder():
    call = FailedCall("Bash", "cat", "cat /Users/me/a", "cat: /home/me: Is a directory", 1, False)
    assert make_sample(call, "id") == Sample(
        "id", "Bash", "cat ~/a", ["cat: ~: Is a directory"], exit_code=1
    )


def test_build_adds_a_sample_once_and_changes_nothing_else(cli, lessons):
    before = f"---\n# Ours.\nsignatures: [ {SIGNATURE} ]\n---\nRun tests with uv.\n"
    lessons.write("rules/use-uv.md", before)
    record("s1", ["failed"])
    assert unknown(lessons) == []
    assert "Added a sample" in cli("lessons", "build")
    sample = f"failure_samples:\n- signature: {SIGNATURE}\n  command: pytest -q\n  error:\n"
    assert lessons.read("rules/use-uv.md").startswith(before.partition("---\nRun")[0] + sample)
    assert lessons.corpus.rules.get("use-uv").samples[0].error == [ERROR]
    assert "Added" not in cli("lessons", "build")
    assert ERROR not in lessons.read("generated/bundle-architect.md")
    assert corpus_problems(lessons.corpus) == []


def test_learn_writes_the_sample_with_the_patterns_now_in_force(harnez, cli, lessons):
    record("s1", ["failed"], error=f"Logged in as zebra\n{ERROR}")
    harnez.calls()
    harnez.configure('[privacy]\npatterns = ["zebra"]')
    cli("lessons", "learn", SIGNATURE, "Use uv.")
    assert lessons.corpus.rules.get("use-uv").samples[0].error == ["Logged in as [REDACTED]", ERROR]


def test_another_projects_failure_is_not_a_sample(harnez, cli, lessons):
    record("theirs", ["failed"], cwd=harnez.write(harnez.home / "other/file").parent)
    lessons.rule(signatures=[SIGNATURE])
    cli("lessons", "build")
    assert lessons.corpus.rules.get("use-uv").samples == []


def test_a_rule_of_unknown_failures_loads_and_status_says_so(harnez, cli, lessons):
    lessons.rule(signatures=[OTHER_RELEASES_ID])
    shutil.rmtree(harnez.store, ignore_errors=True)
    cli("lessons", "build")
    assert "Run tests with uv." in lessons.read("generated/bundle-master.md")
    assert unknown(lessons) == [".harnez/lessons/rules/use-uv.md"]
    assert not harnez.store.exists()
    record("s1", ["failed"])
    assert unknown(lessons) == [".harnez/lessons/rules/use-uv.md"]


def test_a_sample_tells_which_failures_another_releases_rule_covers(cli, lessons):
    lessons.write("rules/use-uv.md", RULE)
    assert unknown(lessons) == []
    assert "use-uv" in rule_tip(ProjectContext(), FAILURE)
    assert rule_tip(ProjectContext(), FAILURE._replace(id="000000000000")) is None
    record("s1", ["failed"] * 3)
    assert [row["rule"] for row in rows(cli, "failures")] == ["use-uv"]
    assert rows(cli, "lessons", "sweep", "--session", "s1") == []
    lessons.write("rules/use-uv.md", RULE.replace("audience: all", "since: 2025-03-01"))
    assert [row["after_failure_count"] for row in rows(cli, "lessons", "effect")] == [3]
    cli("lessons", "learn", SIGNATURE, "Use pdm.")
    assert [rule.sentence for rule in lessons.corpus.rules] == ["Use pdm."]


def test_a_sample_covers_nothing_once_its_id_is_off_the_list(lessons):
    lessons.write("rules/use-uv.md", RULE.replace(f"[{OTHER_RELEASES_ID}]", "[]"))
    assert rule_tip(ProjectContext(), FAILURE) is None


@pytest.mark.parametrize("value", ["7", "text", "[{command: ls}]", "[{signature: a, error: 1}]"])
def test_a_damaged_sample_is_reported_with_its_field(lessons, value):
    lessons.write("rules/use-uv.md", f"---\nfailure_samples: {value}\n---\nDo.")
    (problem,) = corpus_problems(lessons.corpus)
    assert problem.field == "failure_samples" and "delete it" in problem.text
