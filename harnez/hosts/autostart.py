"""Start the daemon in the background. A hook does this, so the imports are cheap ones."""

from __future__ import annotations

import fcntl
import os

from harnez import __version__, places
from harnez.capture import ancestry
from harnez.capture.events import is_true
from harnez.hosts.launch import ENTRY, PYTHON

LOCK = "daemon.lock"
"""Locked by the daemon for as long as it lives. Its line is `pid version started`."""

_KEPT = ("HOME", "USER", "LOGNAME", "PATH", "LANG", "TZ", "TMPDIR", "LD_LIBRARY_PATH")
_KEPT_STARTS = ("LC_", "XDG_", "OTEL_", "SSL_CERT_")
# Where each host keeps its files, and how an export reaches the network.
_KEPT_ENDS = ("_HOME", "_CONFIG_DIR", "_TMPDIR", "_CA_BUNDLE", "_PROXY", "_proxy")


def command(*arguments: str) -> list[str]:
    """Return a command that runs this harnez, out of reach of a project's Python settings."""
    return [PYTHON, "-I", "-S", ENTRY, *arguments]


def shared_environment() -> dict[str, str]:
    """Return the variables that hold for the user, without those of one session or project."""
    kept = {
        name: value
        for name, value in os.environ.items()
        if name in _KEPT or name.startswith(_KEPT_STARTS) or name.endswith(_KEPT_ENDS)
    }
    for name, value in kept.items():
        if value and name.endswith(("_HOME", "_CONFIG_DIR")) and not name.startswith("XDG_"):
            kept[name] = os.path.abspath(os.path.expanduser(value))
    return kept


def is_forbidden() -> bool:
    return is_true(os.environ.get("HARNEZ_NO_DAEMON"))


def autostart() -> None:
    if not is_forbidden() and not _is_well():
        launch()


def _is_well() -> bool:
    """Tell whether this version's daemon is surely at work. In doubt, a new one decides."""
    pid, version, *_ = [*read_lock(), "", ""]
    state = ancestry.read_proc(pid, "stat").rpartition(b")")[2].split()[:1]
    return version == __version__ and state in ([b"S"], [b"R"])


def read_lock() -> list[str]:
    """Return the words of the lock's holder, or none if nobody holds it."""
    try:
        with open(places.store(LOCK), "rb", buffering=0) as file:
            try:
                fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
            except BlockingIOError:
                return file.read(200).decode(errors="replace").split()
    except OSError:
        pass
    return []


def launch() -> None:
    """Return at once. The daemon is no child of the caller, and shares no descriptor with it."""
    argv, env = command("daemon", "run", "--detached"), shared_environment()
    if child := os.fork():
        os.waitpid(child, 0)
        return
    try:
        os.setsid()
        if not os.fork():
            os.chdir(os.sep)
            null = os.open(os.devnull, os.O_RDWR)
            for stream in (0, 1, 2):
                os.dup2(null, stream)
                os.set_inheritable(stream, True)
            os.closerange(3, max(map(int, os.listdir("/dev/fd"))) + 1)
            os.execve(argv[0], argv, env)
    finally:
        os._exit(0)
