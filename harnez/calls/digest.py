"""Hash text with the store's key, so that sources can agree on it and nobody can guess it."""

from __future__ import annotations

import os

from harnez.core import paths, store_files
from harnez.core.files import read_bytes, remove, write_atomically
from harnez.core.hashing import random_id, short_hash

_keys: dict[str, bytes] = {}


def digest(text: str, key: bytes = b"") -> str:
    # Without the key a short password could be found by trying, so then nothing is hashed.
    return short_hash(text.strip(), key=key) if (key := key or store_key()) else ""


def store_key() -> bytes:
    """Return the store's key, or no bytes where it can be neither read nor made."""
    path = paths.in_store(store_files.KEY)
    if path not in _keys:
        _keys[path] = _read_or_make_key(path)
    return _keys[path]


def _read_or_make_key(path: str) -> bytes:
    try:
        if not os.path.exists(path):
            draft = f"{path}.{random_id()}"
            paths.make_private_dir(os.path.dirname(path))
            write_atomically(draft, os.urandom(32), mode=0o600)
            try:
                os.link(draft, path)  # Of many first writers, one wins.
            except FileExistsError:
                pass
            finally:
                remove(draft)
        return read_bytes(path)[:32]
    except OSError:
        return b""
