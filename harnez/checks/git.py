"""Ask git about a checkout."""

import os
import subprocess

from harnez.instruction import Instruction, Refusal


def git(root: str, *arguments: str, answers: tuple[int, ...] = (0,)) -> bytes:
    """Return git's output. `answers` are the exit codes that are no error."""
    try:
        done = subprocess.run(
            ["git", "--no-optional-locks", *arguments],
            cwd=root,
            stdin=subprocess.DEVNULL,
            capture_output=True,
        )
    except FileNotFoundError:
        problem = "git is not installed, and this folder is a git checkout. Install git."
        raise Refusal(Instruction("git", "command", problem)) from None
    if done.returncode not in answers:
        said = " ".join(done.stderr.decode(errors="replace").split())
        problem = f"git failed: {said} Fix that, then run this again."
        raise Refusal(Instruction("git", arguments[0], problem))
    return done.stdout


def git_paths(root: str, *arguments: str) -> list[str]:
    """Return the paths that a git command lists."""
    return list(dict.fromkeys(os.fsdecode(git(root, *arguments, "-z")).split("\0")[:-1]))
