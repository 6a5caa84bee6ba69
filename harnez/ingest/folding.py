"""Fold a transcript's two events of a call into one, which halves what a batch stores."""

from harnez.calls.stored_event import StoredEvent, overlaid
from harnez.core.hashing import short_hash


def fold_ends(events: list[StoredEvent]) -> list[StoredEvent]:
    """The rows are the same either way, so it makes no difference where a batch ends."""
    folded: list[StoredEvent] = []
    open_starts: dict[str | None, int] = {}
    for event in events:
        if event.source == "transcript" and event.kind == "call":
            at = open_starts.pop(event.ref, None)
            if event.status is None and event.ended_at is None:
                open_starts[event.ref] = len(folded)
            elif at is not None and folded[at].ts < event.ts and not _tells_of_the_start(event):
                folded[at] = _as_one(folded[at], event)
                continue
        folded.append(event)
    return folded


def _tells_of_the_start(end: StoredEvent) -> bool:
    """That is a second opinion, which deriving has to weigh."""
    return (end.started_at, end.digest, end.origin, end.command) != (None, None, None, None)


def _as_one(start: StoredEvent, end: StoredEvent) -> StoredEvent:
    event = overlaid(start, end)
    event.id = short_hash(start.id, end.id)
    event.inherited = start.inherited or event.inherited
    event.expected = start.expected or event.expected
    return event
