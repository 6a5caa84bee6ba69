"""List the files below a folder, through symlinks and around their loops."""

import glob
import os
from collections import deque
from collections.abc import Callable, Iterator
from fnmatch import fnmatchcase


def files_below(top: str, on_error: Callable[[str], None] = lambda folder: None) -> Iterator[str]:
    """Yield all that is no folder. A folder with several names is listed once."""
    visited = set()
    pending = deque([top])
    while pending:
        folder = pending.popleft()
        try:
            found = os.stat(folder)
            if (found.st_dev, found.st_ino) in visited:
                continue
            visited.add((found.st_dev, found.st_ino))
            with os.scandir(folder) as listing:
                entries = sorted(listing, key=lambda entry: entry.name)
        except OSError:
            on_error(folder)
            continue
        for entry in entries:
            if entry.is_dir(follow_symlinks=False):
                pending.appendleft(entry.path)
            elif entry.is_symlink() and os.path.isdir(entry.path):
                # Links come last, so that a new one does not give known files another name.
                pending.append(entry.path)
            else:
                yield entry.path


def matching(folder: str, pattern: str) -> list[str]:
    """Match a glob, in which `**/` may stand before the last part. `glob` would follow loops."""
    before, is_recursive, name = pattern.partition("**/")
    tops = glob.glob(os.path.join(glob.escape(folder), before))
    if not is_recursive:
        return sorted(tops)
    files = (path for top in tops for path in files_below(top))
    return sorted(path for path in files if fnmatchcase(os.path.basename(path), name))
