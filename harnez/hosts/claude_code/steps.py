"""The files in which the client's shell leaves the exit statuses of a command's last pipeline.

A line has only numbers: the command's length, its exit status, and then those statuses.
"""

import os
import time

from harnez.core import paths
from harnez.core.errors import HarnezError
from harnez.core.files import read_text, remove
from harnez.core.hashing import random_id
from harnez.core.text import shell_quote

_MAX_WAIT_SECONDS = 60
"""How long a line waits for its call's batch, which may be a subagent's."""


def saving_text(session_id: str) -> str:
    """Return the end of the subshell that run-rest.sh begins, and let the gate find its files.

    The subshell exits as the command did. `&&` keeps an ERR trap from running again for that, and
    zsh would run the person's exit hooks in it. A sandbox may refuse the store, and then leaves
    the client's own temporary folder open.
    """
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
    return (
        "; \\builtin unset -f zshexit || \\builtin :; \\builtin unset zshexit_functions"
        "; \\builtin trap '' XFSZ; \\builtin set +C; \\builtin umask 077; "
        f'case $2 in 0|1) \\builtin echo "$@" >>{shell_quote(own)} || '
        f"{{ \\command mkdir -p {shell_quote(os.path.dirname(sandboxed))} && "
        f'\\builtin echo "$@" >>{shell_quote(sandboxed)}; }} || \\builtin :;; esac; '
        '\\builtin exit "$2" ) >/dev/null 2>&1 && ( \\builtin : ) 2>/dev/null'
    )


def take_statuses(session_id: str, commands: list[str]) -> dict[str, list[int]]:
    """Return the exit status and the last pipeline's statuses of each command that left them."""
    lines = [line for path in _files(session_id) for line in _take_lines(path)]
    found, waiting = {}, []
    for words in map(str.split, lines):
        numbers = [int(word) for word in words if word.isdecimal()]
        fitting = {command for command in commands if words[:1] in _lengths(command)}
        if len(fitting) == 1:
            found[fitting.pop()] = numbers[1:]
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
        return read_text(taken, errors="replace").splitlines()
    except (OSError, HarnezError):
        return []
    finally:
        remove(taken)


def _lengths(command: str) -> tuple[list[str], ...]:
    """Return the command's length in characters and in bytes. The shell's locale picks one."""
    return [str(len(command))], [str(len(command.encode(errors="replace")))]


def _put_back(session_id: str, lines: list[list[str]]) -> None:
    oldest = f"@{int(time.time()) - _MAX_WAIT_SECONDS}"
    if young := [" ".join(words) + "\n" for words in lines if words[-1] > oldest]:
        with open(paths.session_file(session_id, "steps"), "a", encoding="utf-8") as file:
            file.write("".join(young))
