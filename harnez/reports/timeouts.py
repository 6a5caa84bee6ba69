"""The question behind `harnez timeouts`."""

from harnez.store.filters import Filters
from harnez.store.queries import filtered
from harnez.store.sql import Connection, Table, limit_clause

ADVICE = {
    "too_short": "It needs more time than it was given.",
    "close": "Nothing was killed, but a call used over 80% of its limit.",
    "stalls": "What was killed passes quickly at other times, so more time would not help.",
    "never_finished": "It has never passed. Run a server or a watcher in the background instead.",
}


def program_timeouts(db: Connection, filters: Filters, limit: int = 0) -> Table:
    """Return the rows of `program_timeouts`: the killed first, then the slowest."""
    order = "timeout_count DESC, verdict = 'close' DESC, p95_ms DESC, program"
    return filtered(
        db,
        filters,
        f"FROM internal.program_timeouts($filters) ORDER BY {order} {limit_clause(limit)}",
    )
