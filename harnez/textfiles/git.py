"""Run git: `git` and `listed` where it may fail, `ask_git` and `git_paths` where it must not."""

import os
import subprocess
from collections.abc import Mapping

from harnez.core.errors import HarnezError, Instruction

_OF_A_HOOK = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_PREFIX", "GIT_COMMON_DIR")

Done = subprocess.CompletedProcess[str]


def git(folder: str, *arguments: str, stdin: str = "") -> Done:
    """Never raises: without git, or without the folder, the status is 127."""
    # A git hook sets these for its own repository, and `folder` may be in another.
    environment = {name: value for name, value in os.environ.items() if name not in _OF_A_HOOK}
    return _run(folder, arguments, stdin, environment)


def listed(folder: str, subcommand: str, *arguments: str) -> list[str]:
    """Return the names that a git command lists; none where there is no repository."""
    names = git(folder, subcommand, "-z", *arguments).stdout.split("\0")
    return [name.strip("\n") for name in names if name.strip("\n")]


def ask_git(root: str, *arguments: str, answers: tuple[int, ...] = (0,)) -> str:
    """Return git's output, or refuse. `answers` are the exit codes that are no error.

    In a hook this sees the index of the commit being made, which `git commit -a` keeps apart.
    """
    done = _run(root, ("--no-optional-locks", *arguments), "", os.environ)
    if done.returncode not in answers:
        problem = f"git failed: {' '.join(done.stderr.split())} Fix that, then run this again."
        raise HarnezError(Instruction("git", arguments[0], problem))
    return done.stdout


def git_paths(root: str, *arguments: str) -> list[str]:
    """Return the paths that a git command lists, or refuse."""
    return list(dict.fromkeys(ask_git(root, *arguments, "-z").split("\0")[:-1]))


def nearest_folder(path: str) -> str:
    """Return `path`, or the nearest folder above it that exists, for git to run in."""
    while not os.path.isdir(path):
        path = os.path.dirname(path)
    return path


def _run(folder: str, arguments: tuple[str, ...], stdin: str, env: Mapping[str, str]) -> Done:
    """`os.fsencode` turns the output back into git's own bytes."""
    command = ["git", *arguments]
    try:
        done = subprocess.run(
            command, cwd=folder, env=env, input=os.fsencode(stdin), capture_output=True
        )
    except OSError as error:
        said = "git is not installed." if error.filename == "git" else f"{folder}: {error.strerror}"
        return Done(command, 127, "", said)
    return Done(command, done.returncode, os.fsdecode(done.stdout), os.fsdecode(done.stderr))
