import errno
import os
from unittest.mock import Mock

import pytest

from harnez.core.errors import HarnezError
from harnez.lessons.bundles import build
from harnez.lessons.link import install_skill, link, unlink


@pytest.fixture
def path(harnez, lessons):
    lessons.rule(trigger="Only the architect reads this.")
    build(lessons.corpus)
    lessons.commit()
    return harnez.project / ".claude/rules/harnez-lessons.md"


def test_the_link_follows_the_class_and_stays_out_of_git(harnez, path):
    harnez.ok("lessons", "link", "--class", "architect")
    assert "Only the architect" in path.read_text()
    harnez.ok("lessons", "link", "--class", "master")
    assert str(path.readlink()) == "../../.harnez/lessons/generated/bundle-master.md"
    assert list(path.parent.iterdir()) == [path]
    assert harnez.git("status", "--porcelain") == ""
    harnez.ok("lessons", "link", "--remove")
    assert list(path.parent.iterdir()) == []


@pytest.mark.parametrize("kind", ["file", "symlink", "broken symlink", "folder"])
def test_what_is_not_ours_is_never_replaced(harnez, lessons, path, kind):
    path.parent.mkdir(parents=True)
    if kind == "file":
        path.write_text("mine")
    elif kind == "folder":
        path.mkdir()
    else:
        path.symlink_to(harnez.write("mine.md") if kind == "symlink" else "nowhere")
    inode = path.lstat().st_ino
    with pytest.raises(HarnezError, match="did not make this file"):
        link(lessons.corpus, "master", str(path.parent))
    with pytest.raises(HarnezError, match="did not make this file"):
        unlink(lessons.corpus, str(path.parent))
    assert path.lstat().st_ino == inode


def test_a_link_that_git_tracks_is_never_replaced(harnez, lessons, path):
    link(lessons.corpus, "master", str(path.parent))
    harnez.git("add", "--force", path)
    link(lessons.corpus, "master", str(path.parent))
    with pytest.raises(HarnezError, match="git tracks this file"):
        link(lessons.corpus, "architect", str(path.parent))
    assert path.readlink().name == "bundle-master.md"
    harnez.call("rm", "-r", ".claude")
    with pytest.raises(HarnezError, match="git tracks this file"):
        link(lessons.corpus, "architect", str(path.parent))


def test_a_link_that_cannot_be_changed_stays_as_it_was(lessons, path, monkeypatch):
    link(lessons.corpus, "master", str(path.parent))
    monkeypatch.setattr(os, "symlink", Mock(side_effect=OSError(errno.ENOSPC, "No space")))
    with pytest.raises(OSError, match="No space"):
        link(lessons.corpus, "architect", str(path.parent))
    assert path.readlink().name == "bundle-master.md"


def test_there_is_no_link_to_a_bundle_that_was_never_built(harnez):
    done = harnez.run("lessons", "link", "--class", "master")
    assert (done.returncode, "harnez lessons build" in done.stderr) == (1, True)


def test_the_skill_is_installed_and_an_edited_copy_is_kept(harnez):
    harnez.ok("lessons", "skill", "--scope", "user")
    folder = harnez.home / ".claude/skills"
    path = folder / "harnez-lessons/SKILL.md"
    assert path.read_text() == harnez.ok("lessons", "skill", "--print")
    install_skill(str(folder))
    path.write_text("Mine now.")
    with pytest.raises(HarnezError, match="left alone"):
        install_skill(str(folder))
    assert path.read_text() == "Mine now."


def test_an_empty_bundle_is_not_said_to_be_loaded(cli, lessons):
    lessons.rule(audience="agent")
    cli("lessons", "build")
    said = cli("lessons", "link", "--class", "master")
    assert "the master bundle is empty" in said and "new sessions load" not in said
    cli("lessons", "compact", "use-uv", "--audience", "all")
    cli("lessons", "build")
    assert "new sessions load the master bundle" in cli("lessons", "link", "--class", "master")
