"""Back the store up into one file, and restore from it.

A backup is a database, with the files that nothing else can rebuild. A restore merges its events as
if they came from the journal. So nothing is replaced, others keep working between the batches, and
a restore can be interrupted and repeated. All text is redacted again on the way.
"""

import os
import re
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from itertools import filterfalse
from pathlib import Path
from tempfile import TemporaryDirectory

from harnez.calls.event_json import as_event
from harnez.core import paths, store_files
from harnez.core.errors import HarnezError, Instruction
from harnez.core.files import is_inside, write_atomically
from harnez.ingest.access import reading
from harnez.ingest.files import load_batch
from harnez.ingest.redactor import Redactor, existing_key
from harnez.ingest.tombstones import Tombstones, decode_tombstones, load_tombstones
from harnez.store import schema
from harnez.store.connection import check_path, connect, database_path, put_in_place
from harnez.store.copying import batches_by_session, copy_database, events_in, missing_from
from harnez.store.database import writing
from harnez.store.recovery import WRITE_ERRORS, is_intact, reason_of
from harnez.store.signature_ids import copy_signature_ids
from harnez.store.sql import Connection, scalar

FORMAT = 1
_COUNT_CALLS = "SELECT count(*) FROM internal.calls"

_NOTES = re.compile(rf"{store_files.NOTES.name}/\w+\.jsonl")
_REGISTRATION = re.compile(rf"{store_files.SESSION_REGISTRY.name}/\w+")


@dataclass(frozen=True)
class Restored:
    call_count: int
    """Calls in the backup."""
    added_count: int
    """By how many calls the store grew."""
    forgotten_count: int
    """Events that stay out, since they were forgotten."""
    pruned_count: int
    """Events from before the cut-off of this store's prune. They are restored too."""


def back_up(path: str, *, overwrite: bool) -> int:
    """Write a backup, and return the number of calls in it."""
    path = os.path.realpath(path)
    check_path(path, "backup", "Choose another path.")
    if is_inside(path, paths.store()):
        raise _error(
            path, "this is in the store, and would be lost with it. Choose another folder."
        )
    if os.path.exists(path) and not (overwrite and os.path.isfile(path)):
        raise _error(path, "this exists already. Choose another name, or add --force.")
    try:
        os.makedirs(os.path.dirname(path), exist_ok=True)
        with TemporaryDirectory(prefix=".harnez-", dir=os.path.dirname(path)) as stage:
            new = os.path.join(stage, "backup.duckdb")
            with reading() as db:
                copy_database(db, new)
                files = _files_to_save()
            with closing(connect(new, read_only=False)) as copy:
                schema.write_meta(copy, "backup", FORMAT)
                copy.execute("CREATE TABLE internal.files (name VARCHAR, content BLOB)")
                copy.execute(
                    "INSERT INTO internal.files SELECT unnest(?), unnest(?)",
                    [list(files), list(files.values())],
                )
                count: int = scalar(copy, _COUNT_CALLS)
            put_in_place(new, path)
    except WRITE_ERRORS as error:
        problem = f"no backup was written ({reason_of(error)}). Choose a writable folder with room."
        raise _error(path, problem) from None
    return count


def _files_to_save() -> dict[str, bytes]:
    """Return the content of each file that a backup holds.

    A spool's lines are added to those of the store's file of the same name.
    """
    files: dict[str, bytes] = {}
    for file in store_files.ALL:
        if file.in_backup and file is not store_files.DATABASE:
            for top, name in paths.existing(file):
                if not name.endswith(".tmp"):
                    files[name] = files.get(name, b"") + Path(top, name).read_bytes()
    return files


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
            raise HarnezError(Instruction(paths.store(), "store", problem)) from None


@contextmanager
def _opened(path: str) -> Iterator[Connection]:
    if path == os.path.realpath(database_path()):
        raise _error(path, "this is the store's own database. Name a file from `harnez backup`.")
    check_path(path, "backup", "Move or copy the file to another path, and restore that.")
    not_a_backup = (
        "this is damaged, or not a backup of harnez. Name another file; nothing has been changed."
    )
    with open(path, "rb") as file:
        # DuckDB would take other kinds of file for tables.
        if file.read(12)[8:] != b"DUCK" or not is_intact(path):
            raise _error(path, not_a_backup)
    with closing(connect(path, read_only=True)) as backup:
        meta = schema.read_meta(backup)
        if "format" not in meta:
            raise _error(path, not_a_backup)
        if int(meta.get("backup", FORMAT)) > FORMAT:
            raise schema.newer_store("this backup")
        yield backup


def _add(backup: Connection, files: dict[str, bytes], path: str) -> Restored:
    theirs = Tombstones()
    if store_files.TOMBSTONES.name in files:
        theirs = decode_tombstones(files[store_files.TOMBSTONES.name], path)
    with writing():  # It refuses a store from a newer harnez.
        _adopt(theirs, files.get(store_files.KEY.name))
        # These go first: they keep the transcripts of sessions that ran disabled from being read.
        _add_registrations(files, lambda _name, _at, switch: switch == "off")
    with reading() as db:
        count_before, forgotten_count, pruned_count = scalar(db, _COUNT_CALLS), 0, 0
    redactor = Redactor(backup, files.get(store_files.KEY.name) or existing_key())
    for batch in batches_by_session(backup):
        with writing() as db:
            is_missing = missing_from(db, batch)
        events = events_in(backup, is_missing)
        for event in events:
            event |= redactor.changes(event)
        with writing() as db:
            ours = load_tombstones()
            forgotten = ours.for_backup(theirs)
            wanted = list(filterfalse(forgotten.covers, events)) if forgotten else events
            load_batch(db, list(map(as_event, wanted)))
        forgotten_count += len(events) - len(wanted)
        pruned_count += sum(event["ts"] < ours.before for event in wanted)
    with writing() as db:
        forgotten = load_tombstones().for_backup(theirs)
        sessions = db.execute("SELECT session_id FROM internal.sessions").fetchall()
        known = {name for (name,) in sessions}
        _add_registrations(
            files, lambda name, at, _switch: name in known and not forgotten.has_session(name, at)
        )
        _add_notes(files, forgotten, redactor)
        copy_signature_ids(backup, db)
    with reading() as db:
        added_count = scalar(db, _COUNT_CALLS) - count_before
    return Restored(scalar(backup, _COUNT_CALLS), added_count, forgotten_count, pruned_count)


def _adopt(theirs: Tombstones, key: bytes | None) -> None:
    """Take over a backup's tombstones.

    A store that has recorded nothing yet becomes the backup's store, with its key.
    """
    is_new = not os.path.exists(paths.in_store(store_files.KEY))
    ours = load_tombstones()
    ours.adopt(theirs, as_own=is_new)
    if ours:
        ours.save()
    if key and is_new:
        write_atomically(paths.in_store(store_files.KEY), key, mode=0o600)


def _add_registrations(files: dict[str, bytes], is_wanted: Callable[[str, int, str], bool]) -> None:
    """Add the backup's wanted sessions to the registry.

    A file has a line for each start of its session; see journal/session_registry.py.
    """
    for name in filter(_REGISTRATION.fullmatch, files):
        path = Path(paths.store(), name)
        present = set(path.read_bytes().splitlines()) if path.exists() else set()
        rows = (os.fsdecode(line).split("\t", 4) for line in files[name].splitlines())
        starts = (row for row in rows if len(row) == 5)
        if any(
            at.isdigit() and is_wanted(session_id, int(at), switch)
            for at, switch, _host, session_id, _transcript in starts
        ):
            lines = present | set(files[name].splitlines())
            paths.make_private_dir(str(path.parent))
            write_atomically(path, b"\n".join([*sorted(lines), b""]))


def _add_notes(files: dict[str, bytes], tombstones: Tombstones, redactor: Redactor) -> None:
    for name in filter(_NOTES.fullmatch, files):
        path = Path(paths.store(), name)
        present = set(path.read_bytes().splitlines()) if path.exists() else set()
        lines = filter(None, map(redactor.line, files[name].splitlines()))
        if kept := [line for line in lines if line not in present and tombstones.kept_line(line)]:
            paths.make_private_dir(str(path.parent))
            with path.open("ab") as file:
                file.write(b"\n".join([b"", *kept, b""]))


def _error(path: str, problem: str) -> HarnezError:
    return HarnezError(Instruction(path, "backup", problem))
