"""Find in a stored error the value that was masked in its command.

Redaction version 1 masked a value in the command alone, so the command no longer says what to look
for. Its digest does: that is a keyed hash of the command as it was typed.
"""

import re
from collections.abc import Iterable

from harnez.core.hashing import short_hash
from harnez.redact import MASK
from harnez.redact.base import RANDOM

_MAX_CANDIDATES = 3000
_WORDS = (r"\S+", r"""[^\s"'`]+""", r"""[^\s"'`=:,;()<>\[\]{}]+""", r"[\w-]+", r"(?<=-p)[^\s'\"]+")
_QUOTED = r"""(?=['"`]([^'"`\n]+)['"`])"""


def masked_values(command: str, digest: str | None, key: bytes, texts: Iterable[str]) -> list[str]:
    """Return the words of `texts` that stood, or may have stood, where `command` has masks."""
    if MASK not in command:
        return []
    candidates = _candidates("\n".join(texts))
    for word in candidates[:_MAX_CANDIDATES]:
        if short_hash(command.replace(MASK, word).strip(), key=key) == digest:
            return [word]
    if command.count(MASK) == 1 and digest and key:
        return []
    # With several values, the digest confirms none of them. Random words are the likely ones.
    words = re.findall(r"[\w+-]+", "\n".join(candidates))
    return [
        word for word in dict.fromkeys(words) if re.search(RANDOM, word) and word not in command
    ]


def _candidates(text: str) -> list[str]:
    words = [word for regex in (*_WORDS, _QUOTED) for word in re.findall(regex, text)]
    return list(dict.fromkeys([*words, *(word.rstrip(".,:;!?") for word in words)]))
