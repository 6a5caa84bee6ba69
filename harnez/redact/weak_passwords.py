"""Find words that have the shape of a password that a person chose, such as `Summer2024!`.

Every text comes through here, so this uses no regular expression.
"""

from __future__ import annotations

from harnez.core.hashing import ALPHABET
from harnez.redact.patterns import DIGITS, LOWER

TYPE_CHECKING = False
if TYPE_CHECKING:
    from harnez.redact.shell import Span

_MIN_CHARS, _MAX_CHARS = 6, 40
_MIN_LETTERS = 4
_MIN_HASH_CHARS = 7
_MAX_LEAD_CHARS = 80
_LETTERS = LOWER + LOWER.upper()
_SYMBOLS = "!@#$%^&*"
_QUOTES = ("'", '"')
_OWN_ID_CHARS = 12
_OWN_ID_LABELS = ("call", "call was", "signature")

# fmt: off
_LOGIN_WORDS = ("passw", "passp", "pass ", "pass=", "pass:", "pw", "secret", "credential", "login",
                "log-in", "signin", "sign-in", "auth ", "auth(", "user ", "user(", "username",
                "admin", "root:", "user:", "key ", "key=", "token ", "register ", "account ",
                "crypt", "connect(", " /p ", "wifi", "fill ", "fill(", ".com ", ".com'", '.com"')
"""The last three stand for an email address."""
_PROSE_WORDS = (" a ", " the ", " for ", " to ", " by ", " and ", " in ", " of ", " with ")
_NUMBERS_IN_TERMS = {"16", "32", "64", "86", "128", "256", "384", "512", "1252", "1305", "8601",
                     "25519", *map(str, range(310, 320))}
"""As in Int32, sha256 and python312."""
# fmt: on


def _table(classes: dict[str, str]) -> bytes:
    """Return a table that turns characters into their class's mark, and all others into a space."""
    marks = {letter: mark for mark, letters in classes.items() for letter in letters}
    return "".join(marks.get(chr(code), " ") for code in range(256)).encode()


_TO_CLASSES = _table({"a": _LETTERS, "0": DIGITS + _SYMBOLS, "-": "-_+?./\\~"})
_TO_CASES = _table({"a": LOWER, "A": LOWER.upper()})
_TO_NUMBERS = _table({digit: digit for digit in DIGITS})
_TO_WORDS = _table({letter: letter for letter in _LETTERS})


def find_weak_passwords(text: str) -> list[Span]:
    spans = []
    for start, end in _mixed_words(text):
        word = text[start:end].removesuffix("\\n").removesuffix("\\r").rstrip(".&\\")
        stem, dot, ending = word.partition(".")
        if "\\" in word or (dot and not (stem.isalpha() and ending.isdigit())):
            continue  # A pattern, a file, a host or a version.
        if word.startswith("-p"):
            start, word = start + 2, word[2:]  # An option with its value attached.
        if text[end : end + 1] == "=":
            word = word.partition("&")[0]  # The rest is a query's next name.
        has_host = text[start - 1 : start] == ":" and word.rpartition("@")[2][:1].isalpha()
        word = (has_host and word.rpartition("@")[0]) or word
        end = start + len(word)
        before = text[max(start - _MAX_LEAD_CHARS, 0) : start].rpartition("\n")[2]
        after = text[end : end + 2]
        if _is_syntax(word, before, after) or _is_own_id(word, before):
            continue
        if _is_password(word) or (_may_be_password(word, before, after) and _is_in_login(before)):
            spans.append((start, end))
    return spans


def _mixed_words(text: str) -> list[Span]:
    """Return the words in which a letter meets a digit or symbol, or a small letter a capital."""
    data = text.encode("ascii", "replace").replace(b"&&", b"  ")
    classes, cases = data.translate(_TO_CLASSES) + b" ", data.translate(_TO_CASES)
    words = {}
    for marks, pair in ((classes, b"a0"), (classes, b"0a"), (classes, b"a-0"), (cases, b"aA")):
        at = marks.find(pair)
        while at >= 0:
            start, end = classes.rfind(b" ", 0, at) + 1, classes.find(b" ", at)
            if _MIN_CHARS <= end - start <= _MAX_CHARS:
                word = text[start:end]
                # Most are paths, or the names of what code calls and indexes.
                if "/" not in word and text[end : end + 1] not in ("(", "[", "{"):
                    words[start] = end
            at = marks.find(pair, end)
    return list(words.items())


def _is_syntax(word: str, before: str, after: str) -> bool:
    """Tell whether a word is an option, variable, pattern, hash or name that code makes use of."""
    if len(word) < _MIN_CHARS or not word[0].isalnum() or not word.isascii():
        return True
    if after[:1] == "=" or after in (" =", "::") or before[-2:] in ("\x1b[", "::"):
        return True
    is_hex = len(word) >= _MIN_HASH_CHARS and not word.strip(f"{DIGITS}abcdefABCDEFx-^?")
    return is_hex or "-$" in word or "**" in word or ("+" in word and word.islower())


def _is_own_id(word: str, before: str) -> bool:
    """Tell whether a word is labelled as an id of harnez's. One in 70 has a password's shape."""
    has_form = len(word) == _OWN_ID_CHARS and not word.strip(ALPHABET)
    return has_form and before.lower().rstrip(": ").endswith(_OWN_ID_LABELS)


def _is_password(word: str) -> bool:
    """Tell whether a word has letters with a number, or with a digit and a symbol."""
    if word.isalpha():
        return False
    data = word.encode()
    numbers = data.translate(_TO_NUMBERS).decode().split()
    words = data.translate(_TO_WORDS).split()
    if not numbers or sum(map(len, words)) < _MIN_LETTERS - 1:
        return False
    if any(map(word.__contains__, "!#^" if word.islower() else "!@#$^&")):
        return True
    if "-" in word or word.isupper() or word.count("_") > 1 or len(words) > 2:
        return False
    # Fewer digits count things or give a version, as in `Vector3`, `node20` and `react@18`.
    is_number = len(numbers[-1]) >= (3 if word.islower() else 2) and word[-1].isdigit()
    has_word = max(map(len, words)) >= _MIN_LETTERS
    return is_number and has_word and numbers[-1] not in _NUMBERS_IN_TERMS


def _may_be_password(word: str, before: str, after: str) -> bool:
    """Tell whether a word that could as well be a name, like `hunter2`, is a whole argument."""
    if word.rpartition("@")[2].isdigit() and word.islower():
        return False  # A version.
    if before.endswith(_QUOTES):
        return after.lstrip("\\").startswith(before[-1]) and after[1:] != ":"
    if before.endswith(_PROSE_WORDS):
        return False
    ends_arguments = after[:1] in "\n;&@\"'" or after in (" -", " /", " |", " &", " >", " 2")
    if any(map(word.__contains__, DIGITS)):
        return before.endswith((" ", ":", "=")) and (ends_arguments or after[0] == " ")
    is_after_word = before[-1:] == " " and before[-2:-1] not in "=:,>|&+?"
    return (is_after_word or before.endswith(("=", ":"))) and ends_arguments


def _is_in_login(before: str) -> bool:
    """Tell whether the command or statement so far speaks of a user or a password."""
    lead = before.lower()
    for separator in ("&& ", "| ", "; "):
        lead = lead.rpartition(separator)[2]
    return any(map(lead.__contains__, _LOGIN_WORDS))
