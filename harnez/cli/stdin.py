"""Standard input, which a caller may have closed."""

import sys


def is_terminal() -> bool:
    """Tell whether there is a person to ask."""
    return sys.stdin is not None and sys.stdin.isatty()


def read_stdin(limit: int = -1) -> bytes:
    """Return up to `limit` bytes of standard input.

    A closed input reads as an empty one.
    """
    return sys.stdin.buffer.read(limit) if sys.stdin else b""
