"""Replace all that the finders find in a text, until nothing more is found."""

import re
from functools import lru_cache

from harnez.core.text import without_escapes
from harnez.redact import REDACTED
from harnez.redact.custom import CustomPatterns
from harnez.redact.matches import find_by_patterns, find_in_argument_lists
from harnez.redact.names import find_named, find_nearby
from harnez.redact.password_files import find_password_files
from harnez.redact.patterns import PASSWORD_LIKE
from harnez.redact.random_values import find_random
from harnez.redact.shell import ShellText, Span
from harnez.redact.tables import find_in_tables
from harnez.redact.triggers import INNER_QUOTES, has_list, has_secret_name, may_write_password
from harnez.redact.weak_passwords import find_weak_passwords

_MAX_PASSES = 6
_MAX_REPEATED_VALUES = 64
_MIN_REPEATED_CHARS = 8


@lru_cache(maxsize=2)  # A command's redacted text is wanted first, and then its secrets.
class Redaction:
    """One `text` without its secrets, and the `values` that were taken out of it."""

    def __init__(
        self,
        text: str,
        patterns: tuple[str, ...],
        fingerprints: tuple[str, ...],
        key: bytes,
        is_name: bool,
    ) -> None:
        self._fingerprints, self._key, self._is_name = fingerprints, key, is_name
        self.values: dict[str, None] = {}
        try:
            self._custom = CustomPatterns(patterns)
            self.text = self._redact(text)
        except TimeoutError:
            # The text is lost, but its built-in secrets must still be known to other texts.
            shell = ShellText(text)
            self._note_values(shell, _find_built_in(shell, is_name))
            self.text = REDACTED

    def _redact(self, text: str) -> str:
        if any(quote in text for quote in INNER_QUOTES):
            text = self._redact_requoted(text)
        # A replacement changes what its neighbours look like, so go on until nothing is found.
        for _ in range(_MAX_PASSES):
            # Colour codes can stand between a name and its value. Harmless text keeps them.
            plain = without_escapes(text)
            redacted = self._redact_once(plain)
            if redacted == plain:
                redacted = text if plain == text else self._redact_once(text)
            if redacted == text:
                return text
            text = redacted
        return REDACTED

    def _redact_requoted(self, text: str) -> str:
        """Redact each script that is quoted as an argument, as for `ssh`, without that quoting."""
        inner = re.compile("|".join(map(re.escape, INNER_QUOTES)))

        def redact_word(word: re.Match[str]) -> str:
            quote = inner.search(word[1])
            script = inner.sub("'", word[1])
            if not quote or (redacted := self._redact(script)) == script:
                return word[0]
            return "'" + redacted.replace("'", quote[0]) + word[2]

        return re.sub(rf"'((?:[^']++|{inner.pattern})*+)('?)", redact_word, text)

    def _redact_once(self, text: str) -> str:
        shell = ShellText(text)
        spans = _find_built_in(shell, self._is_name)
        spans += _repeats(text, spans) + self._custom.find(text)
        self._note_values(shell, spans)
        if self._fingerprints:
            from harnez.redact.known_values import find_fingerprinted

            spans += find_fingerprinted(text, self._fingerprints, self._key)
        return shell.replace(spans, REDACTED)

    def _note_values(self, shell: ShellText, spans: list[Span]) -> None:
        for start, end in spans:
            value = shell.text[start:end]
            if value.strip() and REDACTED.strip("[]") not in value:
                self.values[value] = self.values[shell.unquoted(start, end)] = None


def _find_built_in(shell: ShellText, is_name: bool) -> list[Span]:
    text, spans = shell.text, find_by_patterns(shell)
    if has_secret_name(text):
        spans += find_named(shell) + find_in_tables(shell)
    if may_write_password(text):
        spans += find_password_files(shell)
    spans += find_nearby(shell)
    if has_list(text):
        spans += find_in_argument_lists(text)
    spans += find_random(text, is_name)
    return spans if is_name else spans + find_weak_passwords(text)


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
