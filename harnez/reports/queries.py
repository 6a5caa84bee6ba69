"""Run a query under the filters, and look up calls, sessions, projects and signatures by id."""

import os
import re
from dataclasses import asdict, replace

import duckdb

from harnez.calls.context import ProjectContext
from harnez.calls.sessions import Session
from harnez.core.errors import HarnezError, Instruction
from harnez.core.known_projects import stored_id
from harnez.core.project import find_project
from harnez.core.text import quoted
from harnez.reports.filters import Filters
from harnez.store.schema import views
from harnez.store.sql import Connection, Row, Table, limit_clause, scalar, select, select_table

# For an id or a name that no project has now, and that one project once had.
_PRESENT_PROJECT = """
    SELECT min(project_id) FROM internal.folders
    WHERE $1 IN (project_id, lower(project), seen_project_id) OR list_contains(former_ids, $1)
        OR ($1 = lower(seen_project) AND NOT is_lost)
    HAVING count(DISTINCT project_id) = 1 AND NOT bool_or($1 IN (project_id, lower(project)))
"""

LAST = "last"
_STARTING_WITH = """
    SELECT DISTINCT session_id FROM internal.calls_and_ratings WHERE starts_with(session_id, $1)
    ORDER BY session_id <> $1, session_id LIMIT 4
"""
_LAST = """
    SELECT arg_max(session_id, ($1 IN (project_id, lower(project)) IS true, started_at, id))
    FROM internal.calls
"""

_ROOTS = "SELECT DISTINCT disk_root FROM internal.folders WHERE project_id = ? ORDER BY 1"


def filtered(db: Connection, filters: Filters, query: str, **parameters: object) -> Table:
    """Run a query that passes `$filters` to the table macros of sql/filters.sql and sql/views."""
    if filters.session:
        filters = replace(filters, session=full_session_id(db, filters.session))
    filters = with_present_project(db, filters)
    return select_table(db, query, {"filters": asdict(filters), **parameters})


def full_session_id(db: Connection, given: str) -> str:
    """Return the stored id of the session that `given` names or starts.

    `last` is this project's latest session, else the latest of any project.
    """
    found = [row["session_id"] for row in select(db, _STARTING_WITH, [given])] if given else []
    if given in found:
        return given
    if given.lower() == LAST:
        return str(scalar(db, _LAST, [ProjectContext().project_key]) or given)
    if len(found) > 1:
        problem = f"{quoted(given)} starts several ids, such as {', '.join(found[:3])}. Give more."
        raise HarnezError(Instruction("harnez", "session", problem), exit_code=2)
    if found:
        return str(found[0])
    return given and ProjectContext().session_name(Session(None, None, given))


def with_present_project(db: Connection, filters: Filters) -> Filters:
    """Put a project's present id in place of an id or a name that it had before."""
    present = filters.project and scalar(db, _PRESENT_PROJECT, [filters.project.lower()])
    return replace(filters, project=present) if present else filters


def latest_calls(
    db: Connection, filters: Filters, limit: int, *, failed: bool = False, unrated: bool = False
) -> Table:
    """Return the last `limit` calls, the newest first; 0 is all of them."""
    if unrated:
        condition = "internal.is_unrated_failure(outcome, rateable, score)"
    else:
        condition = "signature IS NOT NULL" if failed else "true"
    query = f"FROM internal.public_calls($filters) WHERE {condition} ORDER BY started_at DESC, id"
    return filtered(db, filters, f"{query} {limit_clause(limit)}")


def former_signatures(db: Connection) -> list[tuple[str, str]]:
    """Pair each id that earlier rules gave with each that it became, the commonest first."""
    return db.execute(
        "SELECT former, signature "
        "FROM (SELECT unnest(former_signatures) AS former, signature FROM internal.failures) "
        "GROUP BY ALL ORDER BY count(*) DESC, former, signature"
    ).fetchall()


def present_signature(db: Connection, signature: str) -> str:
    """Return the id under which most of the failures that once had this id are found now."""
    if scalar(db, "SELECT 1 FROM internal.failures WHERE signature = ? LIMIT 1", [signature]):
        return signature
    return next((now for old, now in former_signatures(db) if old == signature), signature)


def one_call(db: Connection, call_id: str) -> Row:
    """Return a call with its rating's summary. Any id that it ever had will do."""
    rows = select(
        db,
        "SELECT calls.*, ratings.summary FROM calls LEFT JOIN ratings ON call_id = calls.id "
        "WHERE calls.id = (SELECT min(id) FROM internal.calls WHERE id = $1 OR $1 IN aliases)",
        [call_id.strip().lower()],
    )
    if not rows:
        problem = f"there is no call {quoted(call_id)}. Take an id from `harnez log`."
        raise HarnezError(Instruction("harnez show", "CALL_ID", problem))
    return rows[0]


def users_query(db: Connection, query: str) -> Table:
    """Run one query that only reads. A read-only DuckDB would still write and read other files."""

    def refuse(problem: str) -> HarnezError:
        return HarnezError(Instruction("harnez sql", "QUERY", problem), exit_code=2)

    db.execute("SET TimeZone = 'UTC'; SET enable_external_access = false")
    db.execute("SET lock_configuration = true")
    try:
        explained = re.sub(r"(?i)^\s*explain\s+(analy[sz]e\s+)?", "", query)
        kinds = [statement.type for statement in db.extract_statements(explained)]
        is_pivot = kinds == [duckdb.StatementType.MULTI] and re.match(r"(?i)\s*pivot\b", explained)
        if kinds != [duckdb.StatementType.SELECT] and not is_pivot:
            raise refuse(
                "only one SELECT is run here, so that nothing can change. To save rows, add "
                "--format csv and redirect the output."
            )
        return select_table(db, query)
    except duckdb.Error as error:
        reason = " ".join(str(error).partition("\n\nLINE")[0].split()).rstrip(".")
        reason += "" if reason.endswith(("?", "!")) else "."
        raise refuse(f"{reason} Fix the query; the views are {', '.join(views())}.") from None


def checkout_of(
    db: Connection, project_id: str, project: str, here: ProjectContext
) -> ProjectContext | None:
    """Find a project on this machine: `here`, else a folder that its calls ran in."""
    if here.is_in_project(project_id, project):
        return here
    for (root,) in db.execute(_ROOTS, [project_id]).fetchall():
        if root and os.path.isdir(root) and stored_id(find_project(root)) == project_id:
            return ProjectContext(root)
    return None
