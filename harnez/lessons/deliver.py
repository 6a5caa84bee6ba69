"""Commit the corpus's files and blocks, and nothing else, and push them."""

import os
import shlex

from harnez.core.errors import HarnezError, Instruction, warn
from harnez.core.files import decode_text
from harnez.core.text import counted, quoted
from harnez.lessons.bundles import MARKERS, files_with_block, is_ignored
from harnez.lessons.corpus import Corpus
from harnez.textfiles.blocks import read_block, without_block
from harnez.textfiles.git import git, git_names
from harnez.textfiles.lessons_folder import is_page

# The corpus may be a whole repository, with a README and more beside these.
_FOLDERS = ("cases", "rules", "generated")
_AGAIN = "then run `harnez lessons deliver` again"


def _error(corpus: Corpus, step: str, problem: str) -> HarnezError:
    return HarnezError(corpus.problem(corpus.folder, step, problem))


def _git_message(output: str) -> str:
    lines = [line for line in output.splitlines() if not line.startswith("hint:")]
    return " ".join(" ".join(lines).split())[:1500] or "nothing"


def _pages(corpus: Corpus, *command: str) -> list[str]:
    names = git_names(corpus.folder, *command, "--", *_FOLDERS)
    return [name for name in names if is_page(os.path.basename(name))]


def commit(corpus: Corpus, message: str) -> int:
    """Commit the lessons, and return the number of files. What else is staged stays so."""
    folder = corpus.folder
    if (found := git(folder, "rev-parse", "--git-dir")).returncode:
        problem = (
            f"git finds no repository here: {_git_message(found.stderr)}. Run `git init`, {_AGAIN}."
        )
        raise _error(corpus, "commit", problem)
    if git(folder, "symbolic-ref", "--quiet", "HEAD").returncode:
        problem = f"HEAD is on no branch. Finish the rebase or check out a branch, {_AGAIN}."
        raise _error(corpus, "commit", problem)
    if ignored := _pages(corpus, "ls-files", "--others", "--ignored", "--exclude-standard"):
        problem = (
            f"git ignores {ignored[0]}, so it would never be shared. Remove the pattern that "
            f"`git check-ignore -v` shows for it, {_AGAIN}."
        )
        raise _error(corpus, "commit", problem)
    blocks = _changed_blocks(corpus)
    changed = _pages(corpus, "ls-files", "--modified", "--others", "--exclude-standard")
    if changed or blocks:
        _with_paths(corpus, [*changed, *blocks], "add", "--all")
    staged = _pages(corpus, "diff", "--cached", "--name-only", "--relative", "--no-renames")
    if paths := [*staged, *blocks]:
        _with_paths(corpus, paths, "commit", "--quiet", "--only", f"--message={message}")
    return len(paths)


def _changed_blocks(corpus: Corpus) -> list[str]:
    """Return the instructions files in which the block has changed, and nothing else has."""
    paths = []
    for path, data in files_with_block(corpus).items():
        name = corpus.display_path(path)
        committed = git(corpus.root, "cat-file", "--filters", f"HEAD:{name}").stdout
        old_block, old_text = _block_and_text(os.fsencode(committed), name)
        block, text = _block_and_text(data, name)
        if block == old_block or is_ignored(corpus, path):
            continue
        if text == old_text:
            paths.append(path)
        elif old_block is None:
            problem = (
                "it has other changes than its new block, so it is left out. Commit it yourself, "
                "so that the rules reach clones without harnez."
            )
            warn(Instruction(name, "commit", problem))
        else:
            problem = (
                "it has other changes than its block, and without it the commit would have a "
                f"stale block. Commit it yourself together with the lessons, {_AGAIN}."
            )
            raise HarnezError(Instruction(name, "commit", problem))
    return paths


def _block_and_text(data: bytes, name: str) -> tuple[str | None, str]:
    rest = decode_text(without_block(data, MARKERS, name), name)
    return read_block(data, MARKERS, name), rest.strip()


def _with_paths(corpus: Corpus, paths: list[str], *command: str) -> None:
    # Not --literal-pathspecs, which the repository's hooks would inherit.
    names = "\0".join(f":(literal){path}" for path in paths)
    done = git(
        corpus.folder, *command, "--pathspec-from-file=-", "--pathspec-file-nul", stdin=names
    )
    if done.returncode:
        problem = (
            f"git refused, and said: {_git_message(done.stdout + done.stderr)} Your files are "
            f"unchanged. Fix that (--message sets the commit message), {_AGAIN}."
        )
        raise _error(corpus, "commit", problem)


def push(corpus: Corpus) -> None:
    """Push the present branch, unless that would publish anything but lessons."""
    folder = corpus.folder
    if not (remotes := git(folder, "remote").stdout.split()):
        problem = "the repository has no remote. The commit is kept; add one, or use --no-push."
        raise _error(corpus, "push", problem)
    branch = git(folder, "symbolic-ref", "HEAD").stdout.strip()
    remote, pushed, upstream = (
        git(folder, "for-each-ref", f"--format=%({field})", branch).stdout.strip()
        for field in ("push:remotename", "push", "upstream")
    )
    if remote not in remotes:
        remote = "origin" if "origin" in remotes else remotes[0]
    target = pushed.partition(f"refs/remotes/{remote}/")[2] or branch.removeprefix("refs/heads/")
    if others := [c for c in _unpushed(corpus, remote, target) if not _is_of_lessons(corpus, c)]:
        newest = git(folder, "log", "-1", "--format=%h %s", others[0]).stdout.strip()
        problem = (
            f"nothing was pushed, since {counted(len(others), 'other commit')} of yours would go "
            f"too; the newest is {quoted(newest)}. The lessons are committed, and go with your "
            "next `git push`."
        )
        raise _error(corpus, "push", problem)
    # With the branch named, no setting adds other branches to the push.
    only_this = ("--no-follow-tags", "--recurse-submodules=no", *([] if upstream else ["-u"]))
    done = git(folder, "push", *only_this, "--", remote, f"{branch}:refs/heads/{target}")
    if done.returncode:
        pull = f"git -C {shlex.quote(corpus.folder)} pull --rebase"
        problem = (
            f"the push failed, and the commit is kept. Git said: {_git_message(done.stderr)}. "
            f"If others pushed first, run `{pull}` (`harnez lessons build` settles a conflict in "
            f"generated/), {_AGAIN}."
        )
        raise _error(corpus, "push", problem)


def _unpushed(corpus: Corpus, remote: str, target: str) -> list[str]:
    """Return the commits that the remote's branch lacks or, for a new branch, all of the remote."""
    tips = _remote_tips(corpus, remote)
    theirs = "".join(f"^{tip}\n" for tip in ([tips[target]] if target in tips else tips.values()))
    return _listed(corpus, "rev-list", "--ignore-missing", "--stdin", "HEAD", stdin=theirs)


def _remote_tips(corpus: Corpus, remote: str) -> dict[str, str]:
    """Ask the remote for its branches, since one may have been deleted or reset there."""
    url = git(corpus.folder, "remote", "get-url", "--push", "--", remote).stdout.strip()
    heads = [
        line.split("\trefs/heads/") for line in _listed(corpus, "ls-remote", "--heads", "--", url)
    ]
    asked = "".join(f"{tip}\n" for tip, _ in heads)
    answers = _listed(corpus, "cat-file", "--batch-check", stdin=asked)
    # Where others have pushed since, the last tip that was fetched stands in.
    return {
        name: f"refs/remotes/{remote}/{name}" if answer.endswith(" missing") else tip
        for (tip, name), answer in zip(heads, answers, strict=True)
    }


def _listed(corpus: Corpus, *command: str, stdin: str = "") -> list[str]:
    done = git(corpus.folder, *command, stdin=stdin)
    if done.returncode:
        problem = (
            f"git cannot tell which commits would go, and said: {_git_message(done.stderr)}. The "
            f"commit is kept. Fix that, {_AGAIN}."
        )
        raise _error(corpus, "push", problem)
    return done.stdout.splitlines()


def _is_of_lessons(corpus: Corpus, commit: str) -> bool:
    """Tell whether a commit changes only the corpus's pages and blocks. A merge lists no file."""
    show = ("diff-tree", "-r", "--root", "--name-only", "--no-commit-id", "--no-renames", commit)
    names = git_names(corpus.folder, *show)
    others = set(names).difference(_pages(corpus, *show))
    return bool(names) and all(_changes_only_the_block(corpus, commit, name) for name in others)


def _changes_only_the_block(corpus: Corpus, commit: str, name: str) -> bool:
    (old_block, old_text), (block, text) = (
        _block_and_text(os.fsencode(git(corpus.folder, "cat-file", "blob", blob).stdout), name)
        for blob in (f"{commit}^:{name}", f"{commit}:{name}")
    )
    return block != old_block and text == old_text
