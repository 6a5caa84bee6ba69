import json
import re

import pytest

from harnez.core.project import find_project
from harnez.lessons.check import check_lessons, corpus_problems


def found():
    return check_lessons(find_project())


def apply_the_fix(harnez, problem):
    harnez.call("sh", "-c", re.search("`(.*?)`", problem.text)[1], check=True)


def test_no_corpus_and_cases_without_a_rule_both_pass(harnez, lessons):
    assert found() == []
    lessons.rule()
    lessons.case("no rule yet")
    lessons.write("cases/2030-01/bare.md", "No front matter.")
    lessons.commit()
    harnez.ok("lessons", "check")


def test_a_bad_setting_stops_this_check_and_is_not_said_twice_in_the_bare_one(harnez):
    harnez.configure('[lessons]\nbudget = "lots"')
    assert harnez.run("lessons", "check").returncode == 1
    assert found() == []


@pytest.mark.parametrize(
    ("case", "rule", "location"),
    [
        ("---\n---\n", "cases: [2030-01/a]", "cases/2030-01/a.md:rule"),
        ("Bare.", "cases: [2030-01/a]", "cases/2030-01/a.md:rule"),
        ("---\nrule: uv\n---\n", "cases: []", "rules/uv.md:cases"),
    ],
)
def test_half_a_link_fails_until_the_suggested_command_is_run(
    harnez, lessons, case, rule, location
):
    lessons.write("cases/2030-01/a.md", case)
    lessons.write("rules/uv.md", f"---\n{rule}\n---\nUse uv.")
    (problem,) = corpus_problems(lessons.corpus)
    assert str(problem).startswith(f".harnez/lessons/{location} — ")
    apply_the_fix(harnez, problem)
    assert corpus_problems(lessons.corpus) == []


def test_links_to_nothing_all_come_at_once_with_the_closest_names(harnez, lessons):
    lessons.write("cases/2030-01/slow.md", "---\nrule: use-vu\n---\n")
    lessons.write("rules/use-uv.md", "---\ncases: [2030-01/slo]\n---\nUse uv.")
    done = harnez.run("lessons", "check", "--format", "json")
    assert done.returncode == harnez.run("lessons", "check").returncode == 1
    first, second = (problem["instruction"] for problem in json.loads(done.stdout))
    assert first.endswith("exists: 2030-01/slow.")
    assert second.endswith("exists: use-uv.")


@pytest.mark.parametrize("how", ["rm", "git rm", "committed", "renamed", "whole corpus"])
def test_a_case_that_git_had_is_reported_until_it_is_restored(harnez, lessons, how):
    path = lessons.write("cases/2030-01/ça va.md", "---\n---\nFirst.")
    lessons.commit()
    path.write_text("---\n---\nEdited.")
    lessons.commit()
    if how == "renamed":
        path.rename(path.with_name("other.md"))
    elif how == "whole corpus":
        harnez.call("rm", "-r", ".harnez")
    else:
        harnez.call(*("git rm" if how == "git rm" else "rm").split(), path)
    if how in ("committed", "renamed", "whole corpus"):
        lessons.commit()
        lessons.commit()
    (problem,) = found()
    assert problem.where == ".harnez/lessons/cases/2030-01/ça va.md"
    apply_the_fix(harnez, problem)
    assert (found(), path.read_text()) == ([], "---\n---\nEdited.")


def test_inside_a_git_hook_a_shared_corpus_is_checked_against_its_own_history(
    harnez, lessons, monkeypatch
):
    lessons.commit()
    harnez.configure_user('[lessons]\ndir = "~/shared"')
    case, shared = lessons.case(), harnez.home / "shared"
    harnez.call("sh", "-c", "git init && git add . && git commit -m x", cwd=shared, check=True)
    (shared / f"cases/{case}.md").unlink()
    monkeypatch.setenv("GIT_DIR", str(harnez.project / ".git"))
    assert [problem.where for problem in found()] == [f"{shared}/cases/{case}.md"]


def retire_by_hand(lessons):
    lessons.write("rules/use-uv.md", lessons.read("rules/use-uv.md").replace("active", "retired"))


def test_a_stale_bundle_or_block_fails_until_it_is_built(harnez, cli, lessons):
    cli("lessons", "learn", "abcdefgh1234", "Use uv.")
    assert found() == []
    retire_by_hand(lessons)
    done = harnez.run("check")
    assert done.returncode == 1
    assert all(name in done.stderr for name in ("bundle-master.md", "AGENTS.md", "lessons build"))
    cli("lessons", "build")
    assert found() == []


def test_the_git_hook_refuses_a_rule_without_its_bundle(harnez, cli, lessons):
    cli("lessons", "learn", "abcdefgh1234", "Use uv.")
    lessons.commit()
    harnez.ok("install", "git", "--yes")
    retire_by_hand(lessons)
    harnez.git("add", "-A")
    cli("lessons", "build")
    done = harnez.call("git", "commit", "-qm", "Retire a rule")
    assert done.returncode == 1 and "`git add` this file" in done.stderr
    harnez.git("commit", "-qam", "Retire a rule")


def test_a_rule_or_case_that_holds_a_secret_is_named_without_it(harnez, lessons):
    secret, ids = "Zq039vK8mw2LpXe7Rt5", "signatures: [k3j4h5g6f7d8]"
    lessons.write("cases/2030-01/a.md", f"---\n{ids}\n---\nIt failed.\nACME-12345678")
    lessons.write("rules/uv.md", f"---\ncases: []\n---\nDeploy with\n`./deploy {secret}`.")
    harnez.configure("[privacy]\npatterns = ['ACME-\\d{8}']")
    done = harnez.run("check")
    assert done.returncode == 1 and secret not in done.stdout + done.stderr
    assert re.findall(r"lessons/(\S+:line \d+) — this looks like a secret", done.stderr) == [
        "rules/uv.md:line 5",
        "cases/2030-01/a.md:line 5",
    ]
    ids += "\nproposal: 0qysmb33m822\nproject: advent2024"
    lessons.write("cases/2030-01/a.md", f"---\n{ids}\n---\nIt failed.\n[REDACTED]")
    lessons.write("rules/uv.md", "---\ncases: []\n---\nDeploy with `./deploy $TOKEN`.")
    assert corpus_problems(lessons.corpus) == []
    for line in ("project: ACME-12345678", f"proposal: log in with --password {secret}"):
        lessons.write("cases/2030-01/a.md", f"---\n{ids}\n---\nIt failed.\n{line}")
        assert [problem.field for problem in corpus_problems(lessons.corpus)] == ["line 7"]
