"""Make text safe for a terminal, a message or a shell."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

_ESCAPE = r"\x1b(?:\[[0-?]*+[ -/]*+[@-~]|\][^\x07\x1b\n]*+(?:\x07|\x1b\\)|\([A-Z])"


def without_escapes(text: str) -> str:
    """Drop colours, cursor movements, titles and the targets of links."""
    if "\x1b" not in text:
        return text
    import re

    return re.sub(_ESCAPE, "", text)


def printable(text: str) -> str:
    """Return `text` as one line that cannot steer a terminal."""
    if text.isprintable():
        return text
    return "".join(c if c.isprintable() else c.encode("unicode_escape").decode() for c in text)


def quoted(value: object, limit: int = 80) -> str:
    """Quote someone's value for a message, cut to a readable length."""
    text = str(value)
    return f'"{text}"' if len(text) <= limit else f'"{text[: limit - 1]}…"'


def counted(number: int, noun: str) -> str:
    return f"1 {noun}" if number == 1 else f"{number:,} {noun}s"


def folded_key(key: str) -> str:
    """Return a setting's name as harnez spells it: `Exclude-Projects` is `exclude_projects`."""
    return key.strip().lower().replace("-", "_")


def lower_text(value: object) -> object:
    """Return text trimmed and in lower case, and any other value as it is."""
    return value.strip().lower() if isinstance(value, str) else value


def closest(word: str, options: Iterable[str]) -> list[str]:
    """Return all of `options`, the most like `word` first."""
    from difflib import SequenceMatcher

    return sorted(options, key=lambda o: -SequenceMatcher(None, word.lower(), o.lower()).ratio())


def shell_quote(word: str) -> str:
    """Quote one word for a shell, as `shlex.quote` does without its imports."""
    if word and word.isascii() and all(c.isalnum() or c in "@%+=:,./-_" for c in word):
        return word
    return "'" + word.replace("'", "'\"'\"'") + "'"


def short_count(number: float) -> str:
    """Write 63,412 as 63k, and 1,250,000 as 1.2M."""
    for unit, size in (("B", 1e9), ("M", 1e6), ("k", 1e3)):
        if number >= size * 0.9995:
            return f"{number / size:.{int(number < 9.95 * size)}f}{unit}"
    return f"{number:.0f}"
