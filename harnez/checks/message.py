"""Read a commit message as git will store it, or those of a range of commits."""

import os
import re
import sys

from harnez.core.errors import HarnezError, Instruction
from harnez.core.files import decode_text, read_bytes
from harnez.core.project import Project
from harnez.core.text import quoted
from harnez.textfiles.git import git_output

DISPLAY_NAME = "COMMIT_MSG"
MAX_FILE_BYTES = 256 << 20  # `git commit --verbose` appends the whole diff.
MAX_MESSAGE_BYTES = 1 << 20

_SCISSORS = b" ------------------------ >8 ------------------------"
_AUTOMATIC_COMMENTS = tuple("#;@!$%^&|:")


def read_message(path: str, project: Project) -> list[str]:
    """Return the lines of the file (`-` is stdin), without git's comments and diff."""
    data = (
        sys.stdin.buffer.read(MAX_FILE_BYTES) if path == "-" else read_bytes(path, MAX_FILE_BYTES)
    )
    # The diff goes before decoding, since it may be in another encoding than the message.
    kept, scissors, _ = data.partition(_SCISSORS)
    if len(kept) > MAX_MESSAGE_BYTES:
        problem = "the message is larger than 1 MB. Shorten it, and put long output in a file."
        raise HarnezError(Instruction(DISPLAY_NAME, "file", problem))
    lines = [line.rstrip() for line in decode_text(kept, errors="replace").rstrip().split("\n")]
    comment = _comment_prefix(project, lines[-1])
    lines = [line for line in (lines[:-1] if scissors else lines) if not _is_comment(line, comment)]
    text = "\n".join(lines).strip("\n")
    return text.split("\n") if text else []


def _is_comment(line: str, prefix: str) -> bool:
    # Git tells a hook in this way that no editor ran, and then it keeps a line like "#123 fix".
    is_kept = os.environ.get("GIT_EDITOR") == ":" and re.match(r"#\w", line)
    return line.startswith(prefix) and not is_kept


def _comment_prefix(project: Project, last_line: str) -> str:
    if not project.git_dir:
        return "#"
    keys = r"^core\.comment(char|string)$"
    found = git_output(project.root, "config", "--get-regexp", keys, ok_codes=(0, 1))
    prefix = found.strip().rpartition("\n")[2].partition(" ")[2]
    # Under "auto" git picks a character that starts no line, and its comments come last.
    if prefix.lower() == "auto":
        return last_line[0] if last_line.startswith(_AUTOMATIC_COMMENTS) else "#"
    return prefix or "#"


def is_merging(project: Project) -> bool:
    return bool(project.git_dir) and os.path.exists(f"{project.git_dir}/MERGE_HEAD")


def read_range(revisions: str, project: Project) -> dict[str, list[str]]:
    """Return each message's lines by short hash, the oldest first. Merges are left out."""

    def invalid(problem: str) -> HarnezError:
        instruction = Instruction("harnez check commit-msg", "--range", problem)
        return HarnezError(instruction, exit_code=2)

    if not project.git_dir:
        raise invalid("this folder is not in a git checkout. Run it in one.")
    # Git reads "..HEAD" as no commits, so an unset variable in CI would pass unnoticed.
    if not revisions.strip() or revisions.startswith(".."):
        raise invalid(f"{quoted(revisions)} has no start. Use a form like origin/main..HEAD.")
    options = ("--no-merges", "--reverse", "--no-show-signature", "--encoding=UTF-8", "-z")
    try:
        log = git_output(
            project.root, "log", *options, "--format=%h%n%B", "--end-of-options", revisions, "--"
        )
    except HarnezError:
        raise invalid(
            f"git cannot list {quoted(revisions)}. Use a form like origin/main..HEAD, and in a "
            "shallow clone fetch both ends first."
        ) from None
    messages = {}
    for commit in filter(None, log.split("\0")):
        name, _, text = decode_text(os.fsencode(commit), errors="replace").partition("\n")
        messages[name] = [line.rstrip() for line in text.strip("\n").split("\n")]
    return messages
