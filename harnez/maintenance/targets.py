"""Turn what the user names into exactly one thing to remove."""

import os
from dataclasses import dataclass

from harnez.core import store_files
from harnez.core.errors import HarnezError, Instruction
from harnez.core.known_projects import stored_id
from harnez.core.project import Project, find_project
from harnez.core.text import quoted
from harnez.ingest.journal_files import existing_files
from harnez.ingest.tombstones import load_tombstones
from harnez.journal import writer
from harnez.journal.session_registry import registered_sessions
from harnez.reports.filters import time_ago
from harnez.reports.queries import full_session_id
from harnez.store.sql import Connection, scalar, storable

_MAX_FOLDERS = 5


@dataclass(frozen=True)
class Target:
    """What to remove. Exactly one field is set."""

    before: int | None = None
    session_id: str | None = None
    project_id: str | None = None


def older_than(age: str) -> Target:
    where = ("harnez prune", "--older-than")
    if (before := time_ago(age, *where)) is not None:
        return Target(before=max(before, 1))
    problem = (
        f'{quoted(age)} is not an age. Give it with its unit, like "90d", "2w", "6mo" or "1y".'
    )
    raise HarnezError(Instruction(*where, problem), exit_code=2)


def one_session(db: Connection, name: str) -> Target:
    """Find the session to remove, by its id, the start of that, or `last`."""

    def is_known(session_id: str) -> bool:
        query = "SELECT count(*) FROM internal.sessions WHERE session_id = ?"
        return scalar(db, query, [session_id]) or load_tombstones().has_name(session_id)

    # Run again, a `forget` must not take the id for the start of another.
    name = name if is_known(name) else full_session_id(db, name)
    if not (
        is_known(name)
        or any(registered.session_id == name for registered in registered_sessions())
        or _has_notes(name)
    ):
        problem = (
            f"the store has no session {quoted(name)}, so nothing was removed. Take an id from "
            "`harnez stats --by session`; for history that is not there yet, `harnez import` first."
        )
        raise HarnezError(Instruction("harnez forget", "--session", problem))
    return Target(session_id=name)


def _has_notes(session_id: str) -> bool:
    """Tell whether a session left a correction, which it can do without making a call."""
    wanted = writer.encode({"session_id": session_id}).partition(",")[2].removesuffix("}")
    return any(wanted.encode() in path.read_bytes() for path in existing_files(store_files.NOTES))


def _is_path(name: str) -> bool:
    return os.sep in name or name in (os.curdir, os.pardir)


def project_at(name: str) -> Project | None:
    """Return the project on disk, if `name` is the path of a folder."""
    path = os.path.expanduser(name)
    return find_project(path) if _is_path(name) and os.path.isdir(path) else None


def name_and_folders(db: Connection, project_id: str) -> tuple[str, str] | None:
    """Return a stored project's name and top folders, which may be more than the user named."""
    query = (
        "SELECT min(project), list_sort(list(DISTINCT root)) FROM internal.folders "
        "WHERE project_id = ?"
    )
    ((name, roots),) = db.execute(query, [project_id]).fetchall()
    if name is None:
        return None
    more = f" and {len(roots) - _MAX_FOLDERS} more" if len(roots) > _MAX_FOLDERS else ""
    return name, ", ".join(roots[:_MAX_FOLDERS]) + more


def one_project(db: Connection, name: str) -> Target:
    """Find the project to remove, by its name, its id, or a path into it."""
    if on_disk := project_at(name):
        own_id = stored_id(on_disk, look_above=False)
        # The user's map may have put the checkout's folders in another project.
        query = (
            "SELECT arg_min(project_id, (found_checkout IS DISTINCT FROM $1, length(cwd))) "
            "FROM internal.folders WHERE found_checkout = $1 OR $2 IN (project_id, checkout_id)"
        )
        # Without calls it may still have notes, feedback drafts or transcripts to keep out.
        return Target(project_id=scalar(db, query, [on_disk.checkout, own_id]) or own_id)
    if scalar(db, "SELECT count(*) FROM internal.folders WHERE project_id = ?", [name]):
        return Target(project_id=name)
    # The folder may have been deleted since.
    path = os.path.realpath(os.path.expanduser(name)) if _is_path(name) else ""
    found = db.execute(
        "SELECT project_id, arg_min(cwd, length(cwd)) FROM internal.folders "
        "WHERE $1 = seen_project_id OR list_contains(former_ids, $1) OR lower($1) = lower(project) "
        "OR (parse_filename($2) IN (project, seen_project) AND starts_with(cwd || '/', $2 || '/')) "
        "GROUP BY ALL ORDER BY 2, 1",
        [storable(name), storable(path)],
    ).fetchall()
    if len(found) == 1:
        ((project_id, _),) = found
        return Target(project_id=project_id)
    if found:
        choices = ", ".join(f"{project_id} ({folder})" for project_id, folder in found)
        problem = (
            f"{quoted(name)} fits {len(found)} projects, so nothing was removed. Give the folder "
            f"or the id of the one that you mean: {choices}."
        )
    elif load_tombstones().has_name(name):
        return Target(project_id=name)
    else:
        problem = (
            f"the store has no project {quoted(name)}, so nothing was removed. Take a name from "
            "`harnez stats --by project`, or give the project's folder, such as ./api."
        )
    raise HarnezError(Instruction("harnez forget", "--project", problem))
