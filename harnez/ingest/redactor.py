"""Apply the present redaction to events that were stored earlier."""

import os
import re
from collections import defaultdict
from collections.abc import Iterable, Mapping
from functools import cache, lru_cache, partial
from typing import Any
from urllib.parse import unquote

import msgspec

from harnez.calls.context import ProjectContext, redacted_session
from harnez.core import paths, store_files
from harnez.core.files import read_bytes
from harnez.core.hashing import short_hash
from harnez.core.text import without_escapes
from harnez.redact import REDACTED, fingerprints, redact, secret_values
from harnez.redact.patterns import PASSWORD_LIKE, RANDOM
from harnez.store.schema import read_meta
from harnez.store.sql import Connection, shipped_sql, stream
from harnez.store.versions import redaction_version

NAME_FIELDS = (
    "cwd",
    "project",
    "tool",
    "model",
    "provider",
    "service_tier",
    "unread",
    "subagent_id",
    "ticket",
    "branch_ticket",
    "target",
    "file",
    "remote",
)
TEXT_FIELDS = ("error", "suspect", "summary")
"""These may repeat a value that is redacted in their call's command."""
FIELDS = (*NAME_FIELDS, *TEXT_FIELDS, "command", "program", "task", "data", "session_id")
_OTHER_TEXTS = ("text", "body")
"""Of a note, and of a feedback draft."""

_HOSTS_SOURCES = ("hook", "transcript", "wrapper")

_MAX_CANDIDATES = 3000
_MAX_PREFIX_CHARS = 8  # As in /bot<token>/getMe.
_MIN_PASSWORD_CHARS = 8
_WORDS = (r"\S+", r"""[^\s"'`]+""", r"""[^\s"'`=:,;()<>\[\]{}]+""", r"[\w-]+", r"(?<=-p)[^\s'\"]+")
_QUOTED = r"""(?=['"`]([^'"`\n]+)['"`])"""


def existing_key() -> bytes:
    """Return the store's key without making one, since it may yet adopt a backup's."""
    try:
        return read_bytes(paths.in_store(store_files.KEY))
    except OSError:
        return b""


class Redactor:
    """Redacts the events of `db` and of its journal. `digest_key` is that store's key."""

    def __init__(self, db: Connection, digest_key: bytes) -> None:
        self._digest_key = digest_key
        self._key = os.urandom(32)
        self._is_from_version_1 = redaction_version(read_meta(db)) == 1
        self.patterns_at = cache(_patterns_at)
        self._redact_name = lru_cache(maxsize=4096)(partial(redact, is_name=True))
        self._redact = lru_cache(maxsize=1024)(redact)
        self._secret_values = lru_cache(maxsize=1024)(secret_values)
        query = "SELECT project_id, min(cwd) FROM internal.events GROUP BY ALL"
        self._folders: dict[str | None, str | None] = dict(db.execute(query).fetchall())
        self._known: dict[str | None, list[str]] = defaultdict(list)
        """Fingerprints of each call's values, by its `ref` and by its rating's id."""
        calls = stream(db, shipped_sql("maintenance/calls_with_text"))
        for ref, rating_ids, command, digest, cwd, texts in calls:
            if found := self._fingerprints(command, digest, cwd, texts):
                for name in (ref, *rating_ids):
                    self._known[name] += found

    def _fingerprints(
        self, command: str, digest: str | None, cwd: str | None, texts: list[str]
    ) -> list[str]:
        values = [*self._secret_values(command, self.patterns_at(cwd))]
        if self._is_from_version_1:
            values += _redacted_values(command, digest, self._digest_key, filter(None, texts))
        return fingerprints(values, self._key)

    def changes(self, event: Mapping[str, Any]) -> dict[str, str | None]:
        """Return the new value of each field that redaction changes in an event, note or draft."""
        names = (*FIELDS, *_OTHER_TEXTS)
        old = {name: event[name] for name in names if isinstance(event.get(name), str)}
        cwd = old.get("cwd") or self._folders.get(str(event.get("project_id")))
        patterns = self.patterns_at(cwd)
        ref = event.get("ref") or event.get("id")
        if "command" in old and ref not in self._known:  # The database may not have this call.
            texts = [old.get("error", "")]
            if found := self._fingerprints(old["command"], event.get("digest"), cwd, texts):
                self._known[ref] = found
        known = self._known.get(ref) or self._known.get(old.get("target", ""), [])
        new: dict[str, str | None] = {}
        for name, text in old.items():
            if name == "data":
                new[name] = _redact_json(text, patterns)
            elif name in ("command", "program", "task", *_OTHER_TEXTS):
                new[name] = self._redact(text, patterns)
            elif name == "session_id":
                is_chosen = event.get("host_session") or event.get("source") not in _HOSTS_SOURCES
                redacted = self._redact_name(text, patterns) if is_chosen else text
                new[name] = redacted_session(text, redacted)
            elif name in TEXT_FIELDS:
                new[name] = redact(text, patterns, known, self._key)
            else:
                new[name] = self._redact_name(text, patterns)
        program = old.get("program")
        if program and program in old.get("command", "") and program not in str(new["command"]):
            new["program"] = None  # It was part of a secret.
        return {name: text for name, text in new.items() if text != old[name]}

    def line(self, line: bytes) -> bytes:
        """Redact a line of the journal or the notes, or a feedback draft."""
        try:
            event = msgspec.json.decode(line, type=dict[str, Any])
        except (ValueError, RecursionError):
            # A torn line goes whole, but leaves a broken line, by which `doctor` reports the gap.
            return REDACTED.encode() if self.finds_secret(line) else line
        changes = self.changes(event)
        return msgspec.json.encode(event | changes) if changes else line

    def finds_secret(self, content: bytes) -> bool:
        text = content.decode(errors="replace")
        return redact(text, self.patterns_at(None)) != text


def _patterns_at(cwd: str | None) -> tuple[str, ...]:
    """Return the user's patterns, and the project's if its folder is still there."""
    return tuple(ProjectContext(cwd or os.sep).settings.patterns)


def _redact_json(text: str, patterns: tuple[str, ...]) -> str:
    def redacted(value: object) -> object:
        if isinstance(value, dict):
            return {name: redacted(item) for name, item in value.items()}
        if isinstance(value, list):
            return [redacted(item) for item in value]
        return redact(value, patterns) if isinstance(value, str) else value

    try:
        old = msgspec.json.decode(text)
    except ValueError:
        return redact(text, patterns)
    new = redacted(old)
    return text if new == old else msgspec.json.encode(new).decode()


def _redacted_values(
    command: str, digest: str | None, key: bytes, texts: Iterable[str]
) -> list[str]:
    """Return the words of `texts` that stood, or may have stood, where `command` is redacted.

    Redaction version 1 redacted a value in the command alone, so the command no longer says what
    to look for. Its digest does: that is a keyed hash of the command as it was typed.
    """
    if REDACTED not in command:
        return []
    candidates = _candidates(without_escapes("\n".join(texts)))
    random = [word for word in candidates if re.search(RANDOM, word)]
    endings = (word[at:] for word in random for at in range(1, _MAX_PREFIX_CHARS + 1))
    for word in [*candidates, *endings][:_MAX_CANDIDATES]:
        if short_hash(command.replace(REDACTED, word).strip(), key=key) == digest:
            return [word]
    if command.count(REDACTED) == 1 and digest and key:
        return []
    # With several values, the digest confirms none of them.
    words = re.findall(r"[\w+-]+", "\n".join(candidates))
    return [word for word in dict.fromkeys(words) if _may_be_secret(word) and word not in command]


def _may_be_secret(word: str) -> bool:
    is_long = len(word) >= _MIN_PASSWORD_CHARS
    return bool(re.search(RANDOM, word) or (is_long and re.match(PASSWORD_LIKE, word)))


def _candidates(text: str) -> list[str]:
    words = [word for regex in (*_WORDS, _QUOTED) for word in re.findall(regex, text)]
    words += [word.rstrip(".,:;!?") for word in words]
    return list(dict.fromkeys([*words, *map(unquote, words)]))
