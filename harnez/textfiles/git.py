"""Run git. `git` and `git_names` tolerate a failure; `git_output` and `git_paths` raise."""

import os
import subprocess
from collections.abc import Mapping

from harnez.core.errors import HarnezError, Instruction

_HOOK_VARIABLES = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_PREFIX", "GIT_COMMON_DIR")

Result = subprocess.CompletedProcess[str]


def git(folder: str, *arguments: str, stdin: str = "") -> Result:
    """Run git in a folder.

    Never raises: without git, or without the folder, the status is 127.
    """
    # A git hook sets these for its own repository, and `folder` may be in another.
    environment = {name: value for name, value in os.environ.items() if name not in _HOOK_VARIABLES}
    return _run(folder, arguments, stdin, environment)


def git_names(folder: str, subcommand: str, *arguments: str) -> list[str]:
    """Return the names that a git command lists; none where there is no repository."""
    names = git(folder, subcommand, "-z", *arguments).stdout.split("\0")
    return [name.strip("\n") for name in names if name.strip("\n")]


def git_output(root: str, *arguments: str, ok_codes: tuple[int, ...] = (0,)) -> str:
    """Return git's output, or raise. `ok_codes` are the exit codes that are not errors.

    In a hook this sees the index of the commit being made, which `git commit -a` keeps apart.
    """
    done = _run(root, ("--no-optional-locks", *arguments), "", os.environ)
    if done.returncode not in ok_codes:
        problem = f"git failed: {' '.join(done.stderr.split())} Fix that, then run this again."
        raise HarnezError(Instruction("git", arguments[0], problem))
    return done.stdout


def git_paths(root: str, *arguments: str) -> list[str]:
    """Return the paths that a git command lists, or raise."""
    return list(dict.fromkeys(git_output(root, *arguments, "-z").split("\0")[:-1]))


def nearest_folder(path: str) -> str:
    """Return `path`, or the nearest folder above it that exists, for git to run in."""
    while not os.path.isdir(path):
        path = os.path.dirname(path)
    return path


def _run(folder: str, arguments: tuple[str, ...], stdin: str, env: Mapping[str, str]) -> Result:
    """Run git, and decode its output as file names are decoded.

    `os.fsencode` turns the output back into git's own bytes.
    """
    command = ["git", *arguments]
    try:
        done = subprocess.run(
            command, cwd=folder, env=env, input=os.fsencode(stdin), capture_output=True
        )
    except OSError as error:
        reason = (
            "git is not installed." if error.filename == "git" else f"{folder}: {error.strerror}"
        )
        return Result(command, 127, "", reason)
    return Result(command, done.returncode, os.fsdecode(done.stdout), os.fsdecode(done.stderr))
