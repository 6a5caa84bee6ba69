"""Take secrets out of text before it is written.

Substring tests come first. Patterns, and `re` itself, load only when one of them hits.
"""

from __future__ import annotations

from harnez.capture.redact.triggers import names_a_secret, triggered_rules

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

__all__ = ["MASK", "redact"]

MASK = "[REDACTED]"

_MOST_PASSES = 6


def redact(text: str, patterns: Sequence[str] = ()) -> str:
    """Mask the built-in kinds of secret, and whatever the user's `patterns` match."""
    if not (patterns or triggered_rules(text) or names_a_secret(text) or "\x1b[" in text):
        return text
    from harnez.capture.redact.custom import CustomPatterns
    from harnez.capture.redact.find import find_secrets
    from harnez.capture.redact.shell import ShellText
    from harnez.capture.terminal import without_escapes

    def mask(text: str) -> str:
        shell = ShellText(text)
        return shell.mask([*find_secrets(shell), *custom.find(text)], MASK)

    try:
        custom = CustomPatterns(patterns)
        # A mask changes what its neighbours look like, so go on until nothing more is found.
        for _ in range(_MOST_PASSES):
            # Colour codes can stand between a name and its value. They go only if there is one.
            plain = without_escapes(text)
            masked = mask(plain)
            if masked == plain and (plain == text or (masked := mask(text)) == text):
                return text
            text = masked
    except TimeoutError:
        pass
    return MASK
