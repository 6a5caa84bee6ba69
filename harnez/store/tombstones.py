"""What `prune` and `forget` have removed, so that no source can bring it back.

It is a file of its own, to outlast a lost database, and holds hashes and times but no names.
Read and write it only under the exclusive ingest lock.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any

import msgspec

from harnez.core import paths, store_files
from harnez.core.errors import HarnezError, Instruction
from harnez.core.files import read_text, write_atomically
from harnez.core.hashing import short_hash
from harnez.journal.event import Event
from harnez.store.cursors import Cursor
from harnez.store.schema import newer_store

FORMAT = 1
_MAX_BYTES = 256 << 20
_NAMES = ("session_id", "host_session", "project_id", "cwd")
_IDS = ("id", "ref", "origin")

_hash = lru_cache(maxsize=4096)(short_hash)


@dataclass
class Tombstones:
    """Times are microseconds since 1970."""

    before: int = 0
    """All that happened before this is pruned."""
    names: dict[str, int] = field(default_factory=dict)
    """The hash of a session's id, a project's id or a folder, and when it was forgotten."""
    ids: set[str] = field(default_factory=set)
    """Events, calls and the origins of calls which no time or name would keep out."""

    def __bool__(self) -> bool:
        return bool(self.before or self.names or self.ids)

    def add_name(self, name: str, at: int) -> None:
        self.names[_hash(name)] = max(at, self.names.get(_hash(name), 0))

    def has_name(self, name: object, at: int = 0) -> bool:
        """Tell whether `name` was forgotten at `at` or later."""
        return isinstance(name, str) and at <= self.names.get(_hash(name), -1)

    def update(self, other: "Tombstones") -> None:
        self.before = max(self.before, other.before)
        self.names |= {key: max(at, self.names.get(key, 0)) for key, at in other.names.items()}
        self.ids |= other.ids

    def covers(self, event: Mapping[str, Any]) -> bool:
        # sql/maintenance/select_for_deletion.sql takes an event's time in the same way.
        times = (event.get(key) for key in ("ended_at", "started_at", "ts"))
        at = next((time for time in times if isinstance(time, int)), 0)
        return (
            at < self.before
            or any(self.has_name(event.get(key), at) for key in _NAMES)
            or any(str(event.get(key)) in self.ids for key in _IDS)
        )

    def keeps_line(self, line: bytes) -> bool:
        """Tell whether a line of the journal or of the notes may stay."""
        try:
            event = msgspec.json.decode(line)
        except (ValueError, RecursionError):
            return False  # A torn line may belong to any session.
        return isinstance(event, dict) and not self.covers(event)

    def filter(self, events: list[Event]) -> list[Event]:
        """Return the events that may be stored."""
        # Only the start of a fork's copy tells its origin, and its end may be in a later batch.
        copies = {event.get("ref") for event in events if str(event.get("origin")) in self.ids}
        if new := {ref for ref in copies if isinstance(ref, str)} - self.ids:
            self.ids |= new
            self.save()
        return [event for event in events if not self.covers(event)]

    def scrub_cursor(self, cursor: Cursor) -> Cursor:
        """Empty a cursor whose state names something that is forgotten.

        Its file still counts as read. If it grows, it is read from the start.
        """
        state = msgspec.json.decode(cursor.state)
        at = state.get("at") or int(cursor.stamp.rpartition(" ")[2] or 0) // 1000
        if state and (at < self.before or any(self.has_name(s, at) for s in texts_in(state))):
            return Cursor(cursor.path, stamp=cursor.stamp, adapter_version=cursor.adapter_version)
        return cursor

    def encode(self) -> bytes:
        saved = {"before": self.before, "names": self.names, "ids": sorted(self.ids)}
        return msgspec.json.encode({"version": FORMAT, **saved}) + b"\n"

    def save(self) -> None:
        write_atomically(paths.in_store(store_files.TOMBSTONES), self.encode(), mode=0o600)


def texts_in(value: object) -> Iterator[str]:
    """Yield every string in a value from JSON, the keys too."""
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict):
        yield from texts_in([*value, *value.values()])
    elif isinstance(value, list):
        for part in value:
            yield from texts_in(part)


def load_tombstones() -> Tombstones:
    path = paths.in_store(store_files.TOMBSTONES)
    try:
        return decode_tombstones(read_text(path, _MAX_BYTES), path)
    except FileNotFoundError:
        return Tombstones()


def decode_tombstones(text: str | bytes, path: str) -> Tombstones:
    try:
        saved = msgspec.json.decode(text)
        if saved.get("version", 1) > FORMAT:
            raise newer_store(store_files.TOMBSTONES.name)
        names = {key: int(at) for key, at in saved["names"].items()}
        return Tombstones(int(saved["before"]), names, set(saved["ids"]))
    except (ValueError, KeyError, TypeError, AttributeError):
        problem = (
            "this list of what was pruned and forgotten is damaged, so nothing is added to the "
            "database; recording goes on. Delete it, and repeat each `harnez forget` afterwards."
        )
        raise HarnezError(Instruction(path, "file", problem)) from None
