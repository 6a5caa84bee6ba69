"""Put a bundle and the skill where a host loads them."""

import os

from harnez.core import paths
from harnez.core.errors import HarnezError, Instruction
from harnez.core.files import is_gits_own, is_inside, read_text, remove, write_atomically
from harnez.core.hashing import random_id
from harnez.hosts import adapters
from harnez.hosts.base import Host
from harnez.lessons.bundles import CLASSES, MARKERS, bundle_path, files_with_block
from harnez.lessons.corpus import Corpus
from harnez.textfiles.git import git, git_names, nearest_folder

# Both classes share one name, so that a session never loads both bundles.
_LINK = "harnez-lessons.md"
_SKILL = "harnez-lessons/SKILL.md"
_SKILL_MARK = "<!-- Written by `harnez lessons skill`."


def host_folder(corpus: Corpus, kind: str, scope: str | None, into: str | None) -> str:
    """Return `into`, else the host's folder of `rules` or of `skills`."""
    if into:
        return os.path.abspath(os.path.expanduser(into))
    root = None if _is_for_the_user(corpus, scope) else corpus.project.root
    folder = _loading_host(kind).install.lessons_folder(kind, root) or ""
    if root and (not is_inside(folder, root) or is_gits_own(folder, root)):
        problem = "a symlink leads it out of the project. If you mean that, name it with --into."
        raise HarnezError(Instruction(folder, "folder", problem))
    return folder


def _is_for_the_user(corpus: Corpus, scope: str | None) -> bool:
    return scope == "user" if scope else corpus.is_shared


def _loading_host(kind: str) -> Host:
    return next(host for host in adapters() if host.install.lessons_folder(kind, None))


def caveat(corpus: Corpus, scope: str | None) -> str | None:
    """Say when the host will not load a link in the project."""
    if _is_for_the_user(corpus, scope):
        return None
    return _loading_host("rules").install.link_caveat(leads_outside=corpus.is_shared)


def has_link(corpus: Corpus) -> bool:
    """Tell whether a host's folder of rules has a link to one of the bundles."""
    roots = (corpus.project.root, None)
    folders = (host.install.lessons_folder("rules", root) for host in adapters() for root in roots)
    links = (os.path.join(folder, _LINK) for folder in folders if folder)
    return any(os.path.islink(path) and is_inside(path, corpus.folder) for path in links)


def is_loaded_without_link(corpus: Corpus) -> bool:
    """Tell whether the host that would load a link has the master rules from a block."""
    texts = _loading_host("rules").install.loaded_instructions(corpus.root, corpus.root)
    return bool(files_with_block(corpus)) and any(MARKERS.begin in text for text in texts)


def link(corpus: Corpus, reader: str, folder: str) -> str:
    """Link a class's bundle into `folder`, and return the link's path."""
    bundle, path = bundle_path(corpus, reader), os.path.join(folder, _LINK)
    if not os.path.isfile(bundle):
        problem = "there is no bundle to link yet. Run `harnez lessons build` first."
        raise HarnezError(corpus.problem(bundle, "file", problem))
    if os.path.islink(path) and os.path.realpath(path) == os.path.realpath(bundle):
        return path
    _require_own_link(corpus, path)
    os.makedirs(folder, exist_ok=True)
    in_project = is_inside(folder, corpus.project.root)
    # A relative link survives a move of the project.
    relative = in_project and not corpus.is_shared
    draft = os.path.join(folder, f".{random_id()}.tmp")
    os.symlink(os.path.relpath(bundle, os.path.realpath(folder)) if relative else bundle, draft)
    try:
        os.replace(draft, path)
    finally:
        remove(draft)
    if in_project:
        _keep_out_of_git(folder)
    return path


def unlink(corpus: Corpus, folder: str) -> str | None:
    """Remove the link from `folder`, and return its path if there was one."""
    path = os.path.join(folder, _LINK)
    _require_own_link(corpus, path)
    if not os.path.islink(path):
        return None
    os.unlink(path)
    return path


def _require_own_link(corpus: Corpus, path: str) -> None:
    ours = tuple(f"generated/bundle-{reader}.md" for reader in CLASSES)
    folder = nearest_folder(os.path.dirname(path))
    if git_names(folder, "ls-files", "--", f":(literal){os.path.relpath(path, folder)}"):
        problem = "git tracks this file, so it is left alone. Run `git rm` on it, or use --into."
    elif os.path.lexists(path) and not (os.path.islink(path) and os.readlink(path).endswith(ours)):
        problem = "harnez did not make this file, so it is left alone. Move it, or use --into."
    else:
        return
    raise HarnezError(corpus.problem(path, "file", problem))


def _keep_out_of_git(folder: str) -> None:
    """Have git ignore the link, since the class is this checkout's choice and not everyone's."""
    if git(folder, "check-ignore", "--quiet", _LINK).returncode == 1:
        found = git(folder, "rev-parse", "--git-path", "info/exclude").stdout.rstrip("\n")
        exclude = os.path.join(folder, found)
        os.makedirs(os.path.dirname(exclude), exist_ok=True)
        with open(exclude, "a") as file:
            file.write(f"\n{_LINK}\n")


def skill_text() -> str:
    return read_text(paths.shipped("hooks", "skills", _SKILL))


def install_skill(folder: str) -> str:
    """Copy the skill into `folder`: a link into the package would not survive an upgrade."""
    path = os.path.join(folder, _SKILL)
    is_ours = os.path.isfile(path) and _SKILL_MARK in read_text(path)
    if not is_inside(path, folder) or (os.path.lexists(path) and not is_ours):
        problem = "this is not harnez's copy, so it is left alone. Move it, or use --into."
        raise HarnezError(Instruction(path, "file", problem))
    write_atomically(path, skill_text())
    return path
