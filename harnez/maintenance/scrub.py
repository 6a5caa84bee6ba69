"""Remove what is forgotten from the files beside the database. Hold the exclusive lock."""

import calendar
import os
import shutil
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from harnez.calls.sessions import ANNOUNCEMENT_PREFIX
from harnez.core import paths, store_files
from harnez.core.durations import now
from harnez.core.files import write_atomically
from harnez.ingest.journal_files import existing_files, rewrite_journal, rewrite_lines
from harnez.ingest.tombstones import Tombstones
from harnez.journal.session_registry import read_registration

_MAX_DRAFT_AGE_MICROSECONDS = 60_000_000


@dataclass
class Removal:
    tombstones: Tombstones
    names: list[str]
    """The sessions, folders and project that were chosen."""
    affected: set[str]
    """The sessions that lose some events."""
    emptied: set[str]
    """Those that lose all."""
    before: int | None
    """For `prune`, the time before which all goes."""
    moved_journals: list[str] = field(default_factory=list)

    @cached_property
    def file_stems(self) -> set[str]:
        return {Path(paths.session_file(name, "any")).stem for name in self.affected}


def scrub_files(removal: Removal) -> list[str]:
    """Treat each of the store's files as its row in `store_files` says.

    Returns the journal files whose remaining lines have moved to another.
    """
    for file in store_files.ALL:
        if scrub := _SCRUBBERS[file.removal]:
            for path in existing_files(file):
                with suppress(FileNotFoundError):
                    scrub(path, removal)
    return removal.moved_journals


def _delete(path: Path) -> None:
    """Delete a file. Unlike `files.remove`, raise an error if it stays."""
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path)
    else:
        path.unlink()


def _is_older(path: str | Path, before: int | None) -> bool:
    try:
        return before is not None and os.stat(path).st_mtime_ns // 1000 < before
    except OSError:
        return before is not None


def _scrub_journal(path: Path, removal: Removal) -> None:
    if rewrite_journal(path, removal.tombstones.kept_line):
        removal.moved_journals.append(str(path))


def _scrub_log(path: Path, removal: Removal) -> None:
    # A short name would be found in lines that are not about it, which costs only those lines.
    names = [*removal.names, *removal.emptied] if removal.before is None else []

    def keeps(line: bytes) -> bool:
        with suppress(ValueError):
            written = calendar.timegm(time.strptime(line[:20].decode(), "%Y-%m-%dT%H:%M:%SZ"))
            if written * 1_000_000 < (removal.before or 0):
                return False
        return not any(os.fsencode(name) in line for name in names)

    rewrite_lines(path, lambda line: line if keeps(line) else None)


def _scrub_session_file(path: Path, removal: Removal) -> None:
    if path.name.startswith(ANNOUNCEMENT_PREFIX):
        if path.read_text(errors="replace") in removal.emptied:
            _delete(path)
    elif path.stem in removal.file_stems or _is_older(path, removal.before):
        _delete(path)


def _scrub_registration(path: Path, removal: Removal) -> None:
    if not (session := read_registration(str(path))):
        return
    if all(_is_older(each, removal.before) for each in (session.path, *session.transcripts)):
        if all(is_recording for _, is_recording in session.switches):
            _delete(path)
        else:  # Once the prune is lifted, only this keeps the calls under HARNEZ_DISABLE out.
            rewrite_lines(path, lambda line: b"\t".join([*line.split(b"\t")[:4], b""]))
    elif session.session_id in removal.emptied and removal.before is None:
        at, is_recording = session.switches[-1] if session.switches else (0, True)
        if is_recording:
            _delete(path)
        else:  # It may still be running under HARNEZ_DISABLE, and only this keeps its calls out.
            write_atomically(path, f"{at}\toff\t{session.host_id}\t{session.session_id}\t\n")


def _scrub_by_day(path: Path, removal: Removal) -> None:
    # An exporter also reads the ids of the day before a call's.
    last_day = time.gmtime((removal.before or 0) // 1_000_000 - store_files.DAY)
    if path.name < time.strftime("%Y-%m-%d", last_day):
        _delete(path)


def _scrub_draft(path: Path, removal: Removal) -> None:
    """Delete a temporary file, unless it is so young that it may be in use."""
    if _is_older(path, now() - _MAX_DRAFT_AGE_MICROSECONDS):
        _delete(path)


_SCRUBBERS: dict[str, Callable[[Path, Removal], None] | None] = {
    "kept": None,
    "rebuilt": None,  # removal.py does that.
    "journal lines": _scrub_journal,
    "event lines": lambda path, removal: rewrite_lines(path, removal.tombstones.kept_line),
    "log lines": _scrub_log,
    "by session": _scrub_session_file,
    "registry entries": _scrub_registration,
    "by day": _scrub_by_day,
    "deleted": lambda path, removal: _delete(path),
    "if abandoned": _scrub_draft,
}
