"""What harnez records. Every event is made here, so none can skip redaction."""

from __future__ import annotations

import os
import time

from harnez import places
from harnez.capture.redact import redact
from harnez.config.cached import Settings
from harnez.files import read_bytes, remove, write_atomically
from harnez.hashing import random_id, short_hash
from harnez.project import find_project, working_folder
from harnez.tickets import branch_ticket, resolve_ticket

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Literal, TypedDict

    from harnez.capture.session import Session

    Event = dict[str, Any]
    Status = Literal["ok", "benign", "failed", "timeout", "denied", "cancelled"]

    class Sighting(TypedDict, total=False):
        """What one source saw of one call, unredacted. Any part may be missing or None.

        Times are microseconds since the epoch. Sightings of one call are merged at ingestion:
        by `host_call_id`, else by session, time and `command` (or `identity`).
        """

        host_call_id: str | None
        ref: str | None  # Ties together the sightings of a call that has no host id.
        identity: str | None  # For a call without a command: text that every source agrees on.
        origin: str | None  # Text that a fork's copy of this call shares, and no other call.
        inherited: bool | None  # Looks like such a copy; it counts only if no original is found.
        session_id: str | None
        subagent_id: str | None
        cwd: str | None
        model: str | None
        tool: str | None  # "Bash" for every shell call.
        command: str | None
        started_at: int | None
        ended_at: int | None
        duration_ms: int | None
        status: Status | None  # None while it runs.
        exit_code: int | None
        error: str | None
        output: str | None  # Of a successful shell call; only a failure summary in it is kept.
        timeout_s: float | None
        timeout_source: str | None
        expected: bool | None
        ticket: str | None
        branch: str | None


LONGEST_COMMAND = 16_000
LONGEST_ERROR = 4_000
LONGEST_SUMMARY = 2_000
LONGEST_NAME = 300
# Text is redacted before it is cut, so that no cut leaves half a secret unrecognised.
_REDACTION_MARGIN = 16_000


def now() -> int:
    return time.time_ns() // 1000


def is_disabled() -> bool:
    return is_true(os.environ.get("HARNEZ_DISABLE"))


def is_true(value: str | None) -> bool:
    return (value or "").lower() in ("1", "true", "yes", "on")


def call_id(session: Session, host_call_id: str) -> str:
    """Return the id of the call that a host knows as `host_call_id`."""
    return short_hash(session.agent or "", session.own or session.id, host_call_id)


class Place:
    """A working folder, with its project and the settings in force there."""

    def __init__(self, cwd: str | None = None) -> None:
        self.cwd = cwd or working_folder()
        self.project = find_project(self.cwd)
        self.settings = Settings(self.project)
        enabled = self.settings["rating.enabled"]
        self.tracked: bool = bool(self.project.issues_dir) if enabled is None else enabled
        self.recorded: bool = self.settings["privacy.record"] and not self._is_excluded()
        self._fields: Event | None = None
        self._names: dict[str, str] = {}
        self._branches: dict[str, str | None] = {}

    def _is_excluded(self) -> bool:
        patterns = self.settings["privacy.exclude_projects"]
        if not patterns:
            return False
        from fnmatch import fnmatchcase

        project = self.project
        names = (project.name, project.id, f"{project.home}/", f"{self.cwd}/")
        wanted = [os.path.expanduser(pattern).rstrip("/") for pattern in patterns]
        return any(fnmatchcase(n, p) or fnmatchcase(n, f"{p}/*") for n in names for p in wanted)

    def clean(self, text: str, limit: int) -> str:
        """Redact `text` and cut it to about `limit` characters, keeping its start and end."""
        patterns = self.settings.patterns
        head, tail = limit // 3, limit - limit // 3
        if len(text) > limit + 2 * _REDACTION_MARGIN:
            first = redact(text[: head + _REDACTION_MARGIN], patterns)
            last = redact(text[-tail - _REDACTION_MARGIN :], patterns)
            return f"{first[:head]}\n[…]\n{last[-tail:]}"
        text = redact(text, patterns)
        return text if len(text) <= limit else f"{text[:head]}\n[…]\n{text[-tail:]}"

    def clean_error(self, text: str) -> str | None:
        """Errors quote their commands, so they are not kept where commands are not."""
        if not self.settings["privacy.store_commands"]:
            return None
        return self.clean(text.strip(), LONGEST_ERROR) or None

    def clean_name(self, name: str) -> str:
        """As `clean`, for short texts that come up again and again."""
        if name not in self._names:
            self._names[name] = self.clean(name, LONGEST_NAME)
        return self._names[name]

    def branch_ticket(self, branch: str) -> str | None:
        if branch not in self._branches:
            ticket = branch_ticket(branch, self.project)
            self._branches[branch] = ticket and self.clean_name(ticket)
        return self._branches[branch]

    def ticket(self, text: str) -> str:
        """Return a ticket's full name, or what was written when there is no such ticket."""
        return self.clean(resolve_ticket(text, self.project) or text.strip(), LONGEST_NAME)

    def event(self, kind: str, session: Session, source: str) -> Event:
        """Start an event of this place, with a new id and the present time."""
        if self._fields is None:
            self._fields = {
                "cwd": self.clean(self.cwd, LONGEST_ERROR),
                "project": self.clean(self.project.name, LONGEST_NAME),
                "project_id": self.project.id,
                "tracked": self.tracked,
            }
        return {
            "id": random_id(),
            "kind": kind,
            "ts": now(),
            "session_id": session.id[:LONGEST_NAME],
            "host_session": session.own if session.own != session.id else None,
            "agent": session.agent,
            "source": source,
            **self._fields,
        }


_keys: dict[str, bytes] = {}


def digest(text: str) -> str:
    """Hash a command so that sources can agree on it, with a key so that it cannot be guessed."""
    path = places.store("key")
    if path not in _keys:
        _keys[path] = _read_or_make_key(path)
    # Without the key a short password could be found by trying, so then nothing is hashed.
    return short_hash(text.strip(), key=_keys[path]) if _keys[path] else ""


def _read_or_make_key(path: str) -> bytes:
    try:
        if not os.path.exists(path):
            draft = f"{path}.{random_id()}"
            places.make_private_dir(os.path.dirname(path))
            write_atomically(draft, os.urandom(32), mode=0o600)
            try:
                os.link(draft, path)  # Of many first writers, one wins.
            except FileExistsError:
                pass
            finally:
                remove(draft)
        return read_bytes(path)[:32]
    except OSError:
        return b""
