"""Tell a generated value from a name that a person wrote, by its characters alone."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Literal

    Look = Literal["token", "random", "hex", "id"]
    """A `token` has an issuer's prefix. An `id` has the form of a UUID, ULID or commit's hash."""
    Stretch = tuple[Look, int, int]

LOWER = "abcdefghijklmnopqrstuvwxyz"
DIGITS = "0123456789"
_SYMBOLS = "!@#$^*~"
_SEPARATORS = f"-_+/%&{_SYMBOLS}"
IN_VALUE = f"{LOWER}{LOWER.upper()}{DIGITS}-_+"
IN_RUN = IN_VALUE + _SEPARATORS
MIN_CHARS = 12
_MIN_ONE_CASE_CHARS = 14  # harnez's own ids have 12.
_MIN_HEX_CHARS = 14
_MIN_HEX_KEY_CHARS = 20
_COMMIT_CHARS = 40
_ULID_CHARS = 26
_MIN_ISSUED_CHARS = 16
_MIN_SCORE = 5
_MAX_SCORED_CHARS = 200

# The commonest tokens are masked even in a name or a path, and however few digits they have.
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


def stretches_of(run: str) -> list[Stretch]:
    """Return the stretches of a run of `IN_RUN` characters that do not read as words or numbers."""
    classes = run.encode().translate(_TO_CLASSES)
    capitals = classes.count(b"A")
    has_odd_digit = b"0a" in classes or b"a0" in classes or b"0-0" in classes
    if not (capitals > 1 or has_odd_digit or b"a" * _MIN_ONE_CASE_CHARS in classes):
        return []
    # A slash is a digit of base64, which is known by its many capitals.
    is_base64 = 5 * capitals > len(run)
    stretches, at = [], 0
    for segment in [run] if is_base64 else run.split("/"):
        if len(segment) >= MIN_CHARS and (found := _stretch_of(segment)):
            stretches.append((found[0], at + found[1], at + found[2]))
        elif stretches and stretches[-1][2] == at - 1 and _is_short_piece(segment):
            look, start, _ = stretches.pop()
            stretches.append((look, start, at + len(segment)))
        at += len(segment) + 1
    return stretches


def _is_short_piece(segment: str) -> bool:
    """Say whether what is too short to judge alone may be the rest of a random value."""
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
        is_random = length + len(odd) > MIN_CHARS and total + min(symbols, 3) >= _MIN_SCORE
    if not is_random:
        return None
    # Among many symbols, even what reads as a word is part of a generated password.
    return ("random", 0, len(run)) if symbols > 1 else ("random", start, end)


def _score(part: str) -> float:
    """Add up the evidence that letters and digits were drawn at random. A word's is below zero."""
    total, part = 0.0, part[:_MAX_SCORED_CHARS]
    for at in range(1, len(part)):
        first, second = part[at - 1], part[at]
        if first == second == part[at - 2 : at - 1]:  # Padding, such as xxxx, is no evidence.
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
