"""Find the files that ingestion reads: the journal, and the transcripts that harnez follows."""

import glob
import os
import stat
from collections import deque
from collections.abc import Callable, Container, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from fnmatch import fnmatchcase
from typing import TYPE_CHECKING

from harnez.core import paths, store_files
from harnez.core.errors import HarnezError
from harnez.core.project import find_project
from harnez.hosts import HOSTS, adapter
from harnez.hosts.base import Host
from harnez.hosts.reading import is_below
from harnez.hosts.settings import read_settings, setting
from harnez.ingest.cursors import COMPRESSED_SUFFIX, Cursor, key_of, load_cursors, stamp_of
from harnez.journal.installs import active_installs, load_installs
from harnez.journal.session_registry import RegisteredSession, registered_sessions
from harnez.store.unreadable import warn_of_unreadable

if TYPE_CHECKING:
    from harnez.store.sql import Connection


LINES_SUFFIXES = (".jsonl", f".jsonl{COMPRESSED_SUFFIX}")
WAL_SUFFIX = "-wal"
"""SQLite writes to this file beside a database, which itself may stay as it is for long."""


@dataclass(frozen=True)
class Source:
    path: str
    host_id: str | None
    """None for a journal file."""
    found: os.stat_result
    """Of the file, or of its write-ahead log if that has changed since."""

    @property
    def is_compressed(self) -> bool:
        return self.path.lower().endswith(COMPRESSED_SUFFIX)

    @property
    def is_rewritten(self) -> bool:
        """Tell whether its host changes it in place, rather than adding lines."""
        return self.host_id is not None and adapter(self.host_id).history.is_rewritten(self.path)

    def bytes_left(self, cursor: Cursor | None) -> int:
        size = self.found.st_size
        if not cursor or self.is_compressed or self.is_rewritten:
            return size
        if cursor.position > size or self.must_be_read_again(cursor):
            return size
        return size - cursor.position

    def is_read(self, cursors: dict[str, Cursor]) -> bool:
        cursor = cursors.get(key_of(self.path))
        if cursor is None or cursor.stamp != stamp_of(self.found):
            return False
        return not self.must_be_read_again(cursor)

    def must_be_read_again(self, cursor: Cursor) -> bool:
        if self.host_id is None or not cursor.position:
            return False
        is_outdated = cursor.adapter_version < adapter(self.host_id).history.version
        return is_outdated or cursor.position < cursor.read_before


Backlog = tuple[list[Source], dict[str, Cursor]]


def sources_at(paths: Iterable[str], host_id: str | None) -> Iterator[Source]:
    """Yield the files that are there: under the plain name, or else under the compressed one."""
    for path in paths:
        plain = path.removesuffix(COMPRESSED_SUFFIX)
        if found := _stat_file(plain):
            if host_id and plain.endswith(adapter(host_id).history.rewritten_suffixes):
                log = _stat_file(plain + WAL_SUFFIX)
                if log and log.st_size and log.st_mtime_ns >= found.st_mtime_ns:
                    found = log
            yield Source(plain, host_id, found)
        elif host_id and (found := _stat_file(plain + COMPRESSED_SUFFIX)):
            yield Source(plain + COMPRESSED_SUFFIX, host_id, found)


def _stat_file(path: str) -> os.stat_result | None:
    try:
        found = os.stat(path)
    except (OSError, ValueError):
        return None
    return found if stat.S_ISREG(found.st_mode) else None


def transcript_suffixes(host_ids: Iterable[str] = HOSTS) -> tuple[str, ...]:
    rewritten = (
        suffix for host_id in host_ids for suffix in adapter(host_id).history.rewritten_suffixes
    )
    return (*LINES_SUFFIXES, *dict.fromkeys(rewritten))


def journal_files() -> list[Source]:
    folders = [
        os.path.join(top, store_files.JOURNAL.name) for top in (paths.store(), *paths.spools())
    ]
    return [s for folder in folders for s in sources_at(matching(folder, "*.jsonl"), None)]


def history_of(host_id: str, *, is_import: bool = False) -> list[Source]:
    """Return all of a host's transcripts in their usual folders."""
    suffixes = transcript_suffixes([host_id])
    folders = transcript_folders(adapter(host_id), is_import=is_import)
    files = (path for where in folders for path in matching(*where))
    sources = sources_at((path for path in files if path.endswith(suffixes)), host_id)
    return list({source.path: source for source in sources}.values())


def followed_hosts() -> dict[str, int]:
    """Return each host that has harnez installed for the user, and since when."""
    return {
        install.host: install.installed_at
        for install in sorted(active_installs(), key=lambda install: -install.installed_at)
        if install.project_root is None and install.host in HOSTS
    }


def followed_transcripts() -> list[Source]:
    """Return the transcripts of sessions that a hook saw, and those written since an install."""
    found: dict[str, Source] = {}
    for host_id, since in followed_hosts().items():
        found |= {s.path: s for s in history_of(host_id) if s.found.st_mtime_ns >= since * 1000}
    return [*found.values(), *registered_transcripts(found)]


def registered_transcripts(known: Container[str] = ()) -> list[Source]:
    """Return the transcripts of the sessions that a hook saw, without the `known` paths."""
    found = {s.path: s for session in registered_sessions() for s in transcripts_of(session, known)}
    return [source for path, source in found.items() if path not in known]


def backlog(db: "Connection | None", among: list[Source] | None = None) -> Backlog:
    """Return the files that hold something new, and at least their cursors."""
    keys = None if among is None else [key_of(source.path) for source in among]
    cursors = load_cursors(db, keys) if db else {}
    sources = [*journal_files(), *followed_transcripts()] if among is None else among
    unread = [source for source in sources if not source.is_read(cursors)]
    unreadable = {source.path for source in unread if not os.access(source.path, os.R_OK)}
    if among is None:
        warn_of_unreadable(sorted(unreadable))
    return [source for source in unread if source.path not in unreadable], cursors


def transcripts_of(session: RegisteredSession, known: Container[str] = ()) -> Iterator[Source]:
    if session.host_id not in HOSTS:
        return
    for path in session.transcripts:
        paths = [path, *adapter(session.host_id).history.transcripts_beside(path)]
        yield from sources_at((path for path in paths if path not in known), session.host_id)


def files_below(top: str, on_error: Callable[[str], None] = lambda folder: None) -> Iterator[str]:
    """Yield all that is no folder. A folder with several names is listed once."""
    visited = set()
    pending = deque([top])
    while pending:
        folder = pending.popleft()
        try:
            found = os.stat(folder)
            if (found.st_dev, found.st_ino) in visited:
                continue
            visited.add((found.st_dev, found.st_ino))
            with os.scandir(folder) as listing:
                entries = sorted(listing, key=lambda entry: entry.name)
        except OSError:
            on_error(folder)
            continue
        for entry in entries:
            if entry.is_dir(follow_symlinks=False):
                pending.appendleft(entry.path)
            elif entry.is_symlink() and os.path.isdir(entry.path):
                # Links come last, so that a new one does not give known files another name.
                pending.append(entry.path)
            else:
                yield entry.path


def matching(folder: str, pattern: str) -> list[str]:
    """Match a glob, in which `**/` may stand before the last part. `glob` would follow loops."""
    before, is_recursive, name = pattern.partition("**/")
    tops = glob.glob(os.path.join(glob.escape(folder), before))
    if not is_recursive:
        return sorted(tops)
    files = (path for top in tops for path in files_below(top))
    return sorted(path for path in files if fnmatchcase(os.path.basename(path), name))


def transcript_folders(host: Host, *, is_import: bool = False) -> list[tuple[str, str]]:
    """Return each folder with a glob for its files, in every config folder that has harnez.

    An import also looks where harnez has been removed, and in the project at hand.
    """
    installs = [i for i in load_installs() if i.host == host.id and (is_import or not i.removed_at)]
    own = host.home()
    hooks_file = os.sep + os.path.relpath(host.settings_path(None), own)
    paths = [install.settings_path for install in installs if not install.project_root]
    homes = [own, *(path.removesuffix(hooks_file) for path in paths if path.endswith(hooks_file))]
    folders = [
        (home + folder.removeprefix(own) if is_below(folder, own) else folder, pattern)
        for home in homes
        for folder, pattern in host.history.folders()
    ]
    if host.history.folder_setting:
        roots = [install.project_root for install in installs if install.project_root]
        here = [find_project().root] if is_import else []
        # A cloned repository is not the user, so its settings count only where harnez is installed.
        readers = [(home, [*roots, *here]) for home in homes]
        readers += [(os.path.join(root, f".{host.id}"), [root]) for root in roots]
        for config_folder, bases in readers:
            for chosen in _chosen(host, config_folder, bases):
                folders += host.history.chosen_folders(chosen)
    return list(dict.fromkeys(folders))


def _chosen(host: Host, config_folder: str, bases: list[str]) -> Iterator[str]:
    """Yield the folder that some settings name. A relative one lies in each of `bases`."""
    with suppress(HarnezError):  # The host cannot read such settings either.
        settings = read_settings(os.path.join(config_folder, "settings.json"))
        chosen = setting(settings, *host.history.folder_setting)
        if isinstance(chosen, str) and chosen and "\0" not in chosen:
            chosen = os.path.expanduser(chosen)
            for base in [os.sep] if os.path.isabs(chosen) else bases:
                yield os.path.normpath(os.path.join(base, chosen))
