"""Take secrets out of text before it is written.

Substring tests come first. Patterns, and `re` itself, load only when one of them hits.

A value that is redacted in a command is redacted in that call's error too:

    prints = fingerprints(secret_values(command, patterns), key)  # Safe to store.
    redact(error, patterns, prints, key)
"""

from __future__ import annotations

from itertools import zip_longest

from harnez.core.errors import Instruction
from harnez.redact.triggers import may_hold_secret

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

REDACTED = "[REDACTED]"
REDACTION_VERSION = 4
"""Raise it when more is redacted than before. Every store then redacts what it holds again."""
_EXCERPT_CHARS = 40


def redact(
    text: str,
    patterns: Sequence[str] = (),
    fingerprints: Sequence[str] = (),
    key: bytes = b"",
    is_name: bool = False,
) -> str:
    """Replace the built-in kinds of secret, what the user's `patterns` match, and known values.

    `key` is the one that the values' `fingerprints` were made with. `is_name` says that the text
    names something, such as a session or a folder. It is then not redacted for its shape.
    """
    if not (patterns or fingerprints or may_hold_secret(text, is_name)):
        return text
    from harnez.redact.redactor import Redaction

    return Redaction(text, tuple(patterns), tuple(fingerprints), key, is_name).text


def redaction_warnings(where: str, field: str, written: str, redacted: str) -> list[Instruction]:
    """Return a warning for the writer if redaction changed a text. It quotes only `redacted`."""
    if written == redacted:
        return []
    first_change = next(at for at, (a, b) in enumerate(zip_longest(written, redacted)) if a != b)
    excerpt = redacted[max(0, first_change - _EXCERPT_CHARS) : first_change + _EXCERPT_CHARS]
    problem = (
        f'what looked like a secret was redacted, first in "{" ".join(excerpt.split())}". If it '
        "was not a secret, say it in other words."
    )
    return [Instruction(where, field, problem)]


def secret_values(text: str, patterns: Sequence[str] = ()) -> list[str]:
    """Return the values that `redact` replaces in `text`, as written and without shell quoting."""
    if not (patterns or may_hold_secret(text, False)):
        return []
    from harnez.redact.redactor import Redaction

    return list(Redaction(text, tuple(patterns), (), b"", False).values)


def fingerprints(values: Sequence[str], key: bytes) -> list[str]:
    """Return short texts by which `redact` finds `values`, and which say nothing without `key`.

    Very short and very common values get none. `key` must not be empty; where nothing is stored,
    a random one will do.
    """
    if not values:
        return []
    from harnez.redact.known_values import make_fingerprints

    return make_fingerprints(values, key)
