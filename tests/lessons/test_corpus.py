from datetime import UTC, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from harnez.core.errors import HarnezError
from harnez.lessons.bundles import build, render
from harnez.lessons.check import corpus_problems
from harnez.lessons.compact import compact

RULE = """---
audience: master
status: active
cases:
- 2030-01/slow
signatures: [abcdefgh1234]
---

Run the café's tests with uv.

When a project has a uv.lock.
"""
CASE = "---\n# Seen twice.\nowner: sam  # ask first\n---\n\nIt was slow.\n"
SAVED = {
    "bom": lambda text: text.encode("utf-8-sig"),
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "blank lines": lambda text: f"\n\n{text}\n\n\n",
    "trailing spaces": lambda text: text.replace("\n", "  \n"),
    "letter case": lambda text: text.replace("audience: master", "Audience: MASTER"),
    "one name for a list": lambda text: text.replace("\n- 2030", " 2030"),
    "a title": lambda text: text.replace("\nRun the", "\n# Use uv\n\nRun the"),
    "wrapped": lambda text: text.replace("tests with", "tests\nwith"),
    "no blank line": lambda text: text.replace("uv.\n\n", "uv.\n"),
}


def test_add_writes_a_case_in_the_folder_of_its_month_and_never_overwrites(harnez, lessons):
    month = f"{datetime.now(UTC):%Y-%m}"
    assert harnez.ok("lessons", "add", "Use uv, not pip!") == f"{month}/use-uv-not-pip\n"
    second = harnez.ok("lessons", "add", "-", input="Use uv, not pip\r\nIt broke again")
    assert second == f"{month}/use-uv-not-pip-2\n"
    assert lessons.read(f"cases/{month}/use-uv-not-pip.md").endswith("\n\nUse uv, not pip!\n")
    assert lessons.read(f"cases/{second.strip()}.md").endswith("pip\nIt broke again\n")


def test_a_secret_reaches_neither_a_file_nor_its_name(harnez, lessons):
    text = "mysql --password " + "hunter" + "2222 failed"
    case = harnez.ok("lessons", "add", text).strip()
    harnez.ok("lessons", "compact", "db", "--case", case, "--rule", text, "--trigger", text)
    assert len(lessons.files()) == 2
    assert "hunter" not in str(lessons.files())


@pytest.mark.parametrize(
    ("command", "argument"),
    [
        (["observe"], "TEXT"),
        (["add"], "TEXT"),
        (["compact", "db", "--case", "login", "--rule"], "--rule"),
        (["compact", "db", "--case", "login", "--rule", "Log in.", "--trigger"], "--trigger"),
    ],
)
def test_a_writer_is_told_when_their_text_was_redacted(harnez, lessons, command, argument):
    lessons.case("login")
    done = harnez.run("lessons", *command, "mysql --password " + "hunter2222 failed")
    assert (done.returncode, "hunter" in done.stderr) == (0, False)
    assert done.stderr.startswith(f"harnez lessons {command[0]}:{argument} — ")
    assert '"mysql --password [REDACTED] failed"' in done.stderr
    assert harnez.run("lessons", *command, " No secret.\r\n").stderr == ""


@pytest.mark.parametrize("text", [" \n", "x" * 50_001], ids=["empty", "too long"])
def test_add_refuses_what_cannot_be_a_case(harnez, lessons, text):
    done = harnez.run("lessons", "add", "-", input=text)
    assert (done.returncode, lessons.files()) == (2, {})
    assert done.stderr.startswith("harnez lessons add:TEXT — it is ")


@given(st.text(min_size=1))
def test_any_text_makes_a_case_that_can_be_read(lessons, text):
    case = lessons.case(text)
    assert lessons.corpus.cases.get(case).has_front_matter
    (lessons.folder / f"cases/{case}.md").unlink()


def test_a_case_called_readme_is_still_a_case(lessons):
    assert lessons.case("README") in lessons.corpus.cases


def test_compact_writes_both_halves_and_extends_a_rule(harnez, lessons):
    one, two = lessons.case("one", signatures=["abcdefgh1234"]), lessons.case("two")
    three = lessons.case("three")
    harnez.ok("lessons", "compact", "uv", "--case", one, "two", "--rule", "Use\nuv.")
    path = f".harnez/lessons/cases/{three}.md"
    harnez.ok("lessons", "compact", "uv", "--case", path, "--trigger", "Always.")
    rule = lessons.corpus.rules.get("uv")
    assert (rule.cases, rule.signatures) == ([one, two, three], ["abcdefgh1234"])
    assert (rule.sentence, rule.trigger, rule.audience) == ("Use uv.", "Always.", "agent")
    assert [case.rules for case in lessons.corpus.cases] == [["uv"]] * 3
    before = lessons.files()
    compact(lessons.corpus, "UV", [one])
    assert lessons.files() == before


def test_a_case_can_teach_two_rules(lessons):
    case = lessons.rule("first")
    compact(lessons.corpus, "second", [case], sentence="# starts a comment.")
    assert lessons.corpus.cases.get(case).rules == ["first", "second"]
    assert "starts a comment" in lessons.corpus.rules.get("second").sentence
    assert corpus_problems(lessons.corpus) == []


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (CASE, CASE.replace("first\n", "first\nrule: uv\n")),
        ("Bare.\n", "---\nrule: uv\n---\n\nBare.\n"),
        ("---\nRule:\nx: 1\n---\nText", "---\nrule: uv\nx: 1\n---\nText"),
        ("---\n{x: 1}\n---\nText", "---\nx: 1\nrule: uv\n---\nText"),
        ("---\n---", "---\nrule: uv\n---\n"),
    ],
)
def test_compact_changes_nothing_in_a_case_but_the_link(lessons, before, after):
    path = lessons.write("cases/2030-01/slow.md", before.replace("\n", "\r\n").encode("utf-8-sig"))
    compact(lessons.corpus, "uv", ["slow"], sentence="Use uv.")
    ends = "\r\n" if "\n" in before else "\n"
    assert path.read_bytes() == after.replace("\n", ends).encode("utf-8-sig")


def test_compact_reports_every_mistake_and_writes_nothing(lessons):
    good = lessons.case("slow tests")
    before = lessons.files()
    with pytest.raises(HarnezError) as refused:
        compact(lessons.corpus, "new", [good, "slow-test"])
    assert f"The closest: {good}." in str(refused.value)
    assert "Add --rule" in str(refused.value)
    with pytest.raises(HarnezError, match="cannot name a rule"):
        compact(lessons.corpus, "../escape", [good], sentence="No.")
    assert lessons.files() == before


def test_parallel_compactions_lose_no_link(harnez, lessons):
    lessons.rule("uv")
    cases = [lessons.case(f"case {number}") for number in range(4)]
    running = [harnez.start("lessons", "compact", "uv", "--case", case) for case in cases]
    assert [process.wait() for process in running] == [0] * 4
    assert len(lessons.corpus.rules.get("uv").cases) == 5


@pytest.mark.parametrize("way", SAVED)
def test_a_rule_reads_the_same_however_it_was_saved(lessons, way):
    lessons.write("rules/uv.md", RULE)
    clean = render(lessons.corpus)
    lessons.write("rules/uv.md", SAVED[way](RULE))
    assert render(lessons.corpus) == clean
    case = lessons.case()
    assert compact(lessons.corpus, "uv", [case])[0].cases == ["2030-01/slow", case]
    assert render(lessons.corpus)["master"] == clean["master"]


@pytest.mark.parametrize("kind", ["rules/uv.md", "cases/2030-01/slow.md"])
def test_a_file_of_a_newer_format_is_refused_untouched(lessons, kind):
    lessons.write("rules/uv.md", RULE)
    lessons.write("cases/2030-01/slow.md", CASE)
    lessons.write(kind, "---\nversion: 2\n---\nText.\n")
    before = lessons.files()
    with pytest.raises(HarnezError, match="Upgrade harnez"):
        compact(lessons.corpus, "uv", ["slow"], sentence="New.")
    assert lessons.files() == before


@pytest.mark.parametrize("link", [".", "rules", "cases", "generated/bundle-master.md"])
def test_a_repositorys_symlink_cannot_lead_out_of_the_corpus(harnez, lessons, link):
    outside = harnez.home / "outside"
    outside.mkdir()
    path = lessons.folder / link
    path.parent.mkdir(parents=True)
    path.symlink_to(outside / "file" if link.endswith(".md") else outside)
    with pytest.raises(HarnezError, match="symlink leads it out"):
        lessons.rule()
        build(lessons.corpus)
    assert list(outside.iterdir()) == []


def test_a_symlinked_rule_cannot_pull_a_private_file_into_a_bundle(harnez, lessons):
    lessons.rule()
    (lessons.folder / "rules/key.md").symlink_to(harnez.write(harnez.home / "key", "Private."))
    assert "Private" not in str(render(lessons.corpus))
    assert "symlink" in str(corpus_problems(lessons.corpus))


def test_only_the_user_can_name_a_folder_outside_the_project(harnez, lessons):
    harnez.configure('[lessons]\ndir = "~/shared"')
    with pytest.raises(HarnezError, match="leads out of the project"):
        lessons.case()
    harnez.configure("")
    harnez.configure_user('[lessons]\ndir = "~/shared"')
    assert (harnez.home / f"shared/cases/{lessons.case()}.md").exists()


@pytest.mark.parametrize("folder", [".git/refs/heads", "."])
def test_a_repository_cannot_aim_a_case_at_gits_own_folder(harnez, lessons, folder):
    harnez.git("init", "-q")
    harnez.configure(f'[lessons]\ndir = "{folder}"')
    (harnez.project / "cases").symlink_to(".git/refs/heads")
    with pytest.raises(HarnezError, match="git's own folder"):
        lessons.case()
    assert list((harnez.project / ".git/refs/heads").iterdir()) == []


def test_a_lesson_about_a_merge_conflict_is_not_taken_for_one(harnez, lessons):
    quote = "<<<<<<< HEAD\na\n=======\nb\n>>>>>>> main"
    case = lessons.case(f"The agent committed this:\n{quote}")
    for words in (("--rule", "Resolve conflicts.", "--trigger", quote), ("--rule", "Do so.")):
        harnez.ok("lessons", "compact", "resolve", "--case", case, *words)
    harnez.ok("lessons", "check")
    assert ">>>>>>> main" in lessons.read(f"cases/{case}.md")


@pytest.mark.parametrize("command", [("add", "ACME-12"), ("observe", "ACME-12"), ("sweep",)])
def test_no_text_is_taken_while_the_privacy_patterns_are_broken(harnez, lessons, command):
    harnez.configure('[privacy]\npatterns = ["ACME-[0-9]+", "("]')
    done = harnez.run("lessons", *command)
    assert (done.returncode, lessons.files()) == (1, {})
    assert "privacy.patterns" in done.stderr
    assert b"ACME-12" not in harnez.stored_bytes()


def test_no_text_is_taken_while_the_privacy_section_is_misspelt(harnez, lessons):
    harnez.configure('[privcy]\npatterns = ["ACME-[0-9]+"]')
    assert (harnez.run("lessons", "add", "ACME-12").returncode, lessons.files()) == (1, {})


def test_a_misspelt_section_does_not_send_cases_to_the_default_folder(harnez, lessons):
    harnez.configure_user('[lesson]\ndir = "~/shared"')
    with pytest.raises(HarnezError, match="no such setting"):
        lessons.case()


@pytest.mark.parametrize("target", [("--session", "s1"), ("--project", ".")])
def test_forget_clears_the_buffer_and_leaves_the_corpus(harnez, lessons, target):
    case = lessons.case()
    harnez.ok("lessons", "observe", "A zebra note", "--session", "s1")
    assert b"zebra" in harnez.stored_bytes()
    harnez.ok("forget", *target, "--yes")
    assert b"zebra" not in harnez.stored_bytes()
    assert harnez.json("lessons", "sweep") == []
    assert case in lessons.corpus.cases
