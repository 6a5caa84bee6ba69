"""Take secrets out of text before it is written.

Substring tests come first, here. Patterns, and `re` itself, load only when one of them hits.
"""

from __future__ import annotations

from harnez.capture.redact.rules import RULES

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from harnez.capture.redact.rules import Rule

__all__ = ["MASK", "redact"]

MASK = "[REDACTED]"

_MOST_PASSES = 6
_BY_TRIGGER = [(trigger, rule) for rule in RULES for trigger in rule.triggers]
_RUN = b"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+"
_TO_RUNS = bytes.maketrans(_RUN, b"x" * len(_RUN))
_LONG_RUN = b"x" * 16  # Every vendor's token holds one.
_NAME_ENDS = ("password", "passwd", "phrase", "pass", "pwd", "pw", "secret", "token", "key")
_NAME_ENDS_TOO = ("credential", "credentials", "auth", "pat", "sig", "signature", "sessionid")
_NAME_TRIGGERS = [f"{end}=" for end in _NAME_ENDS + _NAME_ENDS_TOO]
_INNER_TRIGGERS = ("password", "secret", "token_", "key_", "pass_")
_FLAG_TRIGGERS = ("pass", "pwd", "secret", "token", "key", "credential", "auth")
_COLON_TO_EQUALS = bytes.maketrans(b":", b"=")


def redact(text: str, patterns: Sequence[str] = ()) -> str:
    """Mask the built-in kinds of secret, and whatever the user's `patterns` match."""
    if not (patterns or any(_suspects(text)) or "\x1b[" in text):
        return text
    from harnez.capture.redact.custom import CustomPatterns
    from harnez.capture.redact.find import find_secrets
    from harnez.capture.redact.shell import ShellText
    from harnez.capture.terminal import without_escapes

    def mask(text: str) -> str:
        shell = ShellText(text)
        return shell.mask([*find_secrets(shell, *_suspects(text)), *custom.find(text)], MASK)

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


def _suspects(text: str) -> tuple[list[Rule], bool]:
    """Return the rules that could match, and whether a name could be given a secret value."""
    lower = text.lower()
    rules = [r for trigger, r in _BY_TRIGGER if trigger in lower and r.could_match(lower)]
    if _LONG_RUN in text.encode("ascii", "replace").translate(_TO_RUNS):
        from harnez.capture.redact.tokens import BY_TRIGGER

        rules += [rule for trigger, rule in BY_TRIGGER if trigger in text]
    return rules, _has_assignment(lower) or _has_flag(lower)


def _has_assignment(lower: str) -> bool:
    if "=" not in lower and ":" not in lower:
        return False
    # `"Token2" : x` and `env['TOKEN']=x` both come to hold `token=`.
    plain = lower.replace("::", "/").encode("ascii", "replace")
    folded = plain.translate(_COLON_TO_EQUALS, b" \t\"'\\]0123456789").decode()
    names = folded.rpartition("=")[0] + "="
    return any(map(names.__contains__, _NAME_TRIGGERS)) or (
        any(map(names.__contains__, _INNER_TRIGGERS)) and _has_inner_name(lower)
    )


def _has_inner_name(lower: str) -> bool:
    """Tell `SECRET_KEY_BASE=x` from `pytest test_token_limit.py --tb=short`."""
    parts = lower.replace(":", "=").split("=")[:-1]
    names = [word.rpartition(".")[2] for part in parts for word in part.rsplit(None, 1)[-1:]]
    return any(map(" ".join(names).__contains__, _INNER_TRIGGERS))


def _has_flag(lower: str) -> bool:
    if "-" not in lower or not any(map(lower.__contains__, _FLAG_TRIGGERS)):
        return False
    flags = " ".join(word for word in lower.split() if word.lstrip("[(\\\"'")[:1] == "-")
    return any(map(flags.__contains__, _FLAG_TRIGGERS))
