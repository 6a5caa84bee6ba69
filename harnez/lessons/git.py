"""Run git in a folder."""

import os
import subprocess

# A git hook sets these for its own repository, and the corpus may be in another.
_OF_THE_CALLER = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_PREFIX", "GIT_COMMON_DIR")


def git(folder: str, *arguments: str, stdin: str = "") -> subprocess.CompletedProcess[str]:
    """Never raises: without git, or without the folder, the status is 127."""
    command = ["git", *arguments]
    try:
        return subprocess.run(
            command,
            cwd=folder,
            env={name: value for name, value in os.environ.items() if name not in _OF_THE_CALLER},
            input=stdin,
            capture_output=True,
            encoding="utf-8",
            errors="surrogateescape",
        )
    except OSError as error:
        return subprocess.CompletedProcess(command, 127, "", f"{error.filename}: {error.strerror}")


def listed(folder: str, subcommand: str, *arguments: str) -> list[str]:
    """Return the names that a git command lists; none where there is no repository."""
    names = git(folder, subcommand, "-z", *arguments).stdout.split("\0")
    return [name.strip("\n") for name in names if name.strip("\n")]


def nearest_folder(path: str) -> str:
    """Return `path`, or the nearest folder above it that exists, for git to run in."""
    while not os.path.isdir(path):
        path = os.path.dirname(path)
    return path
