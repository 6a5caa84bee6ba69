"""Tell how long programs take, and which tasks need more time than they are given."""

from dataclasses import replace

from harnez.calls.context import ProjectContext
from harnez.reports.filters import Filters
from harnez.reports.queries import filtered
from harnez.runner.limits import exceeds_configured
from harnez.store.sql import Connection, Row, Table, limit_clause

ADVICE = {
    "too_short": "It needs more time than it was given.",
    "close": "Nothing was killed, but a call used over 80% of its limit.",
    "slow": "Nothing was killed, but calls ran for longer than the default limit allows.",
    "stalls": "What was killed passes quickly at other times, so more time would not help.",
    "listens": "It was listening on a port, so no limit is long enough. Run it in the background.",
    "never_finished": "It has never passed. Run a server or a watcher in the background instead.",
}

# More time would not help a task that stalls, nor one with no long run that ended: that may be a
# server.
_NEEDED = """
    SELECT
        project, project_id, task, call_count, slow_count, timeout_count, longest_ms,
        suggested_timeout_s
    FROM internal.timeout_verdicts($filters, true)
    WHERE verdict IN ('too_short', 'close', 'slow') AND task IS NOT NULL
        AND (retry_count > 0 OR 2 * longest_ms >= coalesce(killed_after_ms, 0))
    ORDER BY timeout_count DESC, slow_count DESC, project, task
"""


def program_timeouts(db: Connection, filters: Filters, limit: int = 0) -> Table:
    """Return the rows of `program_timeouts`: the killed first, then the slowest."""
    order = "timeout_count DESC, slow_count DESC, verdict = 'close' DESC, p95_ms DESC, program"
    return filtered(
        db,
        filters,
        f"FROM internal.program_timeouts($filters) ORDER BY {order} {limit_clause(limit)}",
    )


def limits_to_raise(db: Connection, filters: Filters, context: ProjectContext) -> list[Row]:
    """Return the tasks of `context`'s project that need more time than its config gives them."""
    needed = needed_limits(db, replace(filters, project_id=context.project_key))
    return [
        row
        for row in needed
        if exceeds_configured(row["suggested_timeout_s"], row["task"], context.settings)
    ]


def set_usual_limit(db: Connection, seconds: float) -> None:
    """Say which limit a command has by default, for the queries that follow. 0 is none."""
    db.execute(f"SET VARIABLE usual_limit_ms = {round(seconds * 1000) or 2**62}")


def needed_limits(db: Connection, filters: Filters) -> list[Row]:
    """Return the tasks that need more time than they had, each with the limit to give it."""
    return filtered(db, filters, _NEEDED)[1]
