"""Where harnez keeps things: the store, its spools, the user's config and the shipped files."""

from __future__ import annotations

import os

from harnez.core import store_files
from harnez.core.files import write_atomically
from harnez.core.hashing import short_hash

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator

    from harnez.core.store_files import StoreFile

PACKAGE = os.path.dirname(os.path.dirname(os.path.abspath(__file__)))


def _xdg(variable: str, default: str) -> str:
    base = os.environ.get(variable, "")
    return os.path.join(base if os.path.isabs(base) else os.path.expanduser(default), "harnez")


def store() -> str:
    """Return the store's folder. Nothing is created."""
    chosen = os.environ.get("HARNEZ_HOME")
    top = os.path.expanduser(chosen) if chosen else _xdg("XDG_DATA_HOME", "~/.local/share")
    return os.path.abspath(top)


def in_store(file: StoreFile, *below: str) -> str:
    return os.path.join(store(), file.name, *below)


def existing(file: StoreFile) -> Iterator[tuple[str, str]]:
    """Yield what matches a file's patterns in the store and its spools: folder, relative path."""
    import glob

    for top in store_and_spools():
        for pattern in file.patterns:
            for name in sorted(glob.glob(pattern, root_dir=top, include_hidden=True)):
                yield top, name


def session_file(session_id: str, suffix: str) -> str:
    """Return the path of one of the small files that hooks keep about a session."""
    is_plain = session_id.isascii() and session_id.replace("-", "").replace("_", "").isalnum()
    name = session_id if is_plain and len(session_id) < 100 else short_hash(session_id)
    return in_store(store_files.SESSIONS, f"{name}.{suffix}")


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


def create_once(path: str) -> bool:
    """Create an empty private file. Of processes that race to do so, only one gets True."""
    make_private_dir(os.path.dirname(path))
    try:
        os.close(os.open(path, os.O_CREAT | os.O_EXCL, 0o600))
    except FileExistsError:
        return False
    return True


def is_private(path: str) -> bool:
    """Tell whether `path` is a real folder that only this user can enter."""
    try:
        found = os.lstat(path)
    except OSError:
        return False
    return found.st_uid == os.getuid() and found.st_mode & 0o170077 == 0o040000


def temporary_folders() -> list[str]:
    """Return the folders in which a spool may be."""
    # A reader must find a spool without the environment that made it, so TMPDIR comes last.
    folders = ["/tmp", *_registered_temporary_folders(), *own_temporary_folders()]
    return list(dict.fromkeys(folders))


def own_temporary_folders() -> list[str]:
    return list(dict.fromkeys(["/tmp", os.environ.get("TMPDIR", "").rstrip("/") or "/tmp"]))


def _registered_temporary_folders() -> list[str]:
    try:
        with open(in_store(store_files.TEMPORARY_FOLDERS), "rb") as file:
            return os.fsdecode(file.read()).splitlines()
    except OSError:
        return []


def register_temporary_folders(folders: Iterable[str]) -> None:
    """Make every reader and writer of this store look for a spool in `folders` too."""
    known = _registered_temporary_folders()
    if new := [folder for folder in folders if folder != "/tmp" and folder not in known]:
        text = "\n".join(dict.fromkeys([*filter(os.path.isdir, known), *new]))
        make_private_dir(store())
        write_atomically(in_store(store_files.TEMPORARY_FOLDERS), os.fsencode(text), sync=False)


def spool_in(folder: str) -> str:
    return os.path.join(folder, f"harnez-{os.getuid()}-{short_hash(store())}")


def spools() -> list[str]:
    """Return the folders that stood in for the store when it could not be written."""
    return list(filter(is_private, map(spool_in, temporary_folders())))


def store_and_spools() -> list[str]:
    """Return the folders to read from."""
    return [store(), *spools()]


def store_then_spools() -> Iterator[str]:
    """Yield the folders to try a write in. A spool is created only when it is reached."""
    yield store()
    for path in map(spool_in, temporary_folders()):
        try:
            os.mkdir(path, 0o700)
        except OSError:
            pass
        if is_private(path):
            yield path
