"""What `prune` and `forget` have removed, so that no journal or transcript can bring it back.

It is a file of its own, to outlast a lost database, and holds hashes and times but no names.
Read and write it only under the exclusive ingest lock.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any

import msgspec

from harnez.calls.event import Event
from harnez.core import paths, store_files
from harnez.core.errors import HarnezError, Instruction
from harnez.core.files import read_text, write_atomically
from harnez.core.hashing import short_hash
from harnez.ingest.cursors import Cursor
from harnez.store.schema import newer_store

FORMAT = 1
_MAX_BYTES = 256 << 20
_IDS = ("id", "ref", "origin")

_hash = lru_cache(maxsize=4096)(short_hash)


@dataclass
class Tombstones:
    """Times are microseconds since 1970."""

    before: int = 0
    """All that happened before this is pruned."""
    names: dict[str, int] = field(default_factory=dict)
    """The hash of a session's id, a project's id, a folder or a checkout, and when it went."""
    ids: set[str] = field(default_factory=set)
    """Forgotten events, calls and the origins of calls which no name would keep out."""
    pruned_ids: set[str] = field(default_factory=set)
    """Pruned events and calls that end after `before`."""
    foreign_names: dict[str, int] = field(default_factory=dict)
    """The `names` of other stores. Only sessions are matched with them, since this store may have
    a history of its own in the same project or folder."""

    def __bool__(self) -> bool:
        return bool(self.before or self.names or self.ids or self.pruned_ids or self.foreign_names)

    def add_name(self, name: str, at: int) -> None:
        self.names[_hash(name)] = max(at, self.names.get(_hash(name), 0))

    def has_name(self, name: object, at: int = 0) -> bool:
        """Tell whether `name` was forgotten at `at` or later."""
        return _is_in(self.names, name, at)

    def has_session(self, session_id: object, at: int = 0) -> bool:
        return self.has_name(session_id, at) or _is_in(self.foreign_names, session_id, at)

    def adopt(self, other: "Tombstones", *, as_own: bool) -> None:
        """Take over what another store has forgotten. What it has pruned is its own affair."""
        self.ids |= other.ids
        _merge(self.foreign_names, other.foreign_names)
        _merge(self.names if as_own else self.foreign_names, other.names)

    def for_backup(self, its_own: "Tombstones") -> "Tombstones":
        """Return what keeps a backup's events out: a `forget` that its store did not know of."""

        def unknown(names: dict[str, int]) -> dict[str, int]:
            known = (its_own.names, its_own.foreign_names)
            return {key: at for key, at in names.items() if all(at > k.get(key, -1) for k in known)}

        return Tombstones(
            names=unknown(self.names),
            ids=self.ids - its_own.ids - its_own.pruned_ids,
            foreign_names=unknown(self.foreign_names),
        )

    def covers(self, event: Mapping[str, Any]) -> bool:
        # sql/maintenance/select_for_deletion.sql takes an event's time in the same way.
        times = (event.get(key) for key in ("ended_at", "started_at", "ts"))
        at = next((time for time in times if isinstance(time, int)), 0)
        ids = [str(event.get(key)) for key in _IDS]
        return (
            at < self.before
            or any(self.has_session(event.get(key), at) for key in ("session_id", "host_session"))
            or any(self.has_name(event.get(key), at) for key in ("project_id", "cwd", "checkout"))
            or not (self.ids.isdisjoint(ids) and self.pruned_ids.isdisjoint(ids))
        )

    def kept_line(self, line: bytes) -> bytes | None:
        """Return a line of the journal or of the notes, or None if it must go."""
        try:
            event = msgspec.json.decode(line)
        except (ValueError, RecursionError):
            return None  # A torn line may belong to any session.
        return line if isinstance(event, dict) and not self.covers(event) else None

    def filter(self, events: list[Event]) -> list[Event]:
        """Return the events that may be stored."""
        # Only the start of a fork's copy tells its origin, and its end may be in a later batch.
        if copies := {e.ref for e in events if e.ref and e.origin in self.ids} - self.ids:
            self.ids |= copies
            self.save()
        return [event for event in events if not self._covers_from_start(event)]

    def _covers_from_start(self, event: Event) -> bool:
        # A transcript's call that ends after a `forget` must not bring back its command.
        has_start = event.source == "transcript" and event.started_at
        return self.covers(vars(event.replaced(ended_at=None) if has_start else event))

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
        return msgspec.json.encode({"version": FORMAT, **vars(self)}, order="sorted") + b"\n"

    def save(self) -> None:
        write_atomically(paths.in_store(store_files.TOMBSTONES), self.encode(), mode=0o600)


def _is_in(names: dict[str, int], name: object, at: int) -> bool:
    return isinstance(name, str) and bool(names) and at <= names.get(_hash(name), -1)


def _merge(names: dict[str, int], more: dict[str, int]) -> None:
    names |= {key: max(at, names.get(key, 0)) for key, at in more.items()}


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
        if "pruned_ids" not in saved and not saved["names"]:
            # An earlier harnez kept one list of ids. Without a `forget`, all are from `prune`.
            saved["ids"], saved["pruned_ids"] = [], saved["ids"]
        return msgspec.convert(saved, Tombstones)
    except (ValueError, KeyError, TypeError, AttributeError):
        problem = (
            "this list of what was pruned and forgotten is damaged, so nothing is added to the "
            "database; recording goes on. Delete it, and repeat each `harnez forget` afterwards."
        )
        raise HarnezError(Instruction(path, "file", problem)) from None
