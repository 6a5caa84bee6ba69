"""Where harnez keeps things."""

from __future__ import annotations

import os

from harnez.files import write_atomically
from harnez.hashing import short_hash

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

PACKAGE = os.path.dirname(os.path.abspath(__file__))
DATABASE = "harnez.duckdb"
_TEMPORARY = "temporary-folders"


def _xdg(variable: str, default: str) -> str:
    base = os.environ.get(variable, "")
    return os.path.join(base if os.path.isabs(base) else os.path.expanduser(default), "harnez")


def store(*parts: str) -> str:
    """Return a path in the store. Nothing is created."""
    chosen = os.environ.get("HARNEZ_HOME")
    top = os.path.expanduser(chosen) if chosen else _xdg("XDG_DATA_HOME", "~/.local/share")
    return os.path.join(os.path.abspath(top), *parts)


def session_file(session_id: str, suffix: str) -> str:
    """Return the path of one of the small files that hooks keep about a session."""
    is_plain = session_id.isascii() and session_id.replace("-", "").isalnum()
    name = session_id if is_plain and len(session_id) < 100 else short_hash(session_id)
    return store("sessions", f"{name}.{suffix}")


def user_config() -> str:
    return os.path.join(_xdg("XDG_CONFIG_HOME", "~/.config"), "config.toml")


def shipped(*parts: str) -> str:
    """Return a path under `sql/` or `hooks/`, which a wheel carries inside the package."""
    inside = os.path.join(PACKAGE, "_data")
    return os.path.join(inside if os.path.isdir(inside) else os.path.dirname(PACKAGE), *parts)


def make_private_dir(path: str) -> str:
    """Create `path` and its missing parents, each for the owner alone."""
    if not os.path.isdir(path):
        make_private_dir(os.path.dirname(path))
        try:
            os.mkdir(path, 0o700)
        except FileExistsError:
            pass
    return path


def _temporary_folders() -> list[str]:
    chosen = [os.environ.get(name) for name in ("CLAUDE_CODE_TMPDIR", "TMPDIR")]
    return [folder.rstrip("/") for folder in chosen if folder and folder.rstrip("/") != "/tmp"]


def _noted_temporary_folders() -> list[str]:
    try:
        with open(store(_TEMPORARY), "rb") as file:
            return os.fsdecode(file.read()).splitlines()
    except OSError:
        return []


def note_temporary_folders() -> None:
    """From a hook: let readers with another TMPDIR find what this agent's sandbox leaves."""
    noted = _noted_temporary_folders()
    if new := [folder for folder in _temporary_folders() if folder not in noted]:
        folders = [*filter(os.path.isdir, noted), *new]
        make_private_dir(store())
        write_atomically(store(_TEMPORARY), os.fsencode("\n".join(folders)), sync=False)


def _spool_candidates() -> list[str]:
    # A reader outside the sandbox must find these without the sandbox's environment, so the
    # fixed places come first. Claude Code's sandbox leaves only its own folder writable.
    uid = os.getuid()
    temporary = ["/tmp", *_noted_temporary_folders(), *_temporary_folders()]
    bases = [top + below for top in temporary for below in ("", f"/claude-{uid}", "/claude")]
    name = f"harnez-{uid}-{short_hash(store())}"
    return [os.path.join(base, name) for base in dict.fromkeys(bases)]


def is_private(path: str) -> bool:
    try:
        found = os.lstat(path)
    except OSError:
        return False
    return found.st_uid == os.getuid() and found.st_mode & 0o170077 == 0o040000


def spools() -> list[str]:
    """Return the folders that stood in for the store when it could not be written."""
    return [path for path in _spool_candidates() if is_private(path)]


def store_then_spools() -> Iterator[str]:
    """Yield the places to try a write in. A spool is created only when it is reached."""
    yield store()
    for path in _spool_candidates():
        try:
            os.mkdir(path, 0o700)
        except OSError:
            pass
        if is_private(path):
            yield path
