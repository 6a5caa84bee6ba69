"""The files in which the client's shell leaves each step's exit status; see steps.sh."""

from __future__ import annotations

import os
import time

from harnez.core import paths
from harnez.core.errors import HarnezError
from harnez.core.files import read_text, remove
from harnez.core.hashing import random_id
from harnez.core.text import shell_quote
from harnez.hosts import shell_route

TYPE_CHECKING = False
if TYPE_CHECKING:
    from harnez.shell.reported import Statuses

_MAX_WAIT_SECONDS = 60
"""How long a line waits for its call's batch, which may be a subagent's."""


def script(host_id: str, session_id: str) -> str:
    """Return the lines that note the statuses, and let batch.sh find a sandbox's file."""
    own, link = paths.session_file(session_id, "steps"), _link(session_id)
    top = os.environ.get("CLAUDE_CODE_TMPDIR", "").rstrip("/") or "/tmp"
    spool = paths.spool_in(f"{top}/claude-{os.getuid()}")
    sandboxed = os.path.join(spool, os.path.relpath(own, paths.store()))
    try:
        paths.make_private_dir(os.path.dirname(own))
        remove(link)
        os.symlink(sandboxed, link)
    except OSError:
        pass  # Then the output alone tells.
    files = {"STEPS": own, "SANDBOX_STEPS": sandboxed, "SANDBOX_FOLDER": os.path.dirname(sandboxed)}
    # Odd pieces are placeholders, so that no value is ever searched for another.
    pieces = shell_route.shell_text(host_id, "steps.sh").split("@@")
    pieces[1::2] = [shell_quote(files[name]) for name in pieces[1::2]]
    return "".join(pieces)


def take_statuses(session_id: str, commands: list[str]) -> dict[str, Statuses]:
    """Return the statuses of those of `commands` that the shell reported on."""
    lines = [line for path in _files(session_id) for line in _take_lines(path)]
    found, waiting = {}, []
    for words in map(str.split, lines):
        fitting = {command for command in commands if words[1:2] in _lengths(command)}
        if len(fitting) == 1 and (statuses := _statuses(words, *fitting)):
            found[fitting.pop()] = statuses
        elif words and not fitting:
            waiting.append(words if words[-1][0] == "@" else [*words, f"@{int(time.time())}"])
    _put_back(session_id, waiting)
    return found


def _link(session_id: str) -> str:
    return paths.session_file(session_id, "sandbox-steps")


def _files(session_id: str) -> list[str]:
    sandboxed = os.path.realpath(_link(session_id))
    is_ours = paths.is_private(os.path.dirname(os.path.dirname(sandboxed)))
    return [paths.session_file(session_id, "steps"), *([sandboxed] if is_ours else [])]


def _take_lines(path: str) -> list[str]:
    taken = f"{path}-{random_id()}"
    try:
        os.rename(path, taken)
        return read_text(taken).splitlines()
    except (OSError, HarnezError):
        return []
    finally:
        remove(taken)


def _lengths(command: str) -> tuple[list[str], ...]:
    """The shell counts characters or bytes, by its locale."""
    return [str(len(command))], [str(len(command.encode(errors="replace")))]


def _statuses(words: list[str], command: str) -> Statuses | None:
    from harnez.shell.reported import from_bash, from_zsh
    from harnez.shell.statuses import pipelines_of

    try:
        noted = [list(map(int, word.split(","))) for word in words[2:] if word[0] != "@"]
    except ValueError:
        return None
    return from_bash(noted) if words[0] == "bash" else from_zsh(noted, pipelines_of(command) or [])


def _put_back(session_id: str, lines: list[list[str]]) -> None:
    oldest = f"@{int(time.time()) - _MAX_WAIT_SECONDS}"
    if young := [" ".join(words) + "\n" for words in lines if words[-1] > oldest]:
        with open(paths.session_file(session_id, "steps"), "a", encoding="utf-8") as file:
            file.write("".join(young))
