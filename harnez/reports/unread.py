"""Report the calls that an adapter met in a transcript and could not read."""

from harnez.core.errors import Instruction
from harnez.core.text import counted, quoted
from harnez.store.sql import Connection, scalar

_ANY = "SELECT EXISTS (FROM internal.events WHERE unread IS NOT NULL)"
_UNREAD = """
    SELECT agent, unread, count(DISTINCT ref) AS call_count, arg_max(session_id, ts)
    FROM internal.events AS met
    WHERE unread IS NOT NULL
        AND NOT EXISTS (FROM internal.events WHERE ref = met.ref AND tool IS NOT NULL)
    GROUP BY ALL ORDER BY call_count DESC, agent, unread
"""


def unread_calls(db: Connection) -> list[Instruction]:
    """Return a warning for each host and kind of call that is missing from the rows."""
    rows = db.execute(_UNREAD).fetchall() if scalar(db, _ANY) else []
    return [
        Instruction(
            agent,
            "unread",
            f"harnez could not read {counted(count, 'call')} of the kind {quoted(kind)}, the "
            f"latest in session {session}, so no figure includes them. A later harnez that can "
            "read them adds them by itself, as long as you keep the transcripts.",
        )
        for agent, kind, count, session in rows
    ]
