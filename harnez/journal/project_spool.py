"""The last resort for events, in a sandbox that can write nowhere but in the project.

The next hook or report that runs there outside the sandbox moves them to the store.
"""

import os
from collections.abc import Callable

from harnez.core import paths
from harnez.core.hashing import random_id, short_hash


def _folder(root: str) -> str:
    # With the inode in its name, a cloned or unpacked project cannot bring such a folder along.
    return os.path.join(root, f".harnez-{short_hash(paths.store(), str(os.stat(root).st_ino))}")


def spool_file(root: str) -> str:
    """Return the file to append to, in a folder that git ignores."""
    folder = paths.make_private_dir(_folder(root))
    if not paths.is_private(folder):
        raise PermissionError(folder)
    with open(os.path.join(folder, ".gitignore"), "wb") as ignore:
        ignore.write(b"*\n")
    return os.path.join(folder, "events.jsonl")


def collect(root: str, keep: Callable[[bytes], None]) -> None:
    """Hand the spool's lines to `keep`, and delete those that it took."""
    try:
        folder = _folder(root)
        if not paths.is_private(folder):
            return
        keep(b"\n")  # Still in the sandbox, this fails before anything is touched.
        for name in sorted(os.listdir(folder)):
            if name.endswith(".jsonl"):
                # A writer that finds its file renamed writes again; see writer.py.
                sealed = os.path.join(folder, f"{random_id()}.jsonl")
                os.rename(os.path.join(folder, name), sealed)
                with open(sealed, "rb") as file:
                    keep(file.read())
                os.unlink(sealed)
        if os.listdir(folder) == [".gitignore"]:
            os.unlink(os.path.join(folder, ".gitignore"))
            os.rmdir(folder)
    except OSError:
        pass
