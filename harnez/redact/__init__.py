"""Take secrets out of text before it is written.

Substring tests come first. Patterns, and `re` itself, load only when one of them hits.
"""

from __future__ import annotations

from harnez.redact.triggers import has_secret_name, triggered_patterns

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

__all__ = ["MASK", "redact"]

MASK = "[REDACTED]"

_MAX_PASSES = 6
# How a single quote is written between single quotes.
_INNER_QUOTES = ("'\"'\"'", "'\\''")


def redact(text: str, patterns: Sequence[str] = ()) -> str:
    """Mask the built-in kinds of secret, and whatever the user's `patterns` match."""
    if any(quote in text for quote in _INNER_QUOTES):
        text = _redact_requoted(text, patterns)
    if not (patterns or triggered_patterns(text) or has_secret_name(text) or "\x1b[" in text):
        return text
    from harnez.core.text import without_escapes
    from harnez.redact.custom import CustomPatterns
    from harnez.redact.find import find_secrets
    from harnez.redact.shell import ShellText

    def mask(text: str) -> str:
        shell = ShellText(text)
        return shell.mask([*find_secrets(shell), *custom.find(text)], MASK)

    try:
        custom = CustomPatterns(patterns)
        # A mask changes what its neighbours look like, so go on until nothing more is found.
        for _ in range(_MAX_PASSES):
            # Colour codes can stand between a name and its value. Harmless text keeps them.
            plain = without_escapes(text)
            masked = mask(plain)
            if masked == plain:
                masked = text if plain == text else mask(text)
            if masked == text:
                return text
            text = masked
    except TimeoutError:
        pass
    return MASK


def _redact_requoted(text: str, patterns: Sequence[str]) -> str:
    """Read a script that was quoted to be an argument, as for `ssh`, as its own shell will."""
    import re

    inner = re.compile("|".join(map(re.escape, _INNER_QUOTES)))

    def redact_word(word: re.Match[str]) -> str:
        quote = inner.search(word[1])
        script = inner.sub("'", word[1])
        if not quote or (masked := redact(script, patterns)) == script:
            return word[0]
        return "'" + masked.replace("'", quote[0]) + word[2]

    return re.sub(rf"'((?:[^']++|{inner.pattern})*+)('?)", redact_word, text)
