"""Remove a session, a project or an age from the store, permanently.

The database is replaced last. Until then it still shows all that is to go, so a removal that is
interrupted can be run again.
"""

from contextlib import closing, suppress
from dataclasses import dataclass, replace

from harnez.advice.recall import rebuild_recall, refresh_recall
from harnez.core.durations import now
from harnez.core.errors import HarnezError, Instruction
from harnez.core.project import Project
from harnez.ingest.access import catch_up
from harnez.ingest.cursors import Cursor, key_of, load_cursors, save_cursors
from harnez.ingest.derive.projects import map_folders
from harnez.ingest.derive.sessions import derive
from harnez.ingest.tombstones import Tombstones, load_tombstones
from harnez.maintenance import scrub
from harnez.maintenance.targets import Target
from harnez.store.connection import connect, database_path, draft, put_in_place
from harnez.store.copying import copy_database, tables_of
from harnez.store.database import writing
from harnez.store.events import begin_batch
from harnez.store.recovery import WRITE_ERRORS, files_set_aside, reason_of
from harnez.store.sql import Connection, shipped_sql

_EMPTIED = "(SELECT session_id FROM affected_sessions WHERE is_emptied)"
_RAW_TABLES = {
    '"internal"."events"': "rowid NOT IN (SELECT row_id FROM deleted_events)",
    '"internal"."sessions"': f"session_id NOT IN {_EMPTIED}",
    '"internal"."related_sessions"': f"one NOT IN {_EMPTIED} AND other NOT IN {_EMPTIED}",
    '"internal"."cursors"': "false",
    '"internal"."folders"': "(cwd, seen_project_id, coalesce(checkout, '')) IN (FROM kept_folders)",
}
# Every other table of ours is derived, and is known by its columns.
_KEPT_BY_COLUMN = {
    "session_id": "session_id IN (SELECT session_id FROM affected_sessions) IS NOT true",
    "call_id": "call_id IN (FROM deleted_refs) IS NOT true",
    "project_id": "project_id = getvariable('project') IS NOT true",
}


@dataclass(frozen=True)
class RemovalCounts:
    call_count: int
    rating_count: int
    session_count: int
    """Sessions that lose anything."""
    files_set_aside: list[str]
    """Damaged databases cannot be filtered, so they go whole."""


def refresh_projects(meant: Project | None) -> None:
    """Assign every folder to its project again, since a remote may have changed on disk."""
    # A dry run needs no writable store, and a removal will say what is wrong.
    with suppress(*WRITE_ERRORS):
        catch_up()
        with writing() as db:
            batch = begin_batch(db)
            if moved := map_folders(db, [], [meant] if meant else []):
                derive(db, moved, batch)
            db.commit()
            refresh_recall(db)


def preview_removal(db: Connection, target: Target) -> RemovalCounts:
    """Count what `remove_permanently` would remove. Call it once on a connection."""
    variables = {
        "before": target.before,
        "session": target.session_id,
        "project": target.project_id,
        "now": now(),
    }
    for name, value in variables.items():
        db.execute(f'SET VARIABLE "{name}" = ?', [value])
    db.execute(shipped_sql("maintenance/select_for_deletion"))
    ((calls, ratings, sessions),) = db.execute(
        "SELECT (SELECT count(*) FROM marked_calls WHERE is_chosen), "
        "count(*) FILTER (kind = 'rating'), count(DISTINCT coalesce(host_session, session_id)) "
        "FROM deleted_events"
    ).fetchall()
    return RemovalCounts(calls, ratings, sessions, files_set_aside())


def remove_permanently(target: Target) -> RemovalCounts:
    try:
        catch_up()
        with writing() as db, draft() as new:
            return _remove(db, new, target)
    except WRITE_ERRORS as error:
        problem = (
            f"the removal could not be finished ({reason_of(error)}). It writes a new database, "
            "so make the store writable, free as much space as this file takes, and run it again."
        )
        raise HarnezError(Instruction(database_path(), "database", problem)) from None


def lift_prune() -> int | None:
    """Let pruned calls in again. Returns the cut-off that was in force."""
    with writing() as db:
        # A cursor is past the lines that were left out. Only a journal file's key has a slash.
        db.execute("DELETE FROM internal.cursors WHERE NOT contains(path, '/')")
        tombstones = load_tombstones()
        if tombstones.before:
            replace(tombstones, before=0, pruned_ids=set()).save()
    return tombstones.before or None


def _remove(db: Connection, new: str, target: Target) -> RemovalCounts:
    db.execute("CHECKPOINT")  # DuckDB would replay a leftover write-ahead log onto the new file.
    counts = preview_removal(db, target)
    copy_database(db, new, _conditions(db))
    names = _column(db, "FROM chosen_sessions UNION FROM chosen_names")
    tombstones = _add_tombstones(db, target, names)
    emptied = {*_column(db, _EMPTIED), *_column(db, "FROM chosen_sessions")}
    affected = {
        *_column(db, "SELECT session_id FROM affected_sessions WHERE loses_events"),
        *emptied,
    }
    removal = scrub.Removal(tombstones, names, affected, emptied, target.before)
    rewritten = {key_of(path) for path in scrub.scrub_files(removal)}
    cursors = [
        tombstones.scrub_cursor(c) for c in load_cursors(db).values() if c.path not in rewritten
    ]
    _finish(
        new, _column(db, "SELECT session_id FROM affected_sessions WHERE NOT is_emptied"), cursors
    )
    put_in_place(new, database_path())
    return counts


def _column(db: Connection, query: str) -> list[str]:
    return [value for (value,) in db.execute(query).fetchall() if value is not None]


def _conditions(db: Connection) -> dict[str, str]:
    derived = {
        table: " AND ".join(
            f"({_KEPT_BY_COLUMN[name]})" for name in columns if name in _KEPT_BY_COLUMN
        )
        or "true"
        for table, columns in tables_of(db).items()
        if table.startswith('"internal".')
    }
    return derived | _RAW_TABLES


def _add_tombstones(db: Connection, target: Target, names: list[str]) -> Tombstones:
    tombstones, at = load_tombstones(), now()
    tombstones.before = max(tombstones.before, target.before or 0)
    for name in names:
        tombstones.add_name(name, at)
    ids = tombstones.ids if target.before is None else tombstones.pruned_ids
    ids.update(_column(db, "SELECT tombstone FROM deleted_events UNION FROM deleted_origins"))
    tombstones.save()
    # What a restore has added from before an earlier prune is not for this removal to take.
    return replace(tombstones, before=target.before or 0)


def _finish(new: str, session_ids: list[str], cursors: list[Cursor]) -> None:
    with closing(connect(new, read_only=False)) as db:
        batch = begin_batch(db)
        if session_ids := [*session_ids, *map_folders(db, [])]:
            derive(db, session_ids, batch)
        save_cursors(db, cursors)
        rebuild_recall(db)
        db.commit()
