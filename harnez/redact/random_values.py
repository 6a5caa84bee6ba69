"""Find values that look generated, wherever they stand, unless they are known to be harmless.

Every text comes through here, so this uses no regular expression.
"""

from __future__ import annotations

from harnez.redact.patterns import DIGITS, IN_VALUE, LOWER

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Literal

    from harnez.redact.shell import Span

    Look = Literal["token", "random", "hex", "id"]
    """A `token` has an issuer's prefix. An `id` has the form of a UUID, ULID or commit's hash."""
    Stretch = tuple[Look, int, int]


_SYMBOLS = "!@#$^*~"
_SEPARATORS = f"-_+/%&{_SYMBOLS}"
_IN_RUN = IN_VALUE + _SEPARATORS
_MIN_CHARS = 12
_MIN_ONE_CASE_CHARS = 14  # harnez's own ids have 12.
_MIN_HEX_CHARS = 14
_MIN_HEX_KEY_CHARS = 20
_COMMIT_CHARS = 40
_ULID_CHARS = 26
_MIN_ISSUED_CHARS = 16
_MIN_SCORE = 5
_MAX_SCORED_CHARS = 200

# The commonest tokens are redacted even in a name or a path, and however few digits they have.
_ISSUERS = {"ghp", "gho", "ghu", "ghs", "pat", "glpat", "sk", "rk", "xoxb", "xoxp", "npm", "hf"}
_ISSUERS_JOINED = ("AKIA", "ASIA", "AIza", "eyJ")

# Each letter, then those that commonly follow it. They make 97% of the pairs in prose and code,
# and 43% of random ones.
_FOLLOWERS = (
    "abcdfgiklmnprstuvwy baeilorsuy cacehiklmorstuy dadeilorsuy eabcdefgilmnopqrstvwxy faefilortuy "
    "gaeghilnorsu haeiortu iabcdefglmnoprstvxz jeos kaeis ladeilopstuy mabdeilmopsu "
    "nacdefgiklnopstuvy oabcdefgijklmnoprstuvw padehiloprstuy qu racdefgiklmnoprstuvy "
    "sacehiklmoprstuwy tacdefhilmoprstuy uabcdefgilmnprst vaeio waehinors xceipt yeinpst ze"
)
_COMMON_PAIRS = {letters[0] + second for letters in _FOLLOWERS.split() for second in letters[1:]}
_TO_CLASSES = bytes.maketrans(
    (LOWER + LOWER.upper() + DIGITS).encode(), b"a" * 26 + b"A" * 26 + b"0" * 10
)
_TO_PARTS = str.maketrans(_SEPARATORS, " " * len(_SEPARATORS))
_HEX = DIGITS + "abcdefABCDEF"
_TO_HEX = bytes.maketrans(_HEX.encode(), b"0" * len(_HEX))
_UUID = b"00000000-0000-0000-0000-000000000000"


def find_random(text: str, is_name: bool = False) -> list[Span]:
    """Return the spans of random values and seed phrases; in a name, only of known tokens."""
    data = text.encode("ascii", "replace")
    spans = [] if is_name else _seed_phrases(text, data)
    for start, end in _runs(data.replace(b"&&", b"  "), _TO_RUNS, _MIN_CHARS):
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
        return _stretches_of(run)
    if run not in _stretches:
        if len(_stretches) > _MAX_REMEMBERED_RUNS:
            _stretches.clear()
        _stretches[run] = _stretches_of(run)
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
    """Tell whether only a dot, or a short part between dots, lies between two random values."""
    is_short = 0 < end - start <= 2 * _MIN_CHARS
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


def _stretches_of(run: str) -> list[Stretch]:
    """Return the stretches of a run of characters that do not read as words or numbers."""
    classes = run.encode().translate(_TO_CLASSES)
    capitals = classes.count(b"A")
    has_odd_digit = b"0a" in classes or b"a0" in classes or b"0-0" in classes
    if not (capitals > 1 or has_odd_digit or b"a" * _MIN_ONE_CASE_CHARS in classes):
        return []
    # A slash is a digit of base64, which is known by its many capitals.
    is_base64 = 5 * capitals > len(run)
    stretches, at = [], 0
    for segment in [run] if is_base64 else run.split("/"):
        if len(segment) >= _MIN_CHARS and (found := _stretch_of(segment)):
            stretches.append((found[0], at + found[1], at + found[2]))
        elif stretches and stretches[-1][2] == at - 1 and _is_short_piece(segment):
            look, start, _ = stretches.pop()
            stretches.append((look, start, at + len(segment)))
        at += len(segment) + 1
    return stretches


def _is_short_piece(segment: str) -> bool:
    """Tell whether what is too short to judge alone may be the rest of a random value."""
    return segment.isalnum() and not segment.islower() and _score(segment) > 2


def _stretch_of(run: str) -> Stretch | None:
    if len(run) == _ULID_CHARS and run.startswith("01") and run.isalnum() and run.isupper():
        return "id", 0, len(run)
    parts = _parts_of(run)
    hashes = _hashes_in(run, parts)
    words = [(start, part) for start, part in parts if not _is_hex(part, 1 if hashes else 7)]
    found = _random_stretch(run, words)
    for number, (start, part) in enumerate(words):
        if part in _ISSUERS or part.startswith(_ISSUERS_JOINED):
            rest = (other for _, other in words[number:])
            if found or any(
                len(other) >= _MIN_ISSUED_CHARS and not other.isalpha() for other in rest
            ):
                return "token", start, max(found[2], start + 1) if found else len(run)
            break
    if found and hashes:
        return "random", min(found[1], hashes[1]), max(found[2], hashes[2])
    return found or hashes


def _parts_of(run: str) -> list[tuple[int, str]]:
    """Split a run into letters and digits, each with its position."""
    parts, at = [], 0
    for part in run.translate(_TO_PARTS).split(" "):
        is_escape = run[at - 1 : at] == "%" and not part[:2].strip(DIGITS + "ABCDEF")
        parts.append((at + 2, part[2:]) if is_escape else (at, part))
        at += len(part) + 1
    return parts


def _is_hex(part: str, length: int) -> bool:
    digits = part.removeprefix("0x").removeprefix("g").removeprefix("h")  # git's and Rust's.
    return len(digits) >= length and not digits.strip(_HEX)


def _hashes_in(run: str, parts: list[tuple[int, str]]) -> Stretch | None:
    """Return the stretch of a run's UUID and long hexadecimal numbers."""
    look: Look = "id"
    at = run.encode().translate(_TO_HEX).find(_UUID)
    edges = [at, at + len(_UUID)] if at >= 0 else []
    for start, part in parts:
        if _is_hex(part, _MIN_HEX_CHARS) and not part.isdigit() and not part.isalpha():
            edges += [start, start + len(part)]
            has_prefix = start > 1 and run[start - 1] in "-_" and part[0] != "g"
            is_commit = len(part.removeprefix("0x").removeprefix("g")) == _COMMIT_CHARS
            if len(part) >= _MIN_HEX_KEY_CHARS and (has_prefix or not is_commit):
                look = "hex"
    return (look, min(edges), max(edges)) if edges else None


def _random_stretch(run: str, parts: list[tuple[int, str]]) -> Stretch | None:
    odd = [(start, part, score) for start, part in parts if (score := _score(part)) > 0]
    if not odd:
        return None
    # An abbreviation at either end, as in `…@db`, is not part of the value.
    inner = [found for found in odd if len(found[1]) > 3 or not found[1].islower()] or odd
    start, end = inner[0][0], inner[-1][0] + len(inner[-1][1])
    length = sum(len(part) for _, part, _ in odd)
    total = sum(max(score - 1, 0) for _, _, score in odd)  # Short words may be odd by chance.
    symbols = sum(map(run.count, _SYMBOLS))
    if run[start:end].islower() or run[start:end].isupper():
        is_random = length >= _MIN_ONE_CASE_CHARS and total >= _MIN_SCORE
    else:
        is_random = length + len(odd) > _MIN_CHARS and total + min(symbols, 3) >= _MIN_SCORE
    if not is_random:
        return None
    # Among many symbols, even what reads as a word is part of a generated password.
    return ("random", 0, len(run)) if symbols > 1 else ("random", start, end)


def _score(part: str) -> float:
    """Add up the evidence that letters and digits were drawn at random. A word's is below zero."""
    total, part = 0.0, part[:_MAX_SCORED_CHARS]
    for at in range(1, len(part)):
        first, second = part[at - 1], part[at]
        if first == second == part[at - 2 : at - 1]:  # Padding, such as xxxx, does not count.
            continue
        if first.isdigit() or second.isdigit():
            total += 1.5 if first.isdigit() != second.isdigit() else 0
        elif first.islower() and second.isupper():
            is_after_word = at > 2 and part[at - 2].islower()
            total += 0 if is_after_word else 2
        elif (first + second).lower() in _COMMON_PAIRS:
            total += 0.25 if second.isupper() and not part.isupper() else -0.75
        else:
            total += 2
    return total


_MAX_REMEMBERED_RUNS = 20_000
_MAX_REMEMBERED_CHARS = 200
_PHRASE_WORDS = 12

# fmt: off
_NOT_IN_PHRASES = {"the", "and", "for", "with", "from", "not", "are", "was", "were", "but", "has",
                   "its", "than", "which", "been", "does", "should", "could", "would", "your"}
"""Common words that the word list of seed phrases lacks."""
# fmt: on

_TO_RUNS = bytes(ord("x" if chr(code) in _IN_RUN else " ") for code in range(256))
_TO_PHRASES = bytes(ord("x" if chr(code).islower() or code == 32 else " ") for code in range(256))
_stretches: dict[str, list[Stretch]] = {}
