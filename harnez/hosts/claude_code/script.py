"""Make the client's own shell start the watchdog, by two lines in the script of each Bash call.

source <snapshot> … && <env files, with our lines>
: && <housekeeping> && eval '<command>' < /dev/null && pwd -P >| <file>
"""

import glob
import os

from harnez.core import launcher, paths, store_files
from harnez.core.files import read_text, remove, write_atomically
from harnez.core.text import shell_quote
from harnez.hosts.claude_code import HOST, steps

_PENDING = "__harnez_pending"
_SIGN = "${__harnez_"
_START, _WATCHDOG = "harnez.sh", "harnez-watchdog.sh"
END_OF_OUR_LINES = "; : harnez; }\n"


def add_to_env_file(env_file: str, session_id: str) -> None:
    """Add our two lines to the file that the client inlines into each Bash call."""
    from harnez.textfiles.documents import locked  # The hook before a call does without it.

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
    import shutil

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
        "BASH": shutil.which("/bin/bash") or shutil.which("bash") or "bash",
        "SAVE_STATUSES": steps.saving_text(session_id),
    }
    template = _shell_text(HOST.id, "start.sh") + _shell_text(HOST.id, "run-rest.sh")
    # Odd pieces are placeholders, so that no value is ever searched for another.
    pieces = template.split("@@")
    pieces[1::2] = [shell_quote(values[name]) for name in pieces[1::2]]
    assignments = " ".join(f"{name}={shell_quote(value)}" for name, value in variables.items())
    texts = {watchdog: f"{assignments}\n{_shell_text('watchdog.sh')}", start: "".join(pieces)}
    for path, text in texts.items():
        write_atomically(path, os.fsencode(text), mode=0o600, sync=False)
    try:
        paths.make_private_dir(paths.in_store(store_files.SESSIONS))
        write_atomically(_pointer(session_id), os.fsencode(f"{HOST.id} {start}"), sync=False)
    except OSError:
        pass  # The limit works without a store.
    return start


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
