"""Remove a session, a project or an age from the store, for good.

The database is replaced last. Until then it still shows all that is to go, so a removal that is
interrupted can be run again.
"""

from contextlib import closing
from dataclasses import dataclass

from harnez.capture.events import now
from harnez.care import scrub
from harnez.care.targets import Target
from harnez.instruction import Instruction, Refusal
from harnez.store.access import catch_up
from harnez.store.copying import copy_database, tables_of
from harnez.store.cursors import Cursor, key_of, load_cursors, save_cursors
from harnez.store.damage import WRITE_ERRORS, files_set_aside, reason_of
from harnez.store.database import connect, database_path, draft, put_in_place, writing
from harnez.store.derive import begin_batch, derive
from harnez.store.forgotten import Forgotten, load_forgotten
from harnez.store.recall import rebuild_recall
from harnez.store.sql import Connection, shipped_sql

_GONE = "(SELECT session_id FROM touched WHERE is_gone)"
_RAW_TABLES = {
    '"internal"."events"': "rowid NOT IN (SELECT place FROM doomed)",
    '"internal"."sessions"': f"session_id NOT IN {_GONE}",
    '"internal"."ties"': f"one NOT IN {_GONE} AND other NOT IN {_GONE}",
    '"internal"."cursors"': "false",
}
# Every other table of ours is derived, and is known by its columns.
_STAYS = {
    "session_id": "session_id IN (SELECT session_id FROM touched) IS NOT true",
    "call_id": "call_id IN (FROM doomed_refs) IS NOT true",
    "project_id": "project_id = getvariable('project') IS NOT true",
}


@dataclass(frozen=True)
class Loss:
    call_count: int
    rating_count: int
    session_count: int
    """Sessions that lose anything."""
    files_set_aside: list[str]
    """Damaged databases cannot be sifted, so they go whole."""


def foresee(db: Connection, target: Target) -> Loss:
    """Tell what `remove_for_good` would take. Call it once on a connection."""
    variables = {
        "before": target.before,
        "session": target.session_id,
        "project": target.project_id,
        "now": now(),
    }
    for name, value in variables.items():
        db.execute(f'SET VARIABLE "{name}" = ?', [value])
    db.execute(shipped_sql("care/doom"))
    ((calls, ratings, sessions),) = db.execute(
        "SELECT (SELECT count(*) FROM judged_calls WHERE is_chosen), "
        "count(*) FILTER (kind = 'rating'), count(DISTINCT coalesce(host_session, session_id)) "
        "FROM doomed"
    ).fetchall()
    return Loss(calls, ratings, sessions, files_set_aside())


def remove_for_good(target: Target) -> Loss:
    try:
        catch_up()
        with writing() as db, draft() as new:
            return _remove(db, new, target)
    except WRITE_ERRORS as error:
        problem = (
            f"the removal could not be finished ({reason_of(error)}). It writes a new database, "
            "so make the store writable, free as much space as this file takes, and run it again."
        )
        raise Refusal(Instruction(database_path(), "database", problem)) from None


def _remove(db: Connection, new: str, target: Target) -> Loss:
    db.execute("CHECKPOINT")  # No write-ahead log may be left for the new file to take for its own.
    loss = foresee(db, target)
    copy_database(db, new, _conditions(db))
    names = [*_column(db, "FROM chosen_sessions UNION FROM chosen_folders")]
    names += filter(None, [target.project_id])
    forgotten = _remember(db, target, names)
    gone = {*_column(db, _GONE), *_column(db, "FROM chosen_sessions")}
    hurt = {*_column(db, "SELECT session_id FROM touched WHERE loses_events"), *gone}
    rewritten = {key_of(path) for path in scrub.journal_and_notes(forgotten)}
    scrub.sessions(hurt, gone, target.before)
    scrub.log([*names, *gone], target.before)
    scrub.leftovers(target.before)
    cursors = [forgotten.veil(c) for c in load_cursors(db).values() if c.path not in rewritten]
    _finish(new, _column(db, "SELECT session_id FROM touched WHERE NOT is_gone"), cursors)
    put_in_place(new, database_path())
    return loss


def _column(db: Connection, query: str) -> list[str]:
    return [value for (value,) in db.execute(query).fetchall() if value is not None]


def _conditions(db: Connection) -> dict[str, str]:
    derived = {
        table: " AND ".join(f"({_STAYS[name]})" for name in columns if name in _STAYS) or "true"
        for table, columns in tables_of(db).items()
        if table.startswith('"internal".')
    }
    return derived | _RAW_TABLES


def _remember(db: Connection, target: Target, names: list[str]) -> Forgotten:
    forgotten, at = load_forgotten(), now()
    forgotten.before = max(forgotten.before, target.before or 0)
    for name in names:
        forgotten.add_name(name, at)
    forgotten.ids.update(_column(db, "SELECT exception FROM doomed UNION FROM doomed_origins"))
    forgotten.save()
    return forgotten


def _finish(new: str, session_ids: list[str], cursors: list[Cursor]) -> None:
    with closing(connect(new, read_only=False)) as db:
        begin_batch(db)
        if session_ids:
            derive(db, session_ids)
        save_cursors(db, cursors)
        rebuild_recall(db)
        db.commit()
