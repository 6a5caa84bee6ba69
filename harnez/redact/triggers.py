"""Decide by substring tests alone which patterns a text could match. Most texts match none."""

from __future__ import annotations

from harnez.core.phrases import Phrases
from harnez.redact.base import SecretPattern
from harnez.redact.patterns import CONTEXT_PATTERNS

INNER_QUOTES = ("'\"'\"'", "'\\''")
"""How a single quote is written between single quotes."""

_RUN = b"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+"
_TO_RUNS = bytes.maketrans(_RUN, b"x" * len(_RUN))
_LONG_RUN = b"x" * 16  # Every vendor's token holds one.
_COLON_TO_EQUALS = bytes.maketrans(b":", b"=")
_LIST_PUNCTUATION = str.maketrans("'\",[\\", "     ")
# A space stands for the end of the name.
_SECRET_WORDS = (
    *("pass", "pwd", "pw ", "secret", "token", "key", "credential"),
    *("auth ", "pat ", "sig ", "signature ", "sessionid ", "psk "),
)

_tables: dict[str, tuple[Phrases, dict[str, list[SecretPattern]]]] = {}
"""The triggers of each table of patterns, and the patterns that each one stands for."""
_last: tuple[str, list[SecretPattern]] = "", []


def may_hold_secret(text: str) -> bool:
    if triggered_patterns(text) or has_secret_name(text):
        return True
    commands = lists_as_commands(text)
    return bool(commands and triggered_patterns(commands))


def lists_as_commands(text: str) -> str:
    """Return a rough copy in which `'a', 'b'` reads as `a b`; nothing if the text has no list."""
    if "'," not in text and '",' not in text and '["' not in text and "')," not in text:
        return ""
    plain = text.replace(" b'", " ").replace("'),", " ")
    return " ".join(plain.translate(_LIST_PUNCTUATION).split())


def triggered_patterns(text: str) -> list[SecretPattern]:
    """A text that needs a look is asked about again at once, so the last answer is kept."""
    global _last
    if (last := _last)[0] != text:
        last = _last = text, _triggered_patterns(text)
    return last[1]


def _triggered_patterns(text: str) -> list[SecretPattern]:
    patterns = []
    if " " in text or ":" in text or "=" in text or "<" in text or "(" in text:  # Not a path.
        lower = text.lower()
        for pattern in _look_up("context", lower):
            if all(any(part in lower for part in group) for group in pattern.also):
                patterns.append(pattern)
    if _LONG_RUN in text.encode("ascii", "replace").translate(_TO_RUNS):
        patterns += _look_up("tokens", text)
    return patterns


def _look_up(table: str, text: str) -> list[SecretPattern]:
    if table not in _tables:
        by_trigger: dict[str, list[SecretPattern]] = {}
        for pattern in _patterns_of(table):
            for trigger in pattern.triggers:
                by_trigger.setdefault(trigger, []).append(pattern)
        _tables[table] = Phrases(by_trigger), by_trigger
    triggers, by_trigger = _tables[table]
    return [pattern for trigger in triggers.found_in(text) for pattern in by_trigger[trigger]]


def _patterns_of(table: str) -> tuple[SecretPattern, ...]:
    if table == "context":
        return CONTEXT_PATTERNS
    from harnez.redact.tokens import TOKEN_PATTERNS

    return TOKEN_PATTERNS


def has_secret_name(text: str) -> bool:
    """Say whether a name that is given a value, an option or a table's cell could be a secret's."""
    names = []
    if "=" in text or ":" in text:
        # The last word before the sign is the name in `a=`, `"a" :`, `env['a']=` and `a: str =`.
        plain = text.replace("::", " ").encode("ascii", "replace")
        parts = plain.translate(_COLON_TO_EQUALS, b"\"'\\]").decode().split("=")
        names = [word for part in parts[:-1] for word in part.rsplit(None, 1)[-1:]]
    if "-" in text and (" " in text or "\t" in text or "," in text):
        names += [word for word in text.replace(",", " ").split() if "-" in word[:4]]
    if "\n" in text or "\t" in text or "  " in text or text[:1] in "|│┃║":
        names += _names_in_tables(text)
    if not names:
        return False
    joined = f"{' '.join(names)} ".lower().replace("tokens", "").replace("keyerror", "")
    for word in _SECRET_WORDS:  # noqa: SIM110 (a generator would double the time)
        if word in joined:
            return True
    return False


def _names_in_tables(text: str) -> list[str]:
    if "-+-" in text or "│" in text or "┃" in text or "║" in text:
        return text.split()
    names = []
    for line in text.split("\n"):
        words = line.split(None, 3)
        if len(words) == 2 or (len(words) == 3 and words[1] == "|") or "  " in line.lstrip():
            names.append(words[0])
        elif words and words[0].startswith("|"):
            names += line.replace("|", " ").split()
    return names
