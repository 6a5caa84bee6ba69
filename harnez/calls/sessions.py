"""A session's identity, and how a hook hands it to the client's other child processes."""

from __future__ import annotations

import os

from harnez.core import paths, platform, store_files
from harnez.core.errors import HarnezError
from harnez.core.files import read_text, write_atomically
from harnez.core.hashing import short_hash

ANNOUNCEMENT_PREFIX = "client-"


class Session:
    """`own` is the host's id for the session. `id` differs from it when the user chose one."""

    __slots__ = ("agent", "id", "own")

    def __init__(self, agent: str | None, own: str | None, chosen: str | None = None) -> None:
        self.agent = agent
        self.own = own
        self.id = chosen or own or _terminal_session()


def announce_session(program: str, session_id: str) -> None:
    """Leave a hook's session id where the shell and servers of `program` will find it."""
    if path := _announcement(program):
        paths.make_private_dir(os.path.dirname(path))
        write_atomically(path, session_id, sync=False)


def announced_session(program: str) -> str | None:
    path = _announcement(program)
    try:
        return read_text(path) if path else None
    except (OSError, HarnezError):
        return None


def client_pid(program: str) -> int | None:
    """Return the nearest ancestor that runs `program`."""
    for pid in platform.ancestors():
        first, *arguments = platform.command_line(pid) or [""]
        is_shell = os.path.basename(first).lstrip("-") in ("sh", "bash", "dash", "zsh")
        script = next((word for word in arguments if not word.startswith("-")), "")
        if not is_shell and any(os.path.basename(w).startswith(program) for w in (first, script)):
            return pid
    return None


def _announcement(program: str) -> str | None:
    """Name a file for the client's process, safely against a reused pid."""
    if (pid := client_pid(program)) is None:
        return None
    name = f"{ANNOUNCEMENT_PREFIX}{pid}-{platform.start_time(pid)}"
    return paths.in_store(store_files.SESSIONS, name)


def _terminal_session() -> str:
    leader = os.getsid(0)
    return "terminal-" + short_hash(str(leader), platform.start_time(leader, cheaply=True))[:8]


def call_file(session_id: str, name: str) -> str:
    """Return the path of a file in which one hook leaves something about a call for a later one."""
    return os.path.join(paths.session_file(session_id, "calls"), name)


def write_call_file(session_id: str, name: str, text: str) -> None:
    paths.make_private_dir(paths.session_file(session_id, "calls"))
    write_atomically(call_file(session_id, name), text, sync=False)
