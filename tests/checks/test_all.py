import shutil

from tests.checks.support import commands, commit_all, violations


def failing(found):
    return list(dict.fromkeys(violation["check"] for violation in found))


def test_bare_check_runs_all_that_is_set_up_and_reports_it_at_once(harnez):
    harnez.git("init", "-q")
    config = harnez.configure('[checks.pairs]\n[[checks.frontmatter]]\nglob = "docs/*.md"\n')
    harnez.ok("init", "--yes")
    harnez.ok("lessons", "add", "Run the tests before pushing")
    everything = ["config", "frontmatter", "pairs", "tracking-files", "feedback", "lessons"]
    harnez.write("docs/a.md", "---\n---\n")
    assert harnez.ok("check") == (
        "Passed: config, frontmatter (1 file), pairs (0 files), tracking-files, feedback, "
        "lessons.\n"
    )
    commit_all(harnez)
    config.write_text(config.read_text() + '\n[exec]\ntimeout = "2 weeks"\n')
    for name in ("docs/a.md", "a.ipynb", "bugs.md", "AGENTS.md"):
        harnez.write(name, "Text\n")
    shutil.rmtree(harnez.project / ".harnez/lessons")
    assert failing(violations()) == everything


def test_the_command_that_replaces_a_bug_list_files_the_bug(harnez):
    harnez.ok("init", "--yes", "--policy", "direct-to-feedback")
    harnez.write("bugs.md", "- it crashes\n")
    (violation,) = violations()
    for command in commands(violation):
        harnez.call("sh", "-c", command.replace("…", "The parser crashes"), check=True)
    assert violations() == []
    assert [entry["summary"] for entry in harnez.json("feedback", "list")] == ["The parser crashes"]
