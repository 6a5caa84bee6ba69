"""Find the session that a person means by `last` or by the start of an id."""

from harnez.calls.context import ProjectContext
from harnez.calls.sessions import Session
from harnez.core.errors import HarnezError, Instruction
from harnez.core.text import quoted
from harnez.store.sql import Connection, scalar, select

LAST = "last"
_STARTING_WITH = """
    SELECT DISTINCT session_id FROM internal.calls_and_ratings WHERE starts_with(session_id, $1)
    ORDER BY session_id <> $1, session_id LIMIT 4
"""
_LAST = """
    SELECT arg_max(session_id, ($1 IN (project_id, lower(project)) IS true, started_at, id))
    FROM internal.calls
"""


def full_session_id(db: Connection, given: str) -> str:
    """Return a session's id as it is stored.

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
