"""Read, replace and lock files safely."""

from __future__ import annotations

import os
import time

from harnez.core.errors import HarnezError, Instruction
from harnez.core.hashing import random_id

MAX_TEXT_FILE_BYTES = 4 << 20

_LOCK_POLL_SECONDS = 0.005


def encoding_of(data: bytes) -> str:
    """Name the codec that writes `data` back as it was, with or without a byte-order mark."""
    return "utf-8-sig" if data.startswith(b"\xef\xbb\xbf") else "utf-8"


def read_bytes(path: str | os.PathLike[str], limit: int = MAX_TEXT_FILE_BYTES) -> bytes:
    """Read a whole file of at most `limit` bytes. A FIFO or device in its place cannot stall."""
    with open(path, "rb", buffering=0, opener=lambda p, f: os.open(p, f | os.O_NONBLOCK)) as file:
        found = os.fstat(file.fileno())
        if found.st_mode & 0o170000 != 0o100000:
            problem = "this is not a regular file. Put a text file in its place."
        elif found.st_size > limit:
            problem = f"the file is larger than {limit:,} bytes. Shorten it; none of it was read."
        else:
            return file.readall()
    raise HarnezError(Instruction(os.fspath(path), "file", problem))


def read_text(
    path: str | os.PathLike[str], limit: int = MAX_TEXT_FILE_BYTES, *, errors: str = "strict"
) -> str:
    """Read UTF-8 text, without its byte-order mark and with `\\n` line ends.

    Pass `errors="replace"` for a file of another program's, which that program reads anyway.
    """
    return decode_text(read_bytes(path, limit), os.fspath(path), errors=errors)


def decode_text(data: bytes, where: str = "stdin", *, errors: str = "strict") -> str:
    """Decode bytes as `read_text` does. An error names them as `where`."""
    try:
        text = data.decode("utf-8-sig", errors)
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        problem = (
            f"line {line} is not UTF-8, so the text is in another encoding, such as UTF-16 or "
            "Windows-1252. Save it as UTF-8."
        )
        raise HarnezError(Instruction(where, "file", problem)) from None
    return text.replace("\r\n", "\n").replace("\r", "\n")


def write_atomically(
    path: str | os.PathLike[str], content: str | bytes, *, mode: int = 0o666, sync: bool = True
) -> None:
    """Replace a file's content. A symlink stays a symlink, and permissions stay too.

    `mode` applies to a new file. Pass `sync=False` for a file that can be made again.
    """
    target = os.path.realpath(path)
    os.makedirs(os.path.dirname(target), exist_ok=True)
    draft = os.path.join(os.path.dirname(target), f".{random_id()}.tmp")
    try:
        with open(draft, "xb", opener=lambda p, flags: os.open(p, flags, mode)) as file:
            if os.path.exists(target):
                os.fchmod(file.fileno(), os.stat(target).st_mode & 0o7777)
            file.write(content.encode() if isinstance(content, str) else content)
            file.flush()
            if sync:
                os.fsync(file.fileno())
        os.replace(draft, target)
    except BaseException:
        remove(draft)
        raise


def remove(path: str | os.PathLike[str]) -> None:
    """Delete a file if it is there and may be deleted."""
    try:
        os.unlink(path)
    except OSError:
        pass


def is_inside(path: str | os.PathLike[str], folder: str | os.PathLike[str]) -> bool:
    """Tell whether `path`, with its symlinks followed, is `folder` or lies under it."""
    top = os.path.realpath(folder)
    return os.path.commonpath([top, os.path.realpath(path)]) == top


def is_gits_own(path: str | os.PathLike[str], top: str) -> bool:
    """Tell whether `path`, which is inside `top`, leads into a git folder there.

    Git never checks files out into one, but a clone's symlink or setting can point into it.
    """
    here, top = os.path.realpath(path), os.path.realpath(top)
    while here.startswith(top):
        is_git_dir = os.path.isfile(f"{here}/HEAD") and os.path.isdir(f"{here}/objects")
        if is_git_dir or (here != top and os.path.basename(here).lower() == ".git"):
            return True
        if here == top:
            break
        here = os.path.dirname(here)
    return False


def try_lock(fd: int, *, shared: bool = False, timeout: float = 0.0) -> bool:
    """Lock an open file or folder until it is closed. Return False if `timeout` passes first.

    The kernel drops a lock when its holder dies, so a kill leaves nothing stale.
    """
    import fcntl  # `exec` takes no lock.

    deadline = time.monotonic() + timeout
    while True:
        try:
            fcntl.flock(fd, (fcntl.LOCK_SH if shared else fcntl.LOCK_EX) | fcntl.LOCK_NB)
        except BlockingIOError:
            if time.monotonic() >= deadline:
                return False
            time.sleep(_LOCK_POLL_SECONDS)
        else:
            return True
