import pytest

from harnez.core.project import find_project


def test_a_worktree_belongs_to_its_main_checkout(harnez):
    harnez.git("init", "-q")
    harnez.git("commit", "-q", "--allow-empty", "-m", "first")
    harnez.git("worktree", "add", "-q", "-b", "topic", "../tree")
    main, tree = find_project(), find_project(str(harnez.write("../tree/sub/file").parent))
    assert (tree.name, tree.id, tree.branch) == ("myproject", main.id, "topic")
    assert tree.root == str(harnez.home / "tree")


@pytest.mark.parametrize(
    "url",
    [
        "git@example.com:team/api.git",
        "ssh://git@example.com:2222/team/api",
        "https://user:word@example.com/team/api.git/",
    ],
)
def test_a_remote_names_the_project_however_it_is_written(harnez, url):
    harnez.git("init", "-q")
    by_path = find_project().id
    harnez.git("remote", "add", "origin", url)
    assert find_project().remote == "example.com/team/api"
    assert find_project().id != by_path


def test_without_git_the_folder_with_issues_is_the_project_but_home_is_not(harnez):
    below = str(harnez.write("a/b/file").parent)
    (harnez.home / "issues").mkdir()
    assert find_project(below).name == "b"
    harnez.track()
    assert find_project(below).name == "myproject"
