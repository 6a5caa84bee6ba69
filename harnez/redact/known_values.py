"""Recognise a command's secrets in another text, without keeping the secrets.

A fingerprint is `<length>:<checksum>:<keyed hash>`. The checksum is one byte, hidden by the key
too. It rules out most positions of a text at once, so that few have to be hashed.
"""

from collections.abc import Iterable, Iterator, Sequence
from functools import reduce
from itertools import accumulate
from operator import xor
from urllib.parse import quote, unquote

from harnez.core.hashing import short_hash
from harnez.redact.shell import Span

MAX_FINGERPRINTS = 64
MIN_VALUE_CHARS = 4
MIN_NUMBER_CHARS = 6
"""A shorter number is more often a port, a line or a year."""
MIN_EMBEDDED_CHARS = 8
"""A shorter value, or one of letters alone, is redacted only where it is a word of its own."""

# Redacting these would make errors unreadable, and the gaps would give the password away.
# fmt: off
_COMMON_VALUES = {
    "password", "passwd", "pass", "secret", "token", "test", "testing", "admin", "root", "user",
    "guest", "default", "example", "dummy", "fake", "mock", "demo", "local", "localhost", "invalid",
    "wrong", "error", "value", "string", "postgres", "mysql", "mariadb", "redis", "mongo", "oracle",
    "neo4j", "elastic", "rabbitmq", "minio", "docker", "ubuntu", "production", "development",
}
# fmt: on


def make_fingerprints(values: Iterable[str], key: bytes) -> list[str]:
    if not key:
        raise ValueError("without a key, a weak password could be guessed from its fingerprint")
    forms = dict.fromkeys(form for value in values for form in _forms(value))
    fingerprints = []
    for form in list(filter(_is_distinctive, forms))[:MAX_FINGERPRINTS]:
        digest = short_hash("value", form, key=key)
        checksum = reduce(xor, _bytes(form)) ^ _pad(digest, key)
        fingerprints.append(f"{len(form)}:{checksum}:{digest}")
    return fingerprints


def _forms(value: str) -> Iterator[str]:
    """Yield a value as a program may print it: whole, by line, escaped, or a pair's second half."""
    for line in value.splitlines():
        line = line.strip()
        yield line
        yield unquote(line)
        yield quote(line, safe="", errors="replace")
        yield line.replace("\\", "\\\\").replace('"', '\\"')
        for pair in line.split("; "):
            yield pair
            for sign in "=:":
                half = pair.partition(sign)[2].strip("\"' {}")
                if len(half) >= MIN_EMBEDDED_CHARS:
                    yield half


def _is_distinctive(value: str) -> bool:
    if len(value) < (MIN_NUMBER_CHARS if value.isdigit() else MIN_VALUE_CHARS):
        return False
    return value.lower() not in _COMMON_VALUES and any(map(str.isalnum, value))


def find_fingerprinted(text: str, fingerprints: Sequence[str], key: bytes) -> list[Span]:
    running = bytes(accumulate(_bytes(text), xor, initial=0))
    spans = []
    for fingerprint in fingerprints:
        size, hidden_checksum, digest = fingerprint.split(":")
        length, checksum = int(size), int(hidden_checksum) ^ _pad(digest, key)
        checksums = _window_checksums(running, length)
        start = checksums.find(checksum)
        while start >= 0:
            end = start + length
            if short_hash("value", text[start:end], key=key) == digest and _is_occurrence(
                text, start, end
            ):
                spans.append((start, end))
            start = checksums.find(checksum, start + 1)
    return spans


def _window_checksums(running: bytes, length: int) -> bytes:
    """Return the XOR of each `length` characters in a row, given the XOR up to each position."""
    at_ends, at_starts = running[length:], running[:-length]
    return (int.from_bytes(at_ends) ^ int.from_bytes(at_starts)).to_bytes(len(at_ends))


def _is_occurrence(text: str, start: int, end: int) -> bool:
    if end - start >= MIN_EMBEDDED_CHARS and not text[start:end].isalpha():
        return True
    follows_option = text.endswith(("-p", "\\n"), 0, start)
    starts_word = follows_option or not text[start - 1 : start].isalnum()
    return starts_word and not text[end : end + 1].isalnum()


def _bytes(text: str) -> bytes:
    """Return one byte for each character."""
    return text.encode("ascii", "replace")


def _pad(digest: str, key: bytes) -> int:
    return int(short_hash("checksum", digest, key=key), 36) % 256
