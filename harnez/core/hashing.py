"""Short, stable names for things."""

from __future__ import annotations

import os

# hashlib loads OpenSSL, which costs more than the rest of the hot path together.
from _blake2 import blake2b

ALPHABET = "0123456789abcdefghjkmnpqrstvwxyz"
_TO_ALPHABET = (ALPHABET * 8).encode()


def short_hash(*parts: str, key: bytes = b"") -> str:
    """Return 12 characters (60 bits) that depend only on `parts` and `key`."""
    data = "\0".join(parts).encode(errors="surrogatepass")
    return blake2b(data, digest_size=12, key=key).digest().translate(_TO_ALPHABET).decode()


def random_id() -> str:
    return os.urandom(12).translate(_TO_ALPHABET).decode()
