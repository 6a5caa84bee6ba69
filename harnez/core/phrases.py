"""Find which of many phrases a text holds."""

from __future__ import annotations

import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

    from ahocorasick_rs import BytesAhoCorasick

# `exec` and the hooks read too few texts for the library to pay for its loading.
# It has no wheel for Python 3.15, so it is not installed there.
TEXTS_BEFORE_AUTOMATON = 100


class Phrases:
    def __init__(self, phrases: Iterable[str]) -> None:
        self._phrases = list(dict.fromkeys(phrases))
        self._text_count = 0
        self._automaton: BytesAhoCorasick | None = None

    def found_in(self, text: str) -> list[str]:
        """Return those that are part of `text`, in the order in which they were given."""
        if self._automaton is None:
            self._text_count += 1
            if self._text_count <= TEXTS_BEFORE_AUTOMATON or sys.version_info >= (3, 15):
                return [phrase for phrase in self._phrases if phrase in text]
            from ahocorasick_rs import BytesAhoCorasick

            self._automaton = BytesAhoCorasick(map(str.encode, self._phrases))
        # As bytes, since a command's arguments need not be valid Unicode.
        data = text.encode(errors="surrogatepass")
        matches = self._automaton.find_matches_as_indexes(data, overlapping=True)
        return [self._phrases[index] for index in sorted({match[0] for match in matches})]
