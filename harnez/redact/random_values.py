"""Find values that look generated, wherever they stand, unless they are known to be harmless.

Every text comes through here, so this uses no regular expression.
"""

from __future__ import annotations

from harnez.redact.randomness import IN_RUN, IN_VALUE, MIN_CHARS, stretches_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from harnez.redact.randomness import Stretch
    from harnez.redact.shell import Span

_MAX_REMEMBERED_RUNS = 20_000
_MAX_REMEMBERED_CHARS = 200
_PHRASE_WORDS = 12

# fmt: off
_NOT_IN_PHRASES = {"the", "and", "for", "with", "from", "not", "are", "was", "were", "but", "has",
                   "its", "than", "which", "been", "does", "should", "could", "would", "your"}
"""Common words that the word list of seed phrases lacks."""
# fmt: on

_TO_RUNS = bytes(ord("x" if chr(code) in IN_RUN else " ") for code in range(256))
_TO_PHRASES = bytes(ord("x" if chr(code).islower() or code == 32 else " ") for code in range(256))
_stretches: dict[str, list[Stretch]] = {}


def find_random(text: str, is_name: bool = False) -> list[Span]:
    """Return the spans of random values and seed phrases; in a name, only of known tokens."""
    data = text.encode("ascii", "replace")
    spans = [] if is_name else _seed_phrases(text, data)
    for start, end in _runs(data.replace(b"&&", b"  "), _TO_RUNS, MIN_CHARS):
        start = _after_escape(text, start, end)
        for look, left, right in _remembered_stretches(text[start:end]):
            from harnez.redact.harmless import is_harmless

            stretch = start + left, start + right
            if look == "token" or not (is_name or is_harmless(text, look, *stretch)):
                left, right = _whole_value(text, start, *stretch)
                if spans and _is_middle_part(text, spans[-1][1], left):
                    left = spans.pop()[0]
                spans.append((left, right))
    return spans


def _runs(data: bytes, table: bytes, length: int) -> list[Span]:
    """Return the runs of at least `length` characters that `table` turns into x."""
    marks, shortest, runs = data.translate(table) + b" ", b"x" * length, []
    start = marks.find(shortest)
    while start >= 0:
        runs.append((start, end := marks.find(b" ", start)))
        start = marks.find(shortest, end)
    return runs


def _remembered_stretches(run: str) -> list[Stretch]:
    if len(run) > _MAX_REMEMBERED_CHARS:
        return stretches_of(run)
    if run not in _stretches:
        if len(_stretches) > _MAX_REMEMBERED_RUNS:
            _stretches.clear()
        _stretches[run] = stretches_of(run)
    return _stretches[run]


def _after_escape(text: str, start: int, end: int) -> int:
    """Skip the letter of an escaped newline, or the end of a colour code."""
    before = text[start - 1 : start]
    if before == "\\" and text[start] in "nrt":
        return start + 1
    if before in ("[", ";"):
        code, letter, _ = text[start : min(start + 4, end)].partition("m")
        if letter and code.isdigit():
            return start + len(code) + 1
    return start


def _whole_value(text: str, earliest: int, start: int, end: int) -> Span:
    """Widen a random stretch to what is joined to it, such as a prefix or base64's padding."""
    while start > earliest and text[start - 1] in IN_VALUE:
        start -= 1
    if start == earliest and text.startswith(("-p", "-P"), start):
        start += 2  # An option with its value attached.
    while end < len(text) and text[end] in IN_VALUE:
        end += 1
    after = text[end : end + 3]
    padding = len(after) - len(after.lstrip("="))
    return start, end if after[padding : padding + 1].isalnum() else end + padding


def _is_middle_part(text: str, start: int, end: int) -> bool:
    """Say whether only a dot, or a short part between dots, lies between two random values."""
    is_short = 0 < end - start <= 2 * MIN_CHARS
    return (
        is_short
        and text[start] == text[end - 1] == "."
        and not text[start:end].strip(f".{IN_VALUE}")
    )


def _seed_phrases(text: str, data: bytes) -> list[Span]:
    """Find twelve or more words in a row, each of three to eight letters, that are not prose."""
    spans = []
    for at, end in _runs(data, _TO_PHRASES, 4 * _PHRASE_WORDS - 1):
        starts: list[int] = []
        for word in [*text[at:end].split(" "), ""]:
            if 3 <= len(word) <= 8 and word not in _NOT_IN_PHRASES:
                starts.append(at)
            else:
                if len(starts) >= _PHRASE_WORDS:
                    # A phrase has a multiple of three words. Spare ones where a command starts
                    # are its program.
                    is_command = text[max(starts[0] - 2, 0) : starts[0]].strip(" ")[-1:] in "\n;&|("
                    spans.append((starts[len(starts) % 3 if is_command else 0], at - 1))
                starts = []
            at += len(word) + 1
    return spans
