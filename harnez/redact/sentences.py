"""Tell a remark about a secret, "password: field accepts empty string", from a passphrase."""

from __future__ import annotations

import re

# fmt: off
_COMMON_WORDS = {
    "a", "an", "the", "is", "are", "was", "were", "be", "has", "have", "does", "do", "can",
    "cannot", "should", "must", "will", "not", "no", "never", "too", "when", "after", "before",
    "if", "in", "on", "of", "for", "from", "to", "with", "without", "and", "or", "but", "it",
    "this", "that", "field", "value", "empty", "missing", "required", "invalid", "error",
    "failed", "fails",
}
# fmt: on


def is_sentence(value: str, *, is_whole_text: bool) -> bool:
    """`is_whole_text` says that the line stands alone, like a summary and unlike a YAML key."""
    words = value.lower().split()
    if len(words) < 2 or not re.fullmatch(r"[A-Za-z][a-z]*+(?:-[a-z]++)*,?", value.split()[0]):
        return False
    if _COMMON_WORDS.intersection(words):
        return True
    has_verb = any(word.endswith(("s", "ed", "ing")) for word in words[:3])
    return is_whole_text and has_verb
