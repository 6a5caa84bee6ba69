import pytest

from tests.checks.support import commands, commit_all, locations, violations


@pytest.mark.parametrize("state", ["no git", "untracked", "committed"])
@pytest.mark.parametrize("name", ["bugs.md", "ISSUES.md", "TODO-agent.md", "Bugs found's.TXT"])
def test_a_stray_list_is_gone_after_the_suggested_command(harnez, monkeypatch, name, state):
    harnez.configure("")
    harnez.write(name, "- it crashes\n")
    if state != "no git":
        harnez.git("init", "-q")
    if state == "committed":
        commit_all(harnez)
    monkeypatch.chdir(below := harnez.write("src/a.py").parent)
    (violation,) = found = violations("tracking-files")
    assert locations(found) == [f"{name}:file"]
    harnez.call("sh", "-c", commands(violation)[1], cwd=below, check=True)
    assert violations("tracking-files") == []


def test_other_files_pass(harnez):
    harnez.git("init", "-q")
    harnez.configure('[checks.tracking-files]\nallow = ["issues.md"]\n')
    harnez.write(".gitignore", "bugs.txt\n")
    for name in ("ISSUES.md", "TODO.md", "docs/bugs.md", "issues/1.md", "bugs.py", "bugs.txt"):
        harnez.write(name)
    assert violations("tracking-files") == []


def test_only_a_staged_list_stops_a_commit(harnez):
    harnez.git("init", "-q")
    harnez.configure('[checks.tracking_files]\nnames = ["notes-*.md"]\n')
    harnez.write("notes_1.md")
    assert violations("--staged", "tracking-files") == []
    harnez.git("add", "-A")
    assert locations(violations("--staged", "tracking-files")) == ["notes_1.md:file"]
