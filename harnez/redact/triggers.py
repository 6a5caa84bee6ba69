"""Decide by substring tests alone whether a text may hold a secret. Most texts do not."""

from __future__ import annotations

from harnez.core.phrases import Phrases
from harnez.redact.patterns import CONTEXT_PATTERNS, READER_TRIGGERS, SecretPattern, lower_case
from harnez.redact.random_values import find_random
from harnez.redact.weak_passwords import find_weak_passwords

INNER_QUOTES = ("'\"'\"'", "'\\''")
"""How a single quote is written between single quotes."""

_COLON_TO_EQUALS = bytes.maketrans(b":", b"=")
_LIST_PUNCTUATION = bytes.maketrans(b"'\",[\\", b"     ")
# A space stands for the end of the name.
_SECRET_WORDS = (
    *("pass", "pwd", "pw ", "secret", "token", "key", "credential", "mnemonic", "phrase"),
    *("auth ", "pat ", "sig ", "signature ", "sessionid ", "psk "),
)

_STEMS = [word.strip() for word in _SECRET_WORDS]
_NAME_ENDINGS = (
    *("password", "passwd", "passphrase", "pass", "pwd", "pw"),
    *("secret", "token", "key", "bearer"),
)
_READERS = READER_TRIGGERS.split("|")
_PASSWORD_FILES = ("pass", "pw", "secret", "token", "key", "cred", "auth.txt")
_MAX_NEARBY_CHARS = 80
_TO_VALUE_MARKS = str.maketrans("'<0123456789!#%^", '"' * 16)

_by_trigger: dict[str, list[SecretPattern]] = {}
for _pattern in CONTEXT_PATTERNS:
    for _trigger in _pattern.triggers:
        _by_trigger.setdefault(_trigger, []).append(_pattern)
_triggers = Phrases(_by_trigger)


def may_hold_secret(text: str, is_name: bool) -> bool:
    """Tell whether any finder needs to look at a text."""
    if "\x1b[" in text or _has_trigger(text) or find_random(text, is_name):
        return True
    if not is_name and find_weak_passwords(text):
        return True
    return any(_has_trigger(text.replace(quote, "'")) for quote in INNER_QUOTES if quote in text)


def _has_trigger(text: str) -> bool:
    if triggered_patterns(text) or has_secret_name(text) or secret_name_ends(text):
        return True
    return may_write_password(text) or (has_list(text) and bool(triggered_patterns(_flat(text))))


def may_write_password(text: str) -> bool:
    """Tell whether a heredoc or an echo may go to a password file, or to a password prompt."""
    has_heredoc = "<<" in text
    if not (has_heredoc or "echo " in text or "printf " in text):
        return False
    if has_heredoc and any(map(text.__contains__, _READERS)):
        return True
    writes = text.replace("tee -a ", ">").replace("tee ", ">").split(">")[1:]
    files = " ".join(word for write in writes for word in write.split(None, 1)[:1]).lower()
    return any(map(files.__contains__, _PASSWORD_FILES))


def has_list(text: str) -> bool:
    """Tell whether a text may hold a list of arguments, as Python, Go and JSON print one."""
    return "'," in text or '",' in text or '["' in text or "')," in text


def _flat(text: str) -> str:
    """Return a rough copy of a text in which `'a', 'b'` reads as `a b`."""
    plain = text.replace(" b'", " ").replace("'),", " ").encode(errors="replace")
    return " ".join(plain.translate(_LIST_PUNCTUATION).decode().split())


def triggered_patterns(text: str) -> list[SecretPattern]:
    """Return the patterns that may match, some more than once."""
    if not (" " in text or ":" in text or "=" in text or "<" in text or "(" in text):  # A path.
        return []
    lower = f" {text}".lower()
    return [
        pattern
        for trigger in _triggers.found_in(lower)
        for pattern in _by_trigger[trigger]
        if all(any(map(lower.__contains__, group)) for group in pattern.also)
    ]


def secret_name_ends(text: str) -> list[int]:
    """Return where each name ends that could be a secret's, and has a string or number after it."""
    lower, ends = lower_case(text), []
    for ending in filter(lower.__contains__, _NAME_ENDINGS):
        start = lower.find(ending)
        while start >= 0:
            end = start + len(ending)
            after = lower[end : end + _MAX_NEARBY_CHARS].partition(" | ")[0]
            if after[:1] in " \n\\\"'>(]):,=" and (
                '"' in after[1:].removesuffix('"').translate(_TO_VALUE_MARKS)
                or "value" in after
                or ": " in after[2:]
            ):
                ends.append(end)
            start = lower.find(ending, end)
    return sorted(ends)


def has_secret_name(text: str) -> bool:
    """Tell whether the name of a variable, an option or a table's cell could be a secret's."""
    lower = text.lower().replace("path", "").replace("patch", "")  # Or "pat" would be in most.
    if not any(map(lower.__contains__, _STEMS)):
        return False
    names = []
    if "=" in text or ":" in text:
        # The last word before the sign is the name in `a=`, `"a" :`, `env['a']=` and `a: str =`.
        plain = text.replace("::", " ").encode("ascii", "replace")
        parts = plain.translate(_COLON_TO_EQUALS, b"\"'\\]|?").decode().split("=")
        names = [word for part in parts[:-1] for word in part.rsplit(None, 1)[-1:]]
    if "-" in text and (" " in text or "\t" in text or "," in text):
        names += [word for word in text.replace(",", " ").split() if "-" in word[:4]]
    if "\n" in text or "\t" in text or "  " in text or text[:1] in "|│┃║":
        names += _names_in_tables(text)
    if not names:
        return False
    joined = f"{' '.join(names)} ".lower().replace("tokens", "").replace("keyerror", "")
    return any(map(joined.__contains__, _SECRET_WORDS))


def _names_in_tables(text: str) -> list[str]:
    if "-+-" in text or "│" in text or "┃" in text or "║" in text:
        return text.split()
    names = []
    for line in text.split("\n"):
        words = line.split(None, 3)
        if len(words) == 2 or (len(words) == 3 and words[1] == "|") or "  " in line.lstrip():
            names.append(words[0])
        elif words and words[0].startswith("|"):
            names += line.replace("|", " ").split()
    return names
