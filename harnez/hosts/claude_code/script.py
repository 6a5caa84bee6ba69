"""Put two lines into the script in which the client runs each Bash call, and read what they leave.

source <snapshot> … && <env files, with our lines>
: && <housekeeping> && eval '<command>' < /dev/null && pwd -P >| <file>

They start the watchdog, and save the exit statuses of the command's last pipeline. A saved line
has only numbers: the command's length, its exit status, and then those statuses.
"""

import glob
import os
import time
from contextlib import suppress

from harnez.core import launcher, paths, store_files
from harnez.core.errors import HarnezError
from harnez.core.files import read_text, remove, write_atomically
from harnez.core.hashing import random_id
from harnez.core.text import shell_quote
from harnez.hosts.claude_code import HOST

_PENDING = "__harnez_pending"
_SIGN = "${__harnez_"
_START, _WATCHDOG = "harnez.sh", "harnez-watchdog.sh"
END_OF_OUR_LINES = "; : harnez; }\n"
_MAX_WAIT_SECONDS = 60
"""How long a line waits for its call's batch, which may be a subagent's."""


def add_to_env_file(env_file: str, session_id: str) -> None:
    """Add our two lines to the file that the client inlines into each Bash call."""
    from harnez.textfiles.documents import locked  # Only a session's start needs it.

    folder = os.path.dirname(env_file)
    start = shell_quote(_write_scripts(folder, session_id))
    # Some errors make bash drop the line that it is on and go to the next. Where the first line
    # has run the command, the second keeps the script from running it again.
    lines = (
        f"{{ {_PENDING}=1; \\builtin test -r {start} && \\builtin . {start} || \\builtin :; "
        '\\builtin eval "${__harnez_rest-}"; }\n'
        f"{{ case ${{{_PENDING}-}} in '') \\builtin exit;; esac; \\builtin unset {_PENDING}"
        + END_OF_OUR_LINES
    )
    # Each hook has a file of its own, and the lines of a second install would be a second watchdog.
    with locked(folder):
        for path in glob.glob(os.path.join(glob.escape(folder), "*hook-*.sh")):
            if _SIGN in read_text(path, errors="replace"):
                _replace_lines(path, "")
        _replace_lines(env_file, lines)


def _replace_lines(env_file: str, ours: str) -> None:
    with open(env_file, "a+", encoding="utf-8", errors="surrogateescape") as file:
        file.seek(0)
        others = [line.removesuffix("\n") + "\n" for line in file if _SIGN not in line]
        file.truncate(0)
        file.write("".join([*others, ours]))


def _write_scripts(folder: str, session_id: str) -> str:
    """Write a session's scripts, and return the path of the one that its shell must source.

    A sandboxed command cannot write to `folder`, which matters since other commands run them.
    """
    start, watchdog = os.path.join(folder, _START), os.path.join(folder, _WATCHDOG)
    variables = {
        "harnez_python": launcher.PYTHON,
        "harnez_entry": launcher.ENTRY,
        "harnez_host": HOST.id,
        "harnez_session": session_id,
        "harnez_call": "",
        "harnez_limit": paths.session_file(session_id, "limit"),
        "harnez_log": paths.in_store(store_files.LOG),
    }
    values = {
        "WATCHDOG": watchdog,
        "BASH": find_bash() or "bash",
        "SAVE_STATUSES": _saving_text(session_id),
    }
    template = _shell_text(HOST.id, "start.sh") + _shell_text(HOST.id, "run-rest.sh")
    # Odd pieces are placeholders, so that no value is ever searched for another.
    pieces = template.split("@@")
    pieces[1::2] = [shell_quote(values[name]) for name in pieces[1::2]]
    assignments = " ".join(f"{name}={shell_quote(value)}" for name, value in variables.items())
    texts = {watchdog: f"{assignments}\n{_shell_text('watchdog.sh')}", start: "".join(pieces)}
    for path, text in texts.items():
        write_atomically(path, os.fsencode(text), mode=0o600, sync=False)
    with suppress(OSError):  # The limit works without a store.
        paths.make_private_dir(paths.in_store(store_files.SESSIONS))
        write_atomically(_pointer(session_id), os.fsencode(f"{HOST.id} {start}"), sync=False)
    return start


def find_bash() -> str | None:
    import shutil  # It is too slow to load in every hook.

    return shutil.which("/bin/bash") or shutil.which("bash")


def _shell_text(*name: str) -> str:
    """Return a shipped script without its comments, which every command would have to read."""
    lines = map(str.strip, read_text(paths.shipped("hooks", *name)).splitlines())
    return "".join(f"{line}\n" for line in lines if line and not line.startswith("#"))


def is_watched(session_id: str) -> bool:
    """Tell whether a session's shell starts the watchdog."""
    return os.path.exists(_pointer(session_id))


def remove_scripts() -> None:
    """Remove every session's start script, without which our lines do nothing."""
    for top, name in paths.existing(store_files.SESSIONS):
        if name.endswith(".watched") and top == paths.store():
            with open(pointer := os.path.join(top, name), "rb") as file:
                start = os.fsdecode(file.read()).removeprefix(f"{HOST.id} ")
            if os.path.basename(start) == _START:
                remove(start)
                remove(pointer)


def _pointer(session_id: str) -> str:
    return paths.session_file(session_id, "watched")


def _saving_text(session_id: str) -> str:
    """Return the end of the subshell that run-rest.sh begins, and let the gate find its files.

    The subshell exits as the command did. `&&` keeps an ERR trap from running again for that, and
    zsh would run the person's exit hooks in it. A sandbox may refuse the store, and then leaves
    the client's own temporary folder open.
    """
    own, link = paths.session_file(session_id, "steps"), _link(session_id)
    top = os.environ.get("CLAUDE_CODE_TMPDIR", "").rstrip("/") or "/tmp"
    spool = paths.spool_in(f"{top}/claude-{os.getuid()}")
    sandboxed = os.path.join(spool, os.path.relpath(own, paths.store()))
    with suppress(OSError):  # Without the link, only the output shows a failed step.
        paths.make_private_dir(os.path.dirname(own))
        remove(link)
        os.symlink(sandboxed, link)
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
