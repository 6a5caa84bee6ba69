"""Events made by hand, for tests of what is derived from them. Times are in seconds."""

from itertools import count

from harnez.calls.event_json import as_event
from harnez.ingest.files import load_batch
from harnez.store.sql import select
from tests.template import empty_database

_ids = count()
_EPOCH = 1_800_000_000


def _time(seconds):
    return None if seconds is None else round((_EPOCH + seconds) * 1e6)


def call(source, ref, began, ended=None, status=None, **fields):
    """A `ref` that starts with "host" comes from the host's id."""
    return {
        "id": f"e{next(_ids)}",
        "kind": "call",
        "ts": _time(began if ended is None else ended),
        "session_id": "s",
        "source": source,
        "tracked": True,
        "ref": ref,
        "named": ref.startswith("host") or None,
        "tool": "Bash",
        "digest": "make",
        "exit_masked": False if "program" in fields else None,  # The command is not stored.
        "started_at": _time(began),
        "ended_at": _time(ended),
        "status": status,
        **fields,
    }


def rating(at, tool="Bash", score=1, **fields):
    common = {"id": f"e{next(_ids)}", "kind": "rating", "ts": _time(at), "session_id": "s"}
    return {**common, "tool": tool, "score": score, **fields}


def derived(*batches, query="SELECT * FROM internal.calls ORDER BY started_at, id"):
    with empty_database() as db:
        for batch in batches:
            load_copied(db, batch)
        return select(db, query)


def load_copied(db, events):
    load_batch(db, list(map(as_event, events)))
