"""Add to the store what a backup has and it lacks.

Events merge as they do from the journal. So nothing is replaced, others keep working between the
batches, and a restore can be interrupted and repeated.
"""

import os
import re
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

from harnez import places
from harnez.care.backup import COUNT_CALLS, FORMAT, KEY, backup_refusal
from harnez.files import write_atomically
from harnez.hosts import sessions
from harnez.instruction import Instruction, Refusal
from harnez.store import forgotten, schema
from harnez.store.access import reading
from harnez.store.copying import event_ranges, events_in
from harnez.store.damage import WRITE_ERRORS, reason_of
from harnez.store.database import connect, database_path, writing
from harnez.store.load import load_batch
from harnez.store.recovery import is_sound
from harnez.store.sql import Connection, scalar

_NOTES = re.compile(r"notes/\w+\.jsonl")
_SESSION_NOTE = re.compile(rf"{sessions.FOLDER}/\w+")


@dataclass(frozen=True)
class Restored:
    call_count: int
    """Calls in the backup."""
    added_count: int
    """By how many calls the store grew."""
    forgotten_count: int
    """Events that stay out, since they were pruned or forgotten."""


def restore(path: str) -> Restored:
    with _opened(os.path.realpath(path)) as backup:
        files = {}
        if "backup" in schema.read_meta(backup):
            files = dict(backup.execute("SELECT name, content FROM internal.files").fetchall())
        try:
            return _add(backup, files, path)
        except WRITE_ERRORS as error:
            problem = (
                f"it cannot be written ({reason_of(error)}). Make it writable or free some space, "
                "and restore again."
            )
            raise Refusal(Instruction(places.store(), "store", problem)) from None


@contextmanager
def _opened(path: str) -> Iterator[Connection]:
    if path == os.path.realpath(database_path()):
        raise backup_refusal(
            path, "this is the store's own database. Name a file from `harnez backup`."
        )
    unfit = "this is damaged, or no backup of harnez. Name another file; nothing has been changed."
    with open(path, "rb") as file:
        # DuckDB would take other kinds of file for tables.
        if file.read(12)[8:] != b"DUCK" or not is_sound(path):
            raise backup_refusal(path, unfit)
    with closing(connect(path, read_only=True)) as backup:
        meta = schema.read_meta(backup)
        if "format" not in meta:
            raise backup_refusal(path, unfit)
        if int(meta.get("backup", FORMAT)) > FORMAT:
            raise schema.newer_store("this backup")
        yield backup


def _add(backup: Connection, files: dict[str, bytes], path: str) -> Restored:
    with writing():  # It refuses a store from a newer harnez.
        gone = forgotten.load_forgotten()
        if forgotten.NAME in files:
            gone.update(forgotten.decode_forgotten(files[forgotten.NAME], path))
            gone.save()
        if KEY in files and not os.path.exists(places.store(KEY)):
            write_atomically(places.store(KEY), files[KEY], mode=0o600)
        # First, for they keep the transcripts of sessions that ran disabled from being read.
        _add_session_notes(files, lambda _, at, switch: switch == "off" and at >= gone.before)
    with reading() as db:
        before, left_out = scalar(db, COUNT_CALLS), 0
    for rows in event_ranges(backup):
        events = events_in(backup, rows)
        left_out += sum(map(gone.covers, events)) if gone else 0
        with writing() as db:
            load_batch(db, events, [])
    with writing() as db:
        gone = forgotten.load_forgotten()
        known = {
            name for (name,) in db.execute("SELECT session_id FROM internal.sessions").fetchall()
        }
        _add_session_notes(files, lambda name, at, _: name in known and not gone.has_name(name, at))
        _add_notes(files, gone)
        return Restored(scalar(backup, COUNT_CALLS), scalar(db, COUNT_CALLS) - before, left_out)


def _add_session_notes(files: dict[str, bytes], is_wanted: Callable[[str, int, str], bool]) -> None:
    """A note has a line for each start of its session, in order; see hosts/sessions.py."""
    for name in filter(_SESSION_NOTE.fullmatch, files):
        path = Path(places.store(name))
        present = set(path.read_bytes().splitlines()) if path.exists() else set()
        rows = (os.fsdecode(line).split("\t", 4) for line in files[name].splitlines())
        valid = [row for row in rows if len(row) == 5 and row[0].isdigit()]
        if any(is_wanted(row[3], int(row[0]), row[1]) for row in valid):
            lines = present | set(files[name].splitlines())
            places.make_private_dir(str(path.parent))
            write_atomically(path, b"\n".join([*sorted(lines), b""]))


def _add_notes(files: dict[str, bytes], gone: forgotten.Forgotten) -> None:
    for name in filter(_NOTES.fullmatch, files):
        path = Path(places.store(name))
        present = set(path.read_bytes().splitlines()) if path.exists() else set()
        missing = [line for line in files[name].splitlines() if line not in present]
        if kept := [line for line in missing if gone.spares(line)]:
            places.make_private_dir(str(path.parent))
            with path.open("ab") as file:
                file.write(b"\n".join([b"", *kept, b""]))
