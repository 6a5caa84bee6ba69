"""Run the user's and the project's own patterns, which must not be able to stall a command."""

from __future__ import annotations

import re
import time

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    import regex

    from harnez.redact.shell import Span

PATTERNS_TIMEOUT = 0.25
"""Processor time for all patterns on one text. Waiting for a busy machine does not count."""
MAX_PATTERN_CHARS = 100_000
"""Characters, with each counted repeat written out, which is how `regex` compiles it."""

_PART = r"(?s)\\.|\[\^?\]?(?:\\.|[^\]\\])*\]|\{\s*(\d[\d\s]{0,20})[\d\s,]*\}|."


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


def is_too_large(pattern: str) -> bool:
    """Say whether compiling `pattern`, which no timeout covers, would take too long."""
    if len(pattern) > MAX_PATTERN_CHARS:
        return True
    if "{" not in pattern:
        return False
    groups, last = [0], 0  # The size of each open group, and of what a repeat would apply to.
    for part in re.finditer(_PART, pattern):
        if part[0] == "(":
            groups.append(0)
            continue
        if count := part[1]:
            last *= max(int("".join(count.split())) - 1, 0)
        else:
            last = groups.pop() if part[0] == ")" and len(groups) > 1 else 1
        groups[-1] += last
        if groups[-1] > MAX_PATTERN_CHARS:
            return True
    return False
