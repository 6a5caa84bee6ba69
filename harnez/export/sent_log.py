"""What one receiver has accepted: the ids, in a file for each day.

Ids outlast a restored or rebuilt database, which a position in it would not.
"""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from datetime import date, timedelta

import msgspec

from harnez.core import paths, store_files
from harnez.core.errors import HarnezError, Instruction
from harnez.core.files import write_atomically
from harnez.core.hashing import short_hash
from harnez.export.lock import folder_lock
from harnez.export.targets import Target

_VERSION = 1


class SentLog:
    def __init__(self, target: Target) -> None:
        self.folder = paths.in_store(store_files.OTLP, f"{target.signal}-{short_hash(target.url)}")
        self._state = os.path.join(self.folder, store_files.OTLP_STATE.name)
        self._finished = self._load()

    def _load(self) -> dict[str, str]:
        try:
            with open(self._state, "rb") as file:
                state = msgspec.json.decode(file.read())
            if state.get("version", 1) != _VERSION:
                problem = "a newer harnez wrote this file. Upgrade harnez; nothing has been sent."
                raise HarnezError(Instruction(self._state, "version", problem))
            return dict(state["finished"])
        except (FileNotFoundError, ValueError, KeyError, TypeError, AttributeError):
            return {}  # It only saves time: the ids say what has been sent.

    def is_finished(self, day: date, fingerprint: str) -> bool:
        return self._finished.get(str(day)) == fingerprint

    def finish(self, day: date, fingerprint: str) -> None:
        self._finished[str(day)] = fingerprint
        state = {"version": _VERSION, "finished": self._finished}
        write_atomically(self._state, msgspec.json.encode(state), sync=False)

    def ids_around(self, day: date) -> set[str]:
        """Return the ids of a day and its neighbours, as a start can be corrected past midnight."""
        ids: set[str] = set()
        for offset in (-1, 0, 1):
            try:
                with open(self._path(day + timedelta(offset)), errors="replace") as file:
                    ids.update(file.read().split())
            except FileNotFoundError:
                continue
        return ids

    def add(self, day: date, ids: Iterable[str]) -> None:
        with open(self._path(day), "a") as file:
            # The line end comes first, so that a torn write spoils only its own id.
            file.write("".join(f"\n{one}" for one in ids))

    def _path(self, day: date) -> str:
        return os.path.join(self.folder, f"{day}.ids")


@contextmanager
def locked_sent_log(target: Target) -> Iterator[SentLog]:
    """Let one process at a time send to `target`."""
    with folder_lock(SentLog(target).folder):
        yield SentLog(target)  # Read again, now that nobody else can write.
