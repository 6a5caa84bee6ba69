"""The files by which a host's own shell starts the watchdog. hooks/shell/ has their templates."""

from __future__ import annotations

import os

from harnez.core import installation, paths, store_files
from harnez.core.files import read_text, remove, write_atomically
from harnez.core.text import shell_quote

_START, _WATCHDOG = "harnez.sh", "harnez-watchdog.sh"


def write_scripts(folder: str, host_id: str, session_id: str, parts: dict[str, str]) -> str:
    """Write a session's scripts, and return the path of the one that its shell must source.

    `parts` fill the host's own placeholders. `folder` must be one that a sandboxed command
    cannot write to, since other commands run what is in it.
    """
    start, watchdog = os.path.join(folder, _START), os.path.join(folder, _WATCHDOG)
    words = {
        "HOST": host_id,
        "SESSION": session_id,
        "WATCHDOG": watchdog,
        "SHORT_LIMITS": paths.session_file(session_id, "short"),
        "LOG": paths.in_store(store_files.LOG),
    }
    values = {name: shell_quote(word) for name, word in words.items()}
    values |= {"HARNEZ": installation.ISOLATED, **parts}
    for path, template in ((watchdog, "watchdog.sh"), (start, "start.sh")):
        # Odd pieces are placeholders, so that no value is ever searched for another.
        pieces = shell_text("shell", template).split("@")
        pieces[1::2] = [values.get(name, "") for name in pieces[1::2]]
        write_atomically(path, os.fsencode("".join(pieces)), mode=0o600, sync=False)
    try:
        paths.make_private_dir(paths.in_store(store_files.SESSIONS))
        write_atomically(_pointer(session_id), os.fsencode(f"{host_id} {start}"), sync=False)
    except OSError:
        pass  # The limit works without a store.
    return start


def shell_text(*name: str) -> str:
    """Return a shipped script without its comments, which every command would have to read."""
    lines = map(str.strip, read_text(paths.shipped("hooks", *name)).splitlines())
    return "".join(f"{line}\n" for line in lines if line and not line.startswith("#"))


def is_watched(session_id: str) -> bool:
    """Tell whether a session's shell starts the watchdog. One from before an upgrade does not."""
    return os.path.exists(_pointer(session_id))


def expect_short_limits(session_id: str) -> None:
    """Make the session's watchdogs look at once, and not only after a second."""
    paths.make_private_dir(paths.in_store(store_files.SESSIONS))
    write_atomically(paths.session_file(session_id, "short"), "", sync=False)


def remove_scripts(host_id: str) -> None:
    """From now on, the commands of a host's open sessions run without a watchdog."""
    for top, name in paths.existing(store_files.SESSIONS):
        if name.endswith(".watched") and top == paths.store():
            with open(pointer := os.path.join(top, name), "rb") as file:
                owner, _, start = os.fsdecode(file.read()).partition(" ")
            if owner == host_id and os.path.basename(start) == _START:
                remove(start)
                remove(pointer)


def _pointer(session_id: str) -> str:
    return paths.session_file(session_id, "watched")
