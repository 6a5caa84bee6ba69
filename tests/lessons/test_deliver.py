import re

import pytest


@pytest.fixture
def remote(harnez, lessons):
    path = harnez.root / "remote.git"
    harnez.git("init", "-q", "--bare", "-b", "main", path)
    harnez.write("app.py", "one")
    lessons.commit()
    harnez.git("remote", "add", "origin", path)
    harnez.git("push", "-q", "-u", "origin", "main")
    return path


def pushed(harnez, remote):
    return harnez.git("-C", remote, "ls-tree", "-r", "--name-only", "main").split()


def test_only_the_corpus_is_committed_and_other_work_stays_as_it_was(harnez, lessons, remote):
    case = lessons.rule()
    lessons.write("scratch.txt", "mine")
    harnez.write("staged.py")
    harnez.git("add", "staged.py")
    harnez.write("app.py", "two")
    harnez.ok("lessons", "deliver")
    names = [
        f"cases/{case}",
        "generated/bundle-architect",
        "generated/bundle-master",
        "rules/use-uv",
    ]
    assert pushed(harnez, remote) == [*(f".harnez/lessons/{name}.md" for name in names), "app.py"]
    left = " M app.py\nA  staged.py\n?? .harnez/lessons/scratch.txt\n"
    assert harnez.git("status", "--porcelain") == left
    assert "Nothing to commit." in harnez.ok("lessons", "deliver")


@pytest.mark.parametrize(
    ("path", "text", "message"),
    [
        (".harnez/lessons/rules/bad.md", "---\ncases: [2030-01/no]\n---\nDo.", "there is no case"),
        (".harnez/config.toml", "[lessons]\nbudget = 10", "over the ceiling"),
        (".gitignore", ".harnez/", "git ignores"),
        (".git/hooks/pre-commit", "#!/bin/sh\necho not today; exit 1", "not today"),
    ],
    ids=["check", "build", "ignored", "commit"],
)
def test_it_stops_at_the_first_failure(harnez, lessons, remote, path, text, message):
    lessons.rule()
    harnez.write(path, text).chmod(0o755)
    done = harnez.run("lessons", "deliver")
    assert (done.returncode, message in done.stderr) == (1, True)
    assert harnez.git("rev-list", "--count", "HEAD") == "1\n"
    assert (lessons.folder / "generated").exists() == (message in ("git ignores", "not today"))


def test_a_rejected_push_loses_nothing_and_the_suggested_fix_works(harnez, lessons, remote):
    other = harnez.home / "other"
    harnez.git("clone", "-q", remote, other)
    harnez.write(other / ".harnez/lessons/rules/theirs.md", "---\naudience: all\n---\nTheirs.")
    harnez.ok("lessons", "deliver", cwd=other)
    lessons.rule("ours", "Ours.")
    done = harnez.run("lessons", "deliver")
    assert (done.returncode, "the commit is kept" in done.stderr) == (1, True)
    assert "rules/ours.md" in harnez.git("show", "--name-only")

    pull = harnez.call("sh", "-c", re.search("`(git -C .*?)`", done.stderr)[1])
    assert "CONFLICT" in pull.stdout
    assert "Finish the rebase" in harnez.run("lessons", "deliver").stderr
    harnez.ok("lessons", "build")
    harnez.git("add", ".harnez/lessons/generated")
    harnez.git("rebase", "--continue", env={"GIT_EDITOR": "true"})
    harnez.ok("lessons", "deliver")
    master = harnez.git("-C", remote, "show", "main:.harnez/lessons/generated/bundle-master.md")
    assert master.endswith("- Ours.\n- Theirs.\n")


def test_no_push_commits_and_a_later_delivery_pushes(harnez, lessons, remote):
    lessons.rule()
    harnez.git("switch", "-q", "-c", "topic")
    harnez.ok("lessons", "deliver", "--no-push", "-m", "docs: teach uv")
    assert harnez.git("-C", remote, "branch") == "* main\n"
    harnez.ok("lessons", "deliver")
    assert harnez.git("-C", remote, "log", "-1", "--format=%s", "topic") == "docs: teach uv\n"


@pytest.mark.parametrize("branch", ["main", "topic"])
@pytest.mark.parametrize("name", ["app.py", "AGENTS.md", ".harnez/lessons/notes.txt"])
def test_other_unpushed_commits_are_never_pushed(harnez, lessons, remote, branch, name):
    harnez.git("switch", "-q", "-C", branch)
    harnez.write(name, "private")
    harnez.git("add", name)
    harnez.git("commit", "-q", "-m", "wip")
    before = harnez.git("-C", remote, "show-ref")
    lessons.rule()
    done = harnez.run("lessons", "deliver")
    assert (done.returncode, "1 other commit of yours" in done.stderr) == (1, True)
    assert harnez.git("-C", remote, "show-ref") == before
    assert "rules/use-uv.md" in harnez.git("show", "--name-only")


def test_a_commit_that_was_taken_off_the_remote_is_not_pushed_again(harnez, lessons, remote):
    harnez.git("switch", "-q", "-c", "topic")
    harnez.git("commit", "-q", "--allow-empty", "-m", "wip")
    harnez.git("push", "-q", "-u", "origin", "topic")
    harnez.git("-C", remote, "branch", "-D", "topic")
    lessons.rule()
    assert "other commit" in harnez.run("lessons", "deliver").stderr
    assert "topic" not in harnez.git("-C", remote, "branch")


def test_no_setting_adds_other_branches_or_tags_to_the_push(harnez, lessons, remote):
    harnez.git("switch", "-q", "-c", "topic")
    harnez.git("commit", "-q", "--allow-empty", "-m", "wip")
    harnez.git("switch", "-q", "main")
    harnez.git("tag", "-m", "private", "v1")
    harnez.git("config", "remote.origin.push", "refs/heads/*:refs/heads/*")
    harnez.git("config", "push.followTags", "true")
    harnez.ok("lessons", "learn", "abcdefgh2345", "Use uv.")
    harnez.ok("lessons", "deliver")
    assert harnez.git("-C", remote, "show-ref").split()[1::2] == ["refs/heads/main"]
    assert "AGENTS.md" in pushed(harnez, remote)


def test_a_shared_corpus_is_delivered_in_its_own_repository(harnez, lessons):
    harnez.configure_user('[lessons]\ndir = "~/shared"')
    assert "no such folder" in harnez.run("lessons", "deliver").stderr
    lessons.rule()
    assert "git init" in harnez.run("lessons", "deliver").stderr
    shared = harnez.home / "shared"
    harnez.git("init", "-q", shared)
    harnez.write(shared / "notes.md")
    assert "has no remote" in harnez.run("lessons", "deliver").stderr
    assert harnez.git("-C", shared, "status", "--porcelain") == "?? notes.md\n"


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ("", "chore: update lessons"),
        ('types = ["feat", "docs"]', "docs: update lessons"),
        (
            'types = ["Task"]\narch_tag_types = ["Task"]\narch_tags = ["DEBT"]',
            "Task: update lessons\n\nArchTag:DEBT",
        ),
    ],
)
def test_the_commit_passes_harnezs_own_git_hooks(harnez, lessons, table, message):
    harnez.configure(f'[checks.commit]\n{table}\n[[checks.frontmatter]]\nglob = "**/*.md"')
    harnez.write("page.md", "---\n---\n")
    lessons.commit()
    harnez.ok("install", "git")
    lessons.rule()
    harnez.ok("lessons", "deliver", "--no-push")
    assert harnez.git("log", "-1", "--format=%B").strip() == message
