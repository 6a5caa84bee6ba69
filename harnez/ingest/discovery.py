"""Find the transcripts that `harnez import` is asked for, and tell which host wrote each."""

import os
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from enum import Enum, auto

from harnez.core.errors import HarnezError, Instruction
from harnez.core.text import closest, quoted
from harnez.hosts import HOSTS, adapter
from harnez.hosts.reading import SHAPE_ERRORS
from harnez.ingest.cursors import Cursor
from harnez.ingest.formats import open_reader
from harnez.ingest.sources import Source, history_of, sources_at, transcript_suffixes
from harnez.ingest.walk import files_below


class Skipped(Enum):
    """Why a file at a given path is not read."""

    DAMAGED = auto()
    NO_CALLS = auto()
    NOT_A_FILE = auto()
    HAS_PLAIN_COPY = auto()
    OTHER_SUFFIX = auto()


@dataclass
class Found:
    sources: list[Source] = field(default_factory=list)
    skipped: dict[str, Skipped] = field(default_factory=dict)
    unreadable: list[str] = field(default_factory=list)


def find(words: Sequence[str]) -> Found:
    """`words` are `[HOST] [PATH…]`. A mistake in them is refused before anything is stored."""
    host_id = words[0].lower() if words and words[0].lower() in HOSTS else None
    paths = words[1:] if host_id else words
    found = Found()
    if not paths:
        host_ids = [host_id] if host_id else HOSTS
        found.sources = [s for name in host_ids for s in history_of(name, is_import=True)]
        found.unreadable = [s.path for s in found.sources if not os.access(s.path, os.R_OK)]
        return found
    for path in dict.fromkeys(file for top in paths for file in _files_at(top, found)):
        found.skipped.pop(path, None)  # It may be named by itself, beside its folder.
        try:
            result = _identify(path, host_id)
        except OSError:
            found.unreadable.append(path)
            continue
        if isinstance(result, Skipped):
            found.skipped[path] = result
        elif host_id in (None, result.host_id):
            found.sources.append(result)
        else:
            problem = f"this is a transcript of {result.host_id}, not of {host_id}. Leave HOST out."
            raise HarnezError(Instruction(path, "HOST", problem), exit_code=2)
    return found


def _files_at(path: str, found: Found) -> list[str]:
    top = path and os.path.abspath(path)  # An unset variable must not mean the working folder.
    if os.path.isdir(top):
        files, suffixes = [], transcript_suffixes()
        for file in sorted(files_below(top, found.unreadable.append)):
            if not os.path.isfile(file):
                found.skipped[file] = Skipped.NOT_A_FILE
            elif file.lower().endswith(suffixes):
                files.append(file)
            else:
                found.skipped[file] = Skipped.OTHER_SUFFIX
        return files
    if os.path.isfile(top):
        return [top]
    problem = f"{quoted(path)} is not a regular file, so an import could not resume. Save it first."
    if not os.path.exists(top):
        problem = (
            f"{quoted(path, 300)} is no file, folder or host. Check the path, or put one of these "
            f"first: {', '.join(closest(path, HOSTS))}."
        )
    raise HarnezError(Instruction("harnez import", "PATH", problem), exit_code=2)


def _identify(path: str, likely: str | None) -> Source | Skipped:
    """Return the file as a source of the host whose adapter is the first to find a call in it.

    A file without calls is not even HOST's: its cursor would skip lines that its own host needs.
    """
    # Where two hosts write one format, a file is taken for that of the one that it is named after.
    named = (host_id for host_id in HOSTS if os.path.basename(path).startswith(host_id))
    host_ids = dict.fromkeys(filter(None, [likely, *named, *HOSTS]))
    candidates = [source for host_id in host_ids for source in sources_at([path], host_id)]
    if not candidates:
        return Skipped.NOT_A_FILE
    if candidates[0].path != path:
        return Skipped.HAS_PLAIN_COPY
    rewritten = [source for source in candidates if source.is_rewritten]
    groups = [[source] for source in rewritten]
    # Hosts that write lines share one pass over the file.
    groups.append([source for source in candidates if source not in rewritten])
    results = []
    for group in groups:
        result = _first_with_a_call(group)
        if isinstance(result, Source):
            return result
        results.append(result)
    return results[0]


def _first_with_a_call(candidates: list[Source]) -> Source | Skipped:
    hosts = {source: adapter(source.host_id or "") for source in candidates}
    states = {source: host.history.first_state(source.path) for source, host in hosts.items()}
    has_records = False
    with open_reader(candidates[0], Cursor("")) as reader:
        for record in reader:
            has_records = True
            for source, host in hosts.items():
                with suppress(*SHAPE_ERRORS):
                    if list(host.history.read(record, states[source])):
                        return source
    is_damaged = reader.cursor.broken_lines and not has_records
    return Skipped.DAMAGED if is_damaged else Skipped.NO_CALLS


def first_call_at(source: Source) -> int:
    """Return when a transcript's first call began, or 0."""
    host = adapter(source.host_id or "")
    state = host.history.first_state(source.path)
    with suppress(OSError), open_reader(source, Cursor("")) as reader:
        for record in reader:
            with suppress(*SHAPE_ERRORS):
                for seen in host.history.read(record, state):
                    if at := seen.get("started_at") or seen.get("ended_at"):
                        return at
    return 0
