import os
import shutil
import sys

import pytest
import yaml

from harnez.checks.git_hooks import plan_install, plan_uninstall
from harnez.core.errors import HarnezError
from harnez.core.project import find_project
from tests.checks.support import commit_all
from tests.scratch import BIN, CHECKOUT

CONFIG = '[checks.commit]\ntypes = ["fix"]\n[checks.tracking_files]\n'
SHELL_HOOK = '#!/usr/bin/env bash\nset -eu\necho "${0##*/}" >> .git/ran\nexit 0'
PYTHON_HOOK = f"""#!{sys.executable}
import pathlib, sys
here = pathlib.Path(sys.argv[0])
assert here.with_name("helper").exists()
open(".git/ran", "a").write(here.name + "\\n")
sys.exit(pathlib.Path("refuse").exists())
"""


@pytest.fixture(autouse=True)
def hooks(harnez):
    harnez.git("init", "-q", "--template=")
    harnez.configure(CONFIG)
    commit_all(harnez)
    return harnez.project / ".git/hooks"


def install(program=BIN / "harnez"):
    return [change.apply() for change in plan_install(find_project(), str(program))]


def uninstall():
    return [change.apply() for change in plan_uninstall(find_project())]


def commit(harnez, message="fix: add it", **options):
    return harnez.call("git", "commit", "--allow-empty", "-m", message, **options)


def snapshot(harnez):
    return {
        path: (path.lstat().st_mode, os.readlink(path) if path.is_symlink() else path.read_bytes())
        for path in (harnez.project / ".git").glob("hooks*/*")
    }


def test_real_git_refuses_a_commit_until_it_is_fixed(harnez):
    assert "pre-commit runs harnez check" in harnez.ok("install", "git", "--dry-run")
    assert harnez.run("install", "git", "--route", "shell").returncode == 2
    assert snapshot(harnez) == {}
    harnez.ok("install", "git")
    harnez.write("bugs.md")
    harnez.git("add", "bugs.md")
    assert commit(harnez).stderr.startswith("bugs.md:file — ")
    harnez.git("rm", "-qf", "bugs.md")
    refused = commit(harnez, "fix: added it")
    assert refused.returncode == 1
    assert refused.stderr.startswith("COMMIT_MSG:mood — ")
    passed = commit(harnez)
    assert (passed.returncode, passed.stderr) == (0, "")
    harnez.ok("uninstall", "git")
    assert snapshot(harnez) == {}


@pytest.mark.parametrize("choice", ["--all", "a.md"])
def test_files_that_the_commit_command_itself_stages_are_checked(harnez, choice):
    harnez.configure('[[checks.frontmatter]]\nglob = "docs/*.md"\n')
    page = harnez.write("docs/a.md", "---\n---\n")
    commit_all(harnez)
    install()
    page.write_text("Text\n")
    done = harnez.call("git", "commit", "-m", "Edit it", choice, cwd=page.parent)
    assert done.stderr.startswith("docs/a.md:front matter — ")


def test_gits_own_verbose_merge_and_fixup_messages_pass(harnez, hooks):
    install()
    (hooks / "pre-commit").unlink()
    editor = harnez.write(
        ".git/editor", '#!/bin/sh\necho "fix: add it" | cat - "$1" > .git/m; mv .git/m "$1"\n'
    )
    editor.chmod(0o755)
    harnez.git("switch", "-qc", "topic")
    harnez.write("a.txt", "text\n")
    harnez.git("add", "a.txt")
    harnez.git("commit", "--verbose", env={"GIT_EDITOR": str(editor)})
    harnez.git("commit", "--allow-empty", "--fixup", "HEAD")
    harnez.git("switch", "-q", "-")
    harnez.git("merge", "--no-ff", "-m", "Joined the topic", "topic")
    assert len(harnez.git("log", "--oneline").splitlines()) == 4


@pytest.mark.parametrize("kind", ["shell", "python", "symlink", "switched off"])
def test_an_existing_hook_runs_as_before_and_comes_back_unchanged(harnez, hooks, kind):
    harnez.write(hooks / "helper")
    script = harnez.write("script", PYTHON_HOOK if kind == "python" else SHELL_HOOK)
    script.chmod(0o644 if kind == "switched off" else 0o755)
    for name in ("pre-commit", "commit-msg"):
        if kind == "symlink":
            (hooks / name).symlink_to("../../script")
        else:
            shutil.copy(script, hooks / name)
    before, content = snapshot(harnez), script.read_text()
    ran = harnez.write(".git/ran")
    assert len(install()) == 2
    assert install() == []
    assert commit(harnez).returncode == 0
    assert ran.read_text() == ("" if kind == "switched off" else "pre-commit\ncommit-msg\n")
    assert "COMMIT_MSG:type" in commit(harnez, "add it").stderr
    if kind == "python":
        harnez.write("refuse")
        assert commit(harnez).returncode == 1
    uninstall()
    assert (snapshot(harnez), script.read_text()) == (before, content)
    assert not (harnez.project / ".git/hooks.before-harnez").exists()


def test_lines_added_to_our_hook_survive_an_update_and_uninstalling(harnez, hooks):
    install("/gone/harnez")
    hook = hooks / "pre-commit"
    hook.write_text(hook.read_text() + "echo mine\n")
    install()
    assert "/gone/" not in hook.read_text()
    uninstall()
    assert list(snapshot(harnez)) == [hook]
    assert commit(harnez, "anything").stderr == "mine\n"


def test_with_harnez_gone_the_commit_goes_through_with_a_warning(harnez):
    install("/gone/it's here/harnez")
    (folder := harnez.root / "bin").mkdir()
    (folder / "git").symlink_to(shutil.which("git"))
    done = commit(harnez, "anything", env={"PATH": str(folder)})
    assert done.returncode == 0
    assert "nothing was checked" in done.stderr


def test_a_worktree_gets_the_hooks_of_its_repository(harnez, monkeypatch):
    harnez.git("worktree", "add", "-q", "--detach", other := harnez.home / "other tree")
    monkeypatch.chdir(other)
    install()
    assert "COMMIT_MSG:type" in commit(harnez, "add it", cwd=other).stderr


def test_hooks_that_others_share_get_lines_to_add_by_hand(harnez):
    harnez.git("config", "core.hooksPath", ".githooks")
    with pytest.raises(HarnezError) as error:
        install()
    assert not (harnez.project / ".githooks").exists()
    line = str(error.value).split("`")[3]
    harnez.write(".githooks/commit-msg", f"#!/bin/sh\n{line}\n").chmod(0o755)
    assert "COMMIT_MSG:type" in commit(harnez, "add it").stderr


def test_broken_markers_change_nothing(harnez, hooks):
    harnez.write(hooks / "commit-msg", "#!/bin/sh\n# >>> harnez >>>\necho mine\n")
    before = snapshot(harnez)
    for action in (install, uninstall):
        with pytest.raises(HarnezError, match="markers are broken"):
            action()
    assert snapshot(harnez) == before


def test_a_hook_that_pre_commit_renamed_is_still_ours(harnez, hooks):
    install()
    harnez.call(BIN / "pre-commit", "install", check=True)
    assert install() == []
    uninstall()
    assert list(snapshot(harnez)) == [hooks / "pre-commit"]


def test_real_pre_commit_runs_each_hook_of_the_manifest(harnez):
    source = harnez.home / "source"
    manifest = (CHECKOUT / ".pre-commit-hooks.yaml").read_text()
    harnez.write(source / ".pre-commit-hooks.yaml", manifest)
    for arguments in (["init", "-q"], ["add", "-A"], ["commit", "-qm", "Add hooks"]):
        harnez.git(*arguments, cwd=source)
    # Building each hook's environment needs a package index, so they use this one.
    chosen = [
        {"id": hook["id"], "language": "system", "additional_dependencies": []}
        for hook in yaml.safe_load(manifest)
    ]
    revision = harnez.git("rev-parse", "HEAD", cwd=source).strip()
    config = {"repos": [{"repo": str(source), "rev": revision, "hooks": chosen}]}
    harnez.write(".pre-commit-config.yaml", yaml.dump(config))
    harnez.configure(CONFIG + '[[checks.frontmatter]]\nglob = "-*.md"\n')
    harnez.call(BIN / "pre-commit", "install", "-t", "pre-commit", "-t", "commit-msg", check=True)
    for name in ("bugs.md", "-a.md", "a.ipynb"):
        harnez.write(name, "Text\n")
    harnez.git("add", "-A")
    said = commit(harnez).stderr
    assert said.count("Failed") == 4
    assert all(f"{p} — " in said for p in ("bugs.md:file", "-a.md:front matter", "a.ipynb:file"))
    harnez.git("rm", "-qf", "bugs.md", "a.ipynb")
    harnez.write("-a.md", "---\n---\n")
    harnez.git("add", "-A")
    said = commit(harnez, "add it").stderr
    assert (said.count("Passed"), said.count("Failed")) == (4, 1)
    assert "COMMIT_MSG:type — " in said
    assert commit(harnez, env={"SKIP": "harnez-check,harnez-pairs"}).returncode == 0


def test_a_subject_that_starts_with_an_issue_number_is_no_comment_without_an_editor(harnez):
    harnez.configure("")
    harnez.ok("install", "git")
    harnez.git("commit", "--allow-empty", "-m", "#123 keep the exit status")
    assert harnez.git("log", "-1", "--format=%s") == "#123 keep the exit status\n"
