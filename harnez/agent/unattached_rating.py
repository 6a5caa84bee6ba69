"""Tell a person when a rating found no call, as happens in another terminal than the call's."""

from __future__ import annotations

import os

from harnez.core import paths
from harnez.core.errors import HarnezError, Instruction
from harnez.core.text import shell_quote
from harnez.journal import writer

TYPE_CHECKING = False
if TYPE_CHECKING:
    from harnez.calls.event import Event

_MAX_JOURNAL_BYTES = 1 << 18
_LATEST_UNRATED_FAILURE = """
    SELECT arg_max(id, started_at) FROM internal.failures
    WHERE score IS NULL AND lower($1) IN (lower(tool), lower(program))
        AND project_id = (SELECT project_id FROM internal.ratings WHERE id = $2)
"""


def unattached_warning(rating: Event) -> Instruction | None:
    """Only the database knows, and it is slow to open. So an agent never waits for it, and a
    script only when the journal suggests that it meant another session's call.
    """
    if rating["agent"] or not (os.isatty(2) or _may_mean_another_session(rating)):
        return None
    import duckdb

    from harnez.ingest.access import reading
    from harnez.store.sql import scalar

    try:
        with reading() as db:
            if not scalar(db, "SELECT call_id IS NULL FROM ratings WHERE id = ?", [rating["id"]]):
                return None
            call = scalar(db, _LATEST_UNRATED_FAILURE, [rating["tool"], rating["id"]])
    except (HarnezError, OSError, duckdb.Error):  # The rating is stored all the same.
        return None
    words = (rating["tool"], str(rating["score"]), rating["summary"], rating["ticket"])
    line = " ".join(["harnez rate", *map(shell_quote, filter(None, words)), "--call"])
    cause = "no call has that id" if rating["target"] else "this session has no such unrated call"
    if call:
        fix = f"To rate the project's latest unrated failure of it, run: {line} {call}"
    else:
        fix = f"Take an id from `harnez log`, and run: {line} ID"
    return Instruction("harnez rate", "--call", f"it attached to no call, since {cause}. {fix}")


def _may_mean_another_session(rating: Event) -> bool:
    if rating["target"]:
        return False
    try:
        with open(os.path.join(paths.store(), writer.todays_file()), "rb") as journal:
            journal.seek(max(journal.seek(0, os.SEEK_END) - _MAX_JOURNAL_BYTES, 0))
            text = journal.read().decode(errors="replace").lower()
    except OSError:
        return False
    if '"status":"failed"' not in text and '"status":"timeout"' not in text:
        return False
    tool, session = (rating["tool"] or "").lower(), f'"{rating["session_id"].lower()}"'
    calls = [line for line in text.split("\n") if '"kind":"call"' in line and tool in line]
    return bool(calls) and not any(session in line for line in calls)
