"""Take secrets out of text before it is written.

Substring tests come first. Patterns, and `re` itself, load only when one of them hits.

A value that is masked in a command is masked in that call's error too:

    prints = fingerprints(secret_values(command, patterns), key)  # Safe to store.
    redact(error, patterns, prints, key)
"""

from __future__ import annotations

from harnez.redact.random_values import find_random
from harnez.redact.triggers import INNER_QUOTES, may_hold_secret
from harnez.redact.weak_passwords import find_weak_passwords

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

__all__ = ["MASK", "REDACTION_VERSION", "fingerprints", "redact", "secret_values"]

MASK = "[REDACTED]"
REDACTION_VERSION = 4
"""Raise it when more is masked than before. Every store then redacts what it holds again."""

_latest: list[tuple[object, tuple[str, list[str]]]] = []


def redact(
    text: str,
    patterns: Sequence[str] = (),
    fingerprints: Sequence[str] = (),
    key: bytes = b"",
    is_name: bool = False,
) -> str:
    """Mask the built-in kinds of secret, what the user's `patterns` match, and known values.

    `key` is the one that the values' `fingerprints` were made with. `is_name` says that the text
    names something, such as a session or a folder. It is then not masked for its shape.
    """
    if not (patterns or fingerprints or _needs_a_look(text, is_name)):
        return text
    return _masked(text, tuple(patterns), tuple(fingerprints), key, is_name)[0]


def secret_values(text: str, patterns: Sequence[str] = ()) -> list[str]:
    """Return the values that `redact` masks in `text`, as written and without shell quoting."""
    if not (patterns or _needs_a_look(text, False)):
        return []
    return list(_masked(text, tuple(patterns), (), b"", False)[1])


def _masked(
    text: str, patterns: tuple[str, ...], fingerprints: tuple[str, ...], key: bytes, is_name: bool
) -> tuple[str, list[str]]:
    """Return the masked text and its secrets. Both are wanted in turn, so the last are cached."""
    global _latest
    question = text, patterns, fingerprints, key, is_name
    for asked, answer in _latest:
        if asked == question:
            return answer
    from harnez.redact.masking import Masker

    masker = Masker(MASK, patterns, fingerprints, key, is_name)
    answer = masker.redact(text), list(masker.values)
    _latest = [*_latest[-1:], (question, answer)]
    return answer


def fingerprints(values: Sequence[str], key: bytes) -> list[str]:
    """Return short texts by which `redact` finds `values`, and which say nothing without `key`.

    Very short and very common values get none. `key` must not be empty; where nothing is stored,
    a random one will do.
    """
    if not values:
        return []
    from harnez.redact.known_values import make_fingerprints

    return make_fingerprints(values, key)


def _needs_a_look(text: str, is_name: bool) -> bool:
    if may_hold_secret(text) or "\x1b[" in text or find_random(text, is_name):
        return True
    if not is_name and find_weak_passwords(text):
        return True
    return any(
        quote in text and may_hold_secret(text.replace(quote, "'")) for quote in INNER_QUOTES
    )
