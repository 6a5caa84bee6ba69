"""The queries of `harnez session`."""

import os
from datetime import UTC, datetime, timedelta

import psutil

from harnez.calls.context import MAX_NAME_CHARS, ProjectContext
from harnez.core import platform
from harnez.core.errors import HarnezError, Instruction
from harnez.core.text import quoted
from harnez.hosts import HOSTS, adapter
from harnez.reports.filters import Filters
from harnez.reports.queries import LAST, filtered, full_session_id
from harnez.reports.verdicts import evidence
from harnez.store.sql import Connection, Row

_MIN_REPEATS = 3
_STUCK = f"""
    SELECT
        signature, min(signature_text) AS signature_text, count(*) AS failure_count,
        sum(tokens)::BIGINT AS lost_tokens, min(started_at) AS first_seen_at,
        max(started_at) AS last_seen_at, arg_max(resolution IS NOT NULL, started_at) AS resolved
    FROM internal.failures_matching($filters) WHERE signature IS NOT NULL
    GROUP BY signature HAVING count(*) >= {_MIN_REPEATS}
    ORDER BY failure_count DESC, first_seen_at, signature
"""
_OPEN = """
    SELECT id, started_at, tool, task, target, command, signature, signature_text, hidden, origin
    FROM internal.failure_resolutions($filters) WHERE NOT resolved ORDER BY started_at DESC, id
"""

_CLOCK_ERROR = timedelta(seconds=1)
_OURS = ("/harnez/entry.py", "/bin/harnez")


def session_report(db: Connection, given: str, *, is_local: bool = True) -> Row:
    """Return a session's row of `session_summaries`, with what is stuck, open, untested or running.

    `given` is an id, the start of one, or `last`.
    """
    filters = Filters(session=full_session_id(db, given.strip()))
    rows = filtered(db, filters, "FROM internal.session_summaries($filters)")[1]
    if not rows:
        problem = (
            "no calls are recorded yet. Run `harnez install`, or `harnez import`."
            if given.lower() == LAST
            else f"there is no session {quoted(given)}. Take one from `harnez stats --by session`."
        )
        raise HarnezError(Instruction("harnez session", "ID", problem))
    session_id, first_call_at = rows[0]["session_id"], rows[0]["first_seen_at"]
    return {
        **rows[0],
        **evidence(db, "internal.calls WHERE session_id = $1", session_id),
        "stuck": filtered(db, filters, _STUCK)[1],
        "open_failures": filtered(db, filters, _OPEN)[1],
        "processes": _left_running(session_id, first_call_at) if is_local else [],
    }


def session_to_check(db: Connection, given: str) -> str:
    """Return the id of the session for `--check`, where `last` must be one of this project."""
    session_id = full_session_id(db, given.strip())
    is_last = given.strip().lower() == LAST and session_id != given.strip()
    filters = Filters(
        session=session_id, project_id=ProjectContext().project_key if is_last else None
    )
    if not filtered(db, filters, "SELECT 1 FROM internal.calls_matching($filters) LIMIT 1")[1]:
        missing = (
            "no session of this project" if given.lower() == LAST else f"no session {quoted(given)}"
        )
        problem = (
            f"{missing} is recorded, so there is nothing to check. Run `harnez install` before the "
            "agent, or `harnez import` after it, and check in the project's folder."
        )
        raise HarnezError(Instruction("harnez session", "--check", problem), exit_code=2)
    return session_id


def _left_running(session_id: str, first_call_at: datetime) -> list[Row]:
    """Return the processes that a session's commands started and that still run.

    They have the session's id in their environment. A client's MCP servers have it too, but
    were started before its first call.
    """
    variables = ["HARNEZ_SESSION", *HOSTS.values()]
    above = {os.getpid(), *platform.ancestors()}
    context, rows = ProjectContext(), []
    for pid in sorted(set(platform.pids()) - above):
        environment = platform.environment(pid)
        if all(environment.get(variable) != session_id for variable in variables):
            continue
        words = platform.command_line(pid)
        if not words or _is_infrastructure(words, environment):
            continue
        try:
            created = psutil.Process(pid).create_time()
        except (psutil.Error, OSError):
            continue
        started = datetime.fromtimestamp(created, UTC).replace(tzinfo=None)
        if started < first_call_at - _CLOCK_ERROR:
            continue
        ports = platform.listening_ports(pid)
        command = context.redact(" ".join(words), MAX_NAME_CHARS)
        rows.append({"pid": pid, "started_at": started, "ports": ports, "command": command})
    return rows


def _is_infrastructure(words: list[str], environment: dict[str, str]) -> bool:
    """Tell whether a process is harnez, a client, or the shell in which a client runs commands."""
    is_client = any(os.path.basename(words[0]) == adapter(host).program for host in HOSTS)
    is_ours = "HARNEZ_SCRIPT" in environment or any(word.endswith(_OURS) for word in words[:5])
    return is_client or is_ours or "; : harnez; }" in words[-1]
