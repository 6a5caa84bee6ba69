import re

import pytest

from harnez.checks.globs import matches
from harnez.core.errors import HarnezError
from tests.checks.support import commit_all, locations, passed, violations

PAGE = "---\ntitle: T\n---\n"


def cover(harnez, glob, more=""):
    harnez.configure(f'[[checks.frontmatter]]\nglob = "{glob}"\n{more}')


def test_globs_keep_to_folders_and_cannot_stall():
    assert matches("docs/a.md", ["docs/**/*.md"])
    assert matches("docs/x/y/a.md", ["docs/**"])
    assert not matches("docs/x/a.md", ["docs/*.md", "*.md"])
    assert not matches("a/" * 100 + "a" * 200, ["**/a/" * 50 + "*a" * 50 + "b"])


@pytest.mark.parametrize(
    ("glob", "path", "other"),
    [
        ("*.{md,mdx}", "a.mdx", "a.txt"),
        ("*.{md, mdx}", "a.mdx", "a.txt"),
        ("*.md{,x}", "a.md", "a.mdy"),
        ("{docs/**,blog}/*.md", "docs/x/a.md", "blog/x/a.md"),
        ("{a,b{c,d}}.{md,txt}", "bd.txt", "b.txt"),
        ("{{name}}/*.md", "{{name}}/a.md", "name/a.md"),
    ],
)
def test_braces_offer_a_choice(glob, path, other):
    assert matches(path, [glob])
    assert not matches(other, [glob])


def test_braces_that_multiply_are_refused():
    with pytest.raises(HarnezError, match="over 256 patterns"):
        matches("a", ["{a,b}" * 90])


@pytest.mark.parametrize("flags", [[], ["--staged"], ["docs"]])
def test_a_glob_that_matches_nothing_is_reported_with_one_that_does(harnez, flags):
    harnez.git("init", "-q")
    harnez.write("docs/a.md", PAGE)
    cover(harnez, "doc/*.md")
    (violation,) = found = violations("frontmatter", *flags)
    assert locations(found) == [".harnez/config.toml:checks.frontmatter.glob"]
    cover(harnez, re.search('like "(.*?)"', violation["instruction"])[1])
    assert violations("frontmatter", *flags) == []


def test_a_table_that_excludes_all_of_its_files_is_reported(harnez):
    harnez.write("docs/a.md", PAGE)
    cover(harnez, "docs/*.md", 'exclude = ["docs/"]')
    assert "only files that are excluded" in violations("frontmatter")[0]["instruction"]


def test_a_pass_says_how_many_files_were_checked(harnez):
    harnez.git("init", "-q")
    cover(harnez, "docs/*.{md,mdx}", '[[checks.frontmatter]]\nglob = "docs/a.*"')
    for name in ("docs/a.md", "docs/b.mdx", "docs/c.txt"):
        harnez.write(name, PAGE)
    assert passed("frontmatter") == "Passed: frontmatter (2 files)."
    assert passed("frontmatter", "docs/b.mdx") == "Passed: frontmatter (1 file)."
    commit_all(harnez)
    assert passed("frontmatter", "--staged") == "Passed: frontmatter (0 files)."


def test_harnezs_own_files_are_checked_only_by_a_glob_that_names_their_folder(harnez):
    for name in ("docs/a.md", "docs/lessons/generated/b.md", ".harnez/feedback/c.md"):
        harnez.write(name, "Text\n")
    lessons = '[lessons]\ndir = "docs/lessons/"'
    for glob, expected in [
        ("**/*.md", "docs/a.md"),
        ("docs/lessons/**", "docs/lessons/generated/b.md"),
        (".harnez/**/*.md", ".harnez/feedback/c.md"),
    ]:
        cover(harnez, glob, lessons)
        assert [violation["path"] for violation in violations("frontmatter")] == [expected]
