"""Take what is forgotten out of the files beside the database. All needs the exclusive lock."""

import calendar
import os
import shutil
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from harnez import places
from harnez.capture import journal, notices
from harnez.files import write_atomically
from harnez.hosts.sessions import NotedSession, noted_sessions
from harnez.log import NAME as LOG
from harnez.store.damage import files_set_aside
from harnez.store.forgotten import Forgotten
from harnez.store.retire import sealed_name


def _found(*patterns: str) -> Iterator[Path]:
    """Look in the store and in its spools."""
    for top in (places.store(), *places.spools()):
        for pattern in patterns:
            yield from sorted(Path(top).glob(pattern))


def _delete(path: Path) -> None:
    """Unlike `files.remove`, this does not pass over a file that stays."""
    with suppress(FileNotFoundError):
        shutil.rmtree(path) if path.is_dir() and not path.is_symlink() else path.unlink()


def _is_older(path: str | Path, before: int | None) -> bool:
    try:
        return before is not None and os.stat(path).st_mtime_ns // 1000 < before
    except OSError:
        return before is not None


def journal_and_notes(forgotten: Forgotten) -> list[str]:
    """Returns the journal files whose remaining lines have moved to another."""
    moved = []
    for path in _found(f"{journal.FOLDER}/*.jsonl"):
        with path.open("rb") as file:
            if all(forgotten.spares(line) for line in file if line.strip()):
                continue
        # Writers go on in a new file, and a kill at any point leaves every line to be ingested.
        _sift(path.rename(sealed_name(str(path))), forgotten.spares)
        moved.append(str(path))
    for path in _found("notes/*.jsonl"):
        _sift(path, forgotten.spares)
    return moved


def has_notes(session_id: str) -> bool:
    """A session may have observed a lesson and made no call."""
    field = journal.encode({"session_id": session_id}).partition(",")[2].removesuffix("}")
    return any(field.encode() in path.read_bytes() for path in _found("notes/*.jsonl"))


def _sift(path: Path, stays: Callable[[bytes], bool]) -> None:
    """Rewrite a file that others append to, keeping its age."""
    with path.open("rb") as old:
        found = os.fstat(old.fileno())
        *lines, unfinished = old.read().split(b"\n")
        kept = [line + b"\n" for line in lines if line.strip() and stays(line)]
        if len(kept) == sum(bool(line.strip()) for line in lines) and not unfinished:
            return
        if kept:
            write_atomically(path, b"".join(kept))
            os.utime(path, ns=(found.st_atime_ns, found.st_mtime_ns))
        else:
            path.unlink()
        # From now on a writer sees that the file was replaced; see journal.append.
        late = [line for line in (unfinished + old.read()).split(b"\n") if line and stays(line)]
    if late:
        with path.open("ab") as new:
            new.write(b"\n".join([b"", *late, b""]))


def sessions(hurt: set[str], gone: set[str], before: int | None) -> None:
    """`hurt` sessions lose some events, and `gone` ones all."""
    stems = {Path(places.session_file(name, "")).name for name in hurt}
    for path in _found("sessions/*"):
        if path.name.startswith("client-"):  # It tells a running client's shell its session.
            with suppress(FileNotFoundError):
                if path.read_text(errors="replace") in gone:
                    _delete(path)
        elif path.name.removesuffix(path.suffix) + "." in stems or _is_older(path, before):
            _delete(path)
    for noted in noted_sessions():
        is_idle = all(_is_older(path, before) for path in (noted.note, *noted.transcripts))
        if is_idle or (noted.session_id in gone and before is None):
            _drop_note(noted, is_idle)


def _drop_note(noted: NotedSession, is_idle: bool) -> None:
    at, is_recording = noted.switches[-1] if noted.switches else (0, True)
    if is_recording or is_idle:
        _delete(Path(noted.note))
    else:  # It may still be running under HARNEZ_DISABLE, and only this keeps its calls out.
        write_atomically(noted.note, f"{at}\toff\t{noted.host_id}\t{noted.session_id}\t\n")


def log(names: Iterable[str], before: int | None) -> None:
    # A short name would be found in lines that are not about it, which costs only those lines.
    words = [os.fsencode(name) for name in names] if before is None else []

    def stays(line: bytes) -> bool:
        with suppress(ValueError):
            written = calendar.timegm(time.strptime(line[:20].decode(), "%Y-%m-%dT%H:%M:%SZ"))
            if written * 1_000_000 < (before or 0):
                return False
        return not any(word in line for word in words)

    for path in _found(LOG, f"{LOG}.1"):
        _sift(path, stays)


def leftovers(before: int | None) -> None:
    """Delete what is made again when needed, what killed processes left, and damaged databases."""
    for path in (*_found("cache/config-*"), *map(Path, files_set_aside())):
        _delete(path)
    # A draft that is young may be in use.
    abandoned = time.time_ns() // 1000 - 60_000_000
    for path in _found(".*.tmp", "*/.*.tmp", "*.duckdb.tmp/*"):
        if _is_older(path, abandoned):
            _delete(path)
    # These hold only hashes, each file those of the day that it is named for. An exporter also
    # reads the ids of the day before a call's.
    last_day = time.strftime("%Y-%m-%d", time.gmtime((before or 0) // 1_000_000 - 86_400))
    for path in _found(f"{notices.FOLDER}/*", "otlp/*/*.ids"):
        if path.name < last_day:
            _delete(path)
