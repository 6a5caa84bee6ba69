"""The way in for every reader: catch up first, so that a query sees all that came before it."""

from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress

from harnez.calls.context import ProjectContext
from harnez.core import paths
from harnez.core.errors import Instruction, warn
from harnez.core.project import find_project
from harnez.hosts import adapters
from harnez.ingest.sources import Backlog, Source, backlog
from harnez.journal.writer import collect_project_spool
from harnez.store import schema
from harnez.store.connection import identity, in_memory, upgraded_copy
from harnez.store.database import snapshot
from harnez.store.recovery import WRITE_ERRORS, Interrupted, reason_of
from harnez.store.sql import Connection
from harnez.store.unreadable import refusal_cause
from harnez.store.versions import has_outdated_rows

_ROUNDS = 3


def catch_up(among: list[Source] | None = None) -> None:
    """Ingest all that has been recorded so far, or what is new in some files."""
    _register_sandbox_spools()
    _ingest(None, among)


def _ingest(found: Backlog | None, among: list[Source] | None = None) -> None:
    from harnez.ingest.files import ingest

    # A journal file that another reader has just expired may live on under a new name,
    # and a database that was rebuilt meanwhile has none of the cursors that we went by.
    for _ in range(_ROUNDS):
        with suppress(Interrupted):
            unread, cursors = found or _current_backlog(among)
            before = identity()
            missed_files = ingest(unread, cursors) if unread else 0
            if not unread or (not missed_files and identity() == before):
                return
        found = among = None


def _current_backlog(among: list[Source] | None) -> Backlog:
    with snapshot() as db:
        if db is not None and _is_up_to_date(db):
            return backlog(db, among)
    from harnez.ingest.upgrade import upgraded

    with upgraded() as db:
        return backlog(db, among)


def _is_up_to_date(db: Connection) -> bool:
    return schema.is_current(db) and not has_outdated_rows(db)


def _register_sandbox_spools() -> None:
    """Note the spools that a sandbox has left in folders of which no hook has told the store."""
    known = paths.temporary_folders()
    folders = [folder for host in adapters() for folder in host.sandbox_folders(known)]
    with suppress(OSError):
        paths.register_temporary_folders(
            folder for folder in folders if paths.is_private(paths.spool_in(folder))
        )


def project_here() -> str:
    """Return the `project_key` of the working folder, once the store has caught up."""
    collect_project_spool(find_project())
    with suppress(*WRITE_ERRORS):  # The query that follows will warn of it.
        catch_up()
    return ProjectContext().project_key


@contextmanager
def reading() -> Iterator[Connection]:
    """Open the database read-only, up to date. Leave the block soon: it holds off ingestion."""
    collect_project_spool(find_project())
    _register_sandbox_spools()
    found, is_outdated = None, False
    try:
        with snapshot() as db:
            is_outdated = db is not None and not _is_up_to_date(db)
            if db is not None and not is_outdated:
                found = backlog(db)
                if not found[0]:
                    yield db
                    return
    except Interrupted:
        if found:  # In the caller's own query, which only the caller can repeat.
            raise
    try:
        _ingest(found)
    except WRITE_ERRORS as error:
        effect = "so this answer lacks the newest calls"
        if is_outdated:
            effect += ". Older ones wait for an upgrade, so figures and advice may be wrong"
        problem = (
            f"it cannot be written ({reason_of(error)}), {effect}. Make it writable, or run this "
            "outside the sandbox; all calls are kept until then."
        )
        if cause := refusal_cause(error):
            problem = f"it cannot be written, {effect}. {cause}"
        warn(Instruction(paths.store(), "store", problem))
    with snapshot() as db:
        if db is not None and schema.is_current(db):
            yield db
            return
    with closing(in_memory() if db is None else upgraded_copy()) as substitute:
        yield substitute
