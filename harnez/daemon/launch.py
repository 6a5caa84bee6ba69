"""Start the daemon in the background, or wake it. Hooks do this, so the imports are cheap ones."""

import os
from contextlib import suppress

from harnez import __version__
from harnez.core import paths, platform, store_files
from harnez.core.environment import is_true, shared_environment
from harnez.core.files import try_lock
from harnez.core.launcher import own_command


def autostart() -> None:
    if not is_true(os.environ.get("HARNEZ_NO_DAEMON")) and not _is_running():
        launch()


def wake() -> None:
    """Ask the daemon to ingest now, by touching its lock file. Without a daemon, do nothing."""
    with suppress(OSError):
        os.utime(paths.in_store(store_files.DAEMON_LOCK))


def _is_running() -> bool:
    """Tell whether this version's daemon is surely at work. In doubt, a new one decides."""
    words = read_lock()
    if len(words) < 2:
        return False
    pid, version = words[:2]
    daemon = platform.process(int(pid)) if pid.isdigit() else None
    return version == __version__ and daemon is not None and not daemon.is_stopped


def read_lock() -> list[str]:
    """Return the `pid version started` of the daemon that holds the lock; nothing if none does."""
    try:
        with open(paths.in_store(store_files.DAEMON_LOCK), "rb", buffering=0) as file:
            if not try_lock(file.fileno(), shared=True):
                return file.read(200).decode(errors="replace").split()
    except OSError:
        pass
    return []


def launch() -> None:
    """Start the daemon and return. It is not the caller's child, and shares no descriptor."""
    argv, env = own_command("daemon", "run", "--detached"), shared_environment()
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
