"""Run the user's and the project's own patterns, which must not be able to stall a command."""

from __future__ import annotations

import time
from collections.abc import Sequence

from harnez.config.pattern_size import is_too_large
from harnez.redact.shell import Span

TYPE_CHECKING = False
if TYPE_CHECKING:
    import regex

PATTERNS_TIMEOUT = 0.25
"""Processor time for all patterns on one text. Waiting for a busy machine does not count."""


class CustomPatterns:
    """Raises TimeoutError when the patterns cannot all be applied, whatever the reason."""

    def __init__(self, patterns: Sequence[str]) -> None:
        self._compiled: list[regex.Pattern[str]] = []
        if not patterns:
            return
        import regex

        self._deadline = time.thread_time() + PATTERNS_TIMEOUT
        for pattern in patterns:
            if is_too_large(pattern) or time.thread_time() > self._deadline:
                raise TimeoutError
            try:
                self._compiled.append(regex.compile(pattern))
            except Exception as error:  # Besides regex.error: RecursionError, OverflowError…
                raise TimeoutError from error

    def find(self, text: str) -> list[Span]:
        return [span for pattern in self._compiled for span in self._find(pattern, text)]

    def _find(self, pattern: regex.Pattern[str], text: str) -> list[Span]:
        # The library's clock also counts the work of other threads, so its timeout may be early.
        while (left := self._deadline - time.thread_time()) > 0:
            try:
                matches = pattern.finditer(text, timeout=left, concurrent=False)
                return [match.span() for match in matches if match[0]]
            except TimeoutError:
                continue
            except MemoryError:
                break
        raise TimeoutError
