"""The script in which the client runs each Bash call, and the lines that we put into it.

source <snapshot> … && <env files, with our lines>
: && <housekeeping> && eval '<command>' < /dev/null && pwd -P >| <file>
"""

from __future__ import annotations

import glob
import os

from harnez.core.files import read_text
from harnez.core.text import shell_quote
from harnez.hosts import shell_route
from harnez.hosts.claude_code import steps
from harnez.shell.parse import literal
from harnez.textfiles.documents import locked

HIDDEN_SCRIPT = "__CLAUDE_CC_COMMAND_TEXT"
"""Holds the script of a command that mentions pgrep or pkill."""
_PENDING = "__harnez_pending"
_SIGN = "${__harnez_"
_END = "; : harnez; }\n"
_EVAL, _AFTER, _NO_INPUT = " && eval ", " && pwd -P >| ", " < /dev/null"


def add_to_env_file(env_file: str, host_id: str, session_id: str) -> None:
    """Add our two lines to the file that the client inlines into each Bash call."""
    template = "".join(shell_route.shell_text(host_id, n) for n in ("start.sh", "run-rest.sh"))
    parts = {"SAVE_STATUSES": steps.saving_text(session_id)}
    folder = os.path.dirname(env_file)
    start = shell_quote(shell_route.write_scripts(folder, host_id, session_id, template, parts))
    # Some errors make bash drop the line that it is on and go to the next. Where the first line
    # has run the command, the second keeps the script from running it again.
    lines = (
        f"{{ {_PENDING}=1; \\builtin test -r {start} && \\builtin . {start} || \\builtin :; "
        '\\builtin eval "${__harnez_rest-}"; }\n'
        f"{{ case ${{{_PENDING}-}} in '') \\builtin exit;; esac; \\builtin unset {_PENDING}{_END}"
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


def command_in(script: str) -> str | None:
    """Return None when the script has a shape that we do not know."""
    end = script.rfind(_AFTER)
    if end < 0:
        return None
    head = script[:end].removesuffix(_NO_INPUT)
    start = head.find(_EVAL, max(head.find(_END), 0))
    # Another hook's text may hold an eval too; only the client's is followed by one word.
    while start >= 0:
        start += len(_EVAL)
        if (command := _one_word(head[start:])) is not None:
            return command
        start = head.find(_EVAL, start)
    return None


def _one_word(text: str) -> str | None:
    if text.startswith("'") and text.endswith("'") and len(text) > 1:
        pieces = text[1:-1].split("'\"'\"'")
        return None if any("'" in piece for piece in pieces) else "'".join(pieces)
    return literal(text) if text.split() == [text] else None
