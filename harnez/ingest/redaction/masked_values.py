"""Find in a stored error the value that was masked in its command.

Redaction version 1 masked a value in the command alone, so the command no longer says what to look
for. Its digest does: that is a keyed hash of the command as it was typed.
"""

import re
from collections.abc import Iterable
from urllib.parse import unquote

from harnez.core.hashing import short_hash
from harnez.core.text import without_escapes
from harnez.redact import MASK
from harnez.redact.patterns import PASSWORD_LIKE, RANDOM

_MAX_CANDIDATES = 3000
_MAX_PREFIX_CHARS = 8  # As in /bot<token>/getMe.
_MIN_PASSWORD_CHARS = 8
_WORDS = (r"\S+", r"""[^\s"'`]+""", r"""[^\s"'`=:,;()<>\[\]{}]+""", r"[\w-]+", r"(?<=-p)[^\s'\"]+")
_QUOTED = r"""(?=['"`]([^'"`\n]+)['"`])"""


def masked_values(command: str, digest: str | None, key: bytes, texts: Iterable[str]) -> list[str]:
    """Return the words of `texts` that stood, or may have stood, where `command` has masks."""
    if MASK not in command:
        return []
    candidates = _candidates(without_escapes("\n".join(texts)))
    random = [word for word in candidates if re.search(RANDOM, word)]
    endings = (word[at:] for word in random for at in range(1, _MAX_PREFIX_CHARS + 1))
    for word in [*candidates, *endings][:_MAX_CANDIDATES]:
        if short_hash(command.replace(MASK, word).strip(), key=key) == digest:
            return [word]
    if command.count(MASK) == 1 and digest and key:
        return []
    # With several values, the digest confirms none of them.
    words = re.findall(r"[\w+-]+", "\n".join(candidates))
    return [word for word in dict.fromkeys(words) if _may_be_secret(word) and word not in command]


def _may_be_secret(word: str) -> bool:
    is_long = len(word) >= _MIN_PASSWORD_CHARS
    return bool(re.search(RANDOM, word) or (is_long and re.match(PASSWORD_LIKE, word)))


def _candidates(text: str) -> list[str]:
    words = [word for regex in (*_WORDS, _QUOTED) for word in re.findall(regex, text)]
    words += [word.rstrip(".,:;!?") for word in words]
    return list(dict.fromkeys([*words, *map(unquote, words)]))
