import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from harnez.checks import commit as commit_check
from harnez.checks.commit_format import message_findings, passing_message
from harnez.config.checks import Commit
from tests.checks.support import first_option, locations, passed, violations

CONFIG = """
[checks.commit]
types = ["feat", "fix", "docs", "refactor"]
scopes = ["api", "store"]
max_subject = 50
arch_tag_types = ["refactor"]
arch_tags = ["TECHDEBT", "REVISION"]
"""
SCISSORS = "# ------------------------ >8 ------------------------"


@pytest.fixture
def check(harnez):
    harnez.configure(CONFIG)
    return lambda message: violations("commit-msg", harnez.write("MSG", message))


def follow(message, found):
    """Make the one edit that the instructions describe, knowing nothing but their words."""
    subject, *rest = message.split("\n")
    cut = 0
    for violation in found:
        text = violation["instruction"]
        quotes = re.findall(r'"([^"]*)"', text)
        if "Write " in text:
            subject = subject.replace(quotes[0], quotes[1], 1)
        elif "unknown type" in text:
            subject = subject.replace(quotes[0], first_option(violation), 1)
        elif "unknown scope" in text:
            head, _, tail = subject.partition("(")
            subject = f"{head}({tail.replace(quotes[0], first_option(violation), 1)}"
        elif "has no type" in text:
            subject = quotes[0].replace("TYPE", first_option(violation)) + subject
        elif "has no summary" in text:
            subject = f"{subject.rstrip()} {quotes[0]}".lstrip()
        elif "Cut " in text:
            cut = int(re.search(r"Cut (\d+)", text)[1])
        elif "Insert a blank line" in text:
            rest.insert(0, "")
        else:
            tag = quotes[-1].replace("NAME", first_option(violation) if "one of" in text else "")
            body = "\n".join(rest).lstrip("\n").split("\n")
            if "insert the line" not in text:
                del body[int(re.search(r"line (\d+) of the body", text)[1]) - 1]
            rest = ["", tag, *body]
    return "\n".join([subject[: len(subject) - cut], *rest])


@pytest.mark.parametrize(
    ("message", "fields"),
    [
        ("feta: add a limit", ["type"]),
        ("Fix: add a limit", ["type"]),
        ("fix a crash", ["type"]),
        ("fix(stor): add a limit", ["scope"]),
        ("fix(api, stor): add a limit", ["scope"]),
        ("fix:add a limit", ["prefix"]),
        ("fix (api) : add a limit", ["prefix"]),
        ("fix(): add a limit", ["prefix"]),
        ("fix:", ["subject"]),
        ("", ["type", "subject"]),
        ("fix: added a limit", ["mood"]),
        ("fix: Simplifies the parser", ["mood"]),
        ("fix: dropping the cache", ["mood"]),
        ("fix: wrote the cache", ["mood"]),
        ("fix: tests the cache", ["mood"]),
        ("fix: fixes typo", ["mood"]),
        ("fix: cleaning up tests", ["mood"]),
        ("fix: adding a wait when it is slow", ["mood"]),
        ("Bump left-pad from 1.0.0 to 1.1.0", ["type"]),
        ("fix(release): pin node 20.1", ["scope"]),
        ("fix: add " + "x" * 42, ["length"]),
        ("add " + "x" * 46, ["type", "length"]),
        ("fix: add a limit\nIt was missing.", ["blank-line"]),
        ("refactor: split the store", ["ArchTag"]),
        ("refactor: split the store\n\nIt grew.", ["ArchTag"]),
        ("refactor: split the store\n\nIt grew.\nArchTag:REVISION", ["ArchTag"]),
        ("refactor: split the store\n\nArchTag:TECH_DEBT", ["ArchTag"]),
        ("refactor: split the store\n\narchtag: TECHDEBT", ["ArchTag"]),
        ("fix: split the store\n\nArchTag:NOPE", ["ArchTag"]),
        (
            "refactr(stor):splitting " + "x" * 40 + "\nIt grew.",
            ["prefix", "type", "scope", "mood", "length", "blank-line", "ArchTag"],
        ),
    ],
)
def test_following_the_instructions_once_makes_the_message_pass(check, message, fields):
    found = check(message)
    assert [violation["field"] for violation in found] == fields
    assert check(follow(message, found)) == []


@settings(max_examples=60)
@given(
    st.sampled_from(["", "fix: ", "Refactor: ", "wip(ap):", "docs (zz)!: ", "refactor(api): "]),
    st.sampled_from(["add ", "Adds ", "renaming ", "embed "]),
    st.integers(1, 60),
    st.sampled_from(["", "\nWhy.", "\n\nWhy.\nArchTag:debt", "\nArchTag: REVISION", "\n\n\nWhy."]),
)
def test_no_instruction_causes_another(check, prefix, verb, length, body):
    message = f"{prefix}{verb}{'x' * length}{body}"
    assert check(follow(message, check(message))) == []


@settings(max_examples=60)
@given(st.binary() | st.text(" \t\r\n#:()!fixArchTg\x1b\x85").map(str.encode))
def test_any_file_gets_a_result(check, content):
    assert all(violation["path"] == "COMMIT_MSG" for violation in check(content))


@pytest.mark.parametrize(
    "message",
    [
        "feat(api)!: address the limit\n\nBecause.\n",
        "fix: " + "e\u0301" * 45,
        "fix: settings.py is read twice",
        "docs: breaking change on the reader",
        "feat: tests for the reader",
        "fix: cached totals after a restart",
        "docs: updates for the new reader",
        "fix: calling close() twice throws",
        "fix: renamed files should keep their mode",
        "refactor(api,store): split it\n\nArchTag:TECHDEBT\nIt grew.",
        "\n# Please enter the commit message\nfix: add it\n# On branch main\n",
        f"fix: add it\n{SCISSORS}\n# Do not modify\ndiff --git a/x b/x\n+ArchTag:NO\n",
        f"fix: {'é' * 45}\n{SCISSORS}\n".encode() + b"+\xff\n" * 2_000_000,
        "Merge branch 'topic' into a-branch-with-a-very-long-name\nConflicts",
        "Merge pull request #12 from someone/topic",
        'Revert "feat: add a limit that turned out to be a bad idea"',
        "fixup! whatever",
        "squash! whatever",
        "amend! whatever",
        "\ufefffix: add it  \r\n\r\nBecause.\r\n",
        f"fix: add it\r\n{SCISSORS}\r\ndiff",
    ],
    ids=lambda message: ascii(message[:30]),
)
def test_good_messages_and_gits_own_pass(check, message):
    assert check(message) == []


def test_a_subject_that_only_starts_like_a_merge_is_checked(check):
    (violation,) = check("Merge the two parsers")
    assert 'With refactor, also put "ArchTag:NAME"' in violation["instruction"]


@pytest.mark.parametrize("setting", [";", "auto"])
def test_the_repositorys_comment_character_is_honoured(harnez, check, setting):
    harnez.git("init", "-q")
    harnez.git("config", "core.commentChar", setting)
    assert check("fix: add it\n; On branch main\n;\n") == []
    assert check("fix: add it\n#12 is the cause\n; On branch main\n")[0]["field"] == "blank-line"


def test_without_a_config_no_type_is_needed(harnez):
    assert violations("commit-msg", harnez.write("MSG", "Add a limit")) == []
    (mood,) = violations("commit-msg", harnez.write("MSG", "store: Added a limit"))
    assert (mood["field"], mood["source"]) == ("mood", "harnez")


def test_limits_can_be_turned_off(harnez):
    harnez.configure("[checks.commit]\nImperative = false\nmax-subject = 0\n")
    assert violations("commit-msg", harnez.write("MSG", "Added " + "x" * 200)) == []


def test_a_typo_in_the_settings_fails_the_check_instead_of_turning_it_off(harnez):
    harnez.configure('[checks.commit]\ntyps = ["fix"]\n[checks.pairs]\nnope = 1\n')
    (problem,) = violations("commit-msg", harnez.write("MSG", "Add it"))
    assert problem["field"] == "checks.commit.typs"
    harnez.configure(f'[checks.commit]\n{first_option(problem)} = ["fix"]\n')
    assert violations("commit-msg", harnez.write("MSG", "fix: add it")) == []


def test_a_huge_message_is_refused_until_it_is_shortened(check):
    message = "fix: add it\n\n" + "x" * 2_000_000
    assert "larger than 1 MB" in check(message)[0]["instruction"]
    assert check(message[:1_000_000]) == []


def test_the_real_command_prints_one_line_a_violation(harnez):
    harnez.write("pyproject.toml", CONFIG.replace("[checks", "[tool.harnez.checks"))
    done = harnez.run("check", "commit-msg", "-", input="refactor(\x1b[2J): split it\n")
    assert (done.returncode, done.stdout) == (1, "")
    assert done.stderr.splitlines() == [
        'COMMIT_MSG:scope — line 1 has the unknown scope "\\x1b[2J". Leave the scope out or use '
        "one of: api, store; each part of the project has one name. "
        "[pyproject.toml:tool.harnez.checks.commit.scopes]",
        'COMMIT_MSG:ArchTag — a "refactor" commit needs a tag on line 1 of the body. After the '
        'subject and a blank line, insert the line "ArchTag:NAME", where NAME is one of: '
        "TECHDEBT, REVISION; the tag records why the structure changed. "
        "[pyproject.toml:tool.harnez.checks.commit.arch_tag_types]",
    ]


@pytest.mark.parametrize(
    "subject",
    [
        "v21.2.2",
        "1.0.0-rc.1",
        "Release version 2.1",
        "Releasing 0.3.0",
        "widgets@1.2.3",
        "widgets-core-0.4.1",
        "release: v3.0.0",
        "chore(release): 1.2.3 [skip ci]",
        "chore(main): release 1.2.3 (#45)",
        "Bump version: 1.0.0 → 1.1.0",
        "Version Packages",
    ],
)
def test_a_release_commit_passes_unless_that_is_turned_off(harnez, check, subject):
    assert check(subject) == []
    harnez.configure(f"{CONFIG}ignore_releases = false")
    assert "type" in [violation["field"] for violation in check(subject)]


def test_a_subject_that_matches_an_ignore_pattern_is_not_checked(harnez, check):
    harnez.configure(f"{CONFIG}ignore = ['^Bump ', '\\[bot\\]']")
    for subject in ("Bump left-pad from 1.0.0 to 1.1.0", "Synced strings [bot]", "v1.2.3"):
        assert check(subject) == []
    assert check("Undo it\n\nBump was wrong [bot]")


def test_an_ignore_pattern_that_never_ends_is_stopped(harnez, check, monkeypatch):
    monkeypatch.setattr(commit_check, "CPU_TIMEOUT", 0.2)
    harnez.configure("[checks.commit]\nignore = ['^(a+)+$']")
    (violation,) = check("a" * 60 + "!")
    assert violation["field"] == "checks.commit.ignore"


def test_a_range_names_each_bad_commit_and_leaves_out_merges_and_releases(harnez, check):
    def commit(message):
        harnez.git("commit", "--allow-empty", "-qm", message)
        return harnez.git("log", "-1", "--format=%h").strip()

    harnez.git("init", "-q", "-b", "main")
    commit("Before the range")
    harnez.git("switch", "-qc", "topic")
    bad = [commit("fix: added it"), commit("fix: add it\n#12 is the cause")]
    commit("v1.2.3")
    harnez.git("switch", "-qc", "side")
    commit("refactor: split it\n\nArchTag:TECHDEBT")
    harnez.git("switch", "-q", "topic")
    harnez.git("merge", "--no-ff", "-qm", "Joined the side", "side")
    found = violations("commit-msg", "--range", "main..HEAD")
    assert locations(found) == [f"{bad[0]}:mood", f"{bad[1]}:blank-line"]
    assert passed("commit-msg", "--range", f"{bad[1]}..HEAD") == (
        "Passed: commit-msg (1 commit, and 1 ignored)."
    )


@pytest.mark.parametrize("revisions", ["gone..HEAD", "..HEAD", "", "--all"])
def test_a_range_that_names_no_commits_is_a_mistake_in_the_arguments(harnez, revisions):
    harnez.git("init", "-q")
    harnez.git("commit", "--allow-empty", "-qm", "Add it")
    done = harnez.run("check", "commit-msg", f"--range={revisions}")
    assert (done.returncode, "like origin/main..HEAD" in done.stderr) == (2, True)


names = st.lists(st.sampled_from(["chore", "docs", "Feature", "fix", "x"]), unique=True)


@given(names, names, names, st.sampled_from([0, 12, 20, 72]))
def test_the_message_that_harnez_writes_passes_under_any_settings(types, tagged, tags, limit):
    tagged = [name for name in tagged if name in types or not types]
    table = Commit(types=types, arch_tag_types=tagged, arch_tags=tags, max_subject=limit)
    message = passing_message(table, ["update lessons", "lessons"])
    assert list(message_findings(message.split("\n"), table)) == []
