"""Let installs and uninstalls take turns. Each reads files, and writes them back changed."""

import os
from contextlib import AbstractContextManager, nullcontext

from harnez.core import paths
from harnez.textfiles.documents import locked


def install_lock(*, create_store: bool) -> AbstractContextManager[None]:
    """The lock is on the store's folder. Without one, no other install is under way."""
    if create_store:
        paths.make_private_dir(paths.store())
    is_there = os.path.isdir(paths.store()) and os.access(paths.store(), os.R_OK)
    return locked(paths.store()) if is_there else nullcontext()
