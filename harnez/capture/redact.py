"""Take secrets out of text before it is written."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

MASK = "[REDACTED]"


def redact(text: str, patterns: Sequence[str] = ()) -> str:
    """Mask the built-in kinds of secret, and whatever the user's `patterns` match."""
    if not patterns and "--password" not in text:
        return text
    import regex

    try:
        for pattern in (r"(?<=--password[ =])\S+", *patterns):
            text = regex.sub(pattern, MASK, text, timeout=0.1)
    except TimeoutError:
        return MASK
    return text
