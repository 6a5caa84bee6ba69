"""The files by which a host's own shell starts the watchdog. hooks/ has their templates."""

from __future__ import annotations

import os

from harnez.core import launcher, paths, store_files
from harnez.core.errors import Instruction
from harnez.core.files import read_text, remove, write_atomically
from harnez.core.text import shell_quote

_START, _WATCHDOG = "harnez.sh", "harnez-watchdog.sh"


def write_scripts(
    folder: str, host_id: str, session_id: str, template: str, parts: dict[str, str]
) -> str:
    """Write a session's scripts, and return the path of the one that its shell must source.

    `parts` fill the host's own placeholders in `template`, each as one word. `folder` must be one
    that a sandboxed command cannot write to, since other commands run what is in it.
    """
    start, watchdog = os.path.join(folder, _START), os.path.join(folder, _WATCHDOG)
    variables = {
        "harnez_python": launcher.PYTHON,
        "harnez_entry": launcher.ENTRY,
        "harnez_host": host_id,
        "harnez_session": session_id,
        "harnez_call": "",
        "harnez_limit": paths.session_file(session_id, "limit"),
        "harnez_log": paths.in_store(store_files.LOG),
    }
    values = {"WATCHDOG": watchdog, "BASH": _bash() or "bash", **parts}
    # Odd pieces are placeholders, so that no value is ever searched for another.
    pieces = template.split("@@")
    pieces[1::2] = [shell_quote(values[name]) for name in pieces[1::2]]
    assignments = " ".join(f"{name}={shell_quote(value)}" for name, value in variables.items())
    texts = {
        watchdog: f"{assignments}\n{shell_text('watchdog.sh')}",
        start: "".join(pieces),
    }
    for path, text in texts.items():
        write_atomically(path, os.fsencode(text), mode=0o600, sync=False)
    try:
        paths.make_private_dir(paths.in_store(store_files.SESSIONS))
        write_atomically(_pointer(session_id), os.fsencode(f"{host_id} {start}"), sync=False)
    except OSError:
        pass  # The limit works without a store.
    return start


def _bash() -> str | None:
    import shutil

    return shutil.which("/bin/bash") or shutil.which("bash")


def missing_bash(route: str) -> list[Instruction]:
    """Return a warning if `route` needs the watchdog, and that cannot run here."""
    problem = "it is not installed, so commands will have no time limit. Install it."
    return [Instruction("PATH", "bash", problem)] if route == "shell" and not _bash() else []


def shell_text(*name: str) -> str:
    """Return a shipped script without its comments, which every command would have to read."""
    lines = map(str.strip, read_text(paths.shipped("hooks", *name)).splitlines())
    return "".join(f"{line}\n" for line in lines if line and not line.startswith("#"))


def is_watched(session_id: str) -> bool:
    """Tell whether a session's shell starts the watchdog."""
    return os.path.exists(_pointer(session_id))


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
