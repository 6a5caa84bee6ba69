"""Find the tasks that history shows to need more time than they are given."""

from harnez.reports.filters import Filters
from harnez.reports.queries import filtered
from harnez.store.sql import Connection, Row

# What has never ended after a long run may be a server, and what stalls would stall for longer.
_NEEDED = """
    SELECT
        project, project_id, task, call_count, slow_count, timeout_count, longest_ms,
        suggested_timeout_s
    FROM internal.timeout_verdicts($filters, true)
    WHERE verdict IN ('too_short', 'close', 'slow') AND task IS NOT NULL
        AND (retry_count > 0 OR 2 * longest_ms >= coalesce(killed_after_ms, 0))
    ORDER BY timeout_count DESC, slow_count DESC, project, task
"""


def set_usual_limit(db: Connection, seconds: float) -> None:
    """Say which limit a command has by default, for the queries that follow. 0 is none."""
    db.execute(f"SET VARIABLE usual_limit_ms = {round(seconds * 1000) or 2**62}")


def needed_limits(db: Connection, filters: Filters) -> list[Row]:
    return filtered(db, filters, _NEEDED)[1]
