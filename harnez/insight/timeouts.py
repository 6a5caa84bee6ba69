"""The question behind `harnez timeouts`."""

from harnez.insight.scope import ask, limit_clause
from harnez.store.filters import Filters
from harnez.store.queries import Table
from harnez.store.sql import Connection

ADVICE = {
    "too_short": "It needs more time than it was given.",
    "close": "Nothing was killed, but a call used over 80% of its limit.",
    "stalls": "What was killed passes quickly at other times, so more time would not help.",
    "never_finished": "It has never passed. Run a server or a watcher in the background instead.",
}


def program_timeouts(db: Connection, filters: Filters, limit: int = 0) -> Table:
    """Return the rows of `program_timeouts`: the killed first, then the slowest."""
    order = "timeout_count DESC, verdict = 'close' DESC, p95_ms DESC, program"
    return ask(db, filters, f"FROM program_timeouts ORDER BY {order} {limit_clause(limit)}")
