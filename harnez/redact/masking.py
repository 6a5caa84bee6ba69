"""Mask all that the finders find in a text, until nothing more is found."""

from __future__ import annotations

import re

from harnez.core.text import without_escapes
from harnez.redact.custom import CustomPatterns
from harnez.redact.find import find_secrets
from harnez.redact.patterns import PASSWORD_LIKE
from harnez.redact.random_values import find_random
from harnez.redact.shell import ShellText, Span
from harnez.redact.triggers import INNER_QUOTES
from harnez.redact.weak_passwords import find_weak_passwords

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

_MAX_PASSES = 6
_MAX_REPEATED_VALUES = 64
_MIN_REPEATED_CHARS = 8


class Masker:
    """Redacts one text. `values` then has what was masked."""

    def __init__(
        self,
        mask: str,
        patterns: Sequence[str],
        fingerprints: Sequence[str],
        key: bytes,
        is_name: bool,
    ) -> None:
        self._mask = mask
        self._patterns = patterns
        self._fingerprints = fingerprints
        self._key = key
        self._is_name = is_name
        self.values: dict[str, None] = {}

    def redact(self, text: str) -> str:
        try:
            self._custom = CustomPatterns(self._patterns)
            return self._redact(text)
        except TimeoutError:
            # The text is lost, but its built-in secrets must still be known to other texts.
            shell = ShellText(text)
            self._note_values(shell, self._find(shell))
            return self._mask

    def _redact(self, text: str) -> str:
        if any(quote in text for quote in INNER_QUOTES):
            text = self._redact_requoted(text)
        # A mask changes what its neighbours look like, so go on until nothing more is found.
        for _ in range(_MAX_PASSES):
            # Colour codes can stand between a name and its value. Harmless text keeps them.
            plain = without_escapes(text)
            masked = self._mask_once(plain)
            if masked == plain:
                masked = text if plain == text else self._mask_once(text)
            if masked == text:
                return text
            text = masked
        return self._mask

    def _redact_requoted(self, text: str) -> str:
        """Read a script that was quoted to be an argument, as for `ssh`, as its own shell will."""
        inner = re.compile("|".join(map(re.escape, INNER_QUOTES)))

        def redact_word(word: re.Match[str]) -> str:
            quote = inner.search(word[1])
            script = inner.sub("'", word[1])
            if not quote or (masked := self._redact(script)) == script:
                return word[0]
            return "'" + masked.replace("'", quote[0]) + word[2]

        return re.sub(rf"'((?:[^']++|{inner.pattern})*+)('?)", redact_word, text)

    def _mask_once(self, text: str) -> str:
        shell = ShellText(text)
        spans = self._find(shell)
        spans += _repeats(text, spans) + self._custom.find(text)
        self._note_values(shell, spans)
        if self._fingerprints:
            from harnez.redact.known_values import find_fingerprinted

            spans += find_fingerprinted(text, self._fingerprints, self._key)
        return shell.mask(spans, self._mask)

    def _find(self, shell: ShellText) -> list[Span]:
        spans = find_secrets(shell) + find_random(shell.text, self._is_name)
        return spans if self._is_name else spans + find_weak_passwords(shell.text)

    def _note_values(self, shell: ShellText, spans: list[Span]) -> None:
        for start, end in spans:
            value = shell.text[start:end]
            if value.strip() and self._mask.strip("[]") not in value:
                self.values[value] = self.values[shell.unquoted(start, end)] = None


def _repeats(text: str, spans: list[Span]) -> list[Span]:
    """Find where a secret stands again without its name, unless it could be an ordinary word."""
    values = dict.fromkeys(text[start:end] for start, end in spans)
    repeats = []
    for value in list(values)[:_MAX_REPEATED_VALUES]:
        is_repeated = len(value) >= _MIN_REPEATED_CHARS and text.count(value) > 1
        if is_repeated and re.match(PASSWORD_LIKE, value):
            start = text.find(value)
            while start >= 0:
                repeats.append((start, start + len(value)))
                start = text.find(value, start + len(value))
    return repeats
