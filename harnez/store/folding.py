"""Fold a transcript's two events of a call into one, which halves what a batch stores."""

from typing import cast

from harnez.core.hashing import short_hash
from harnez.journal.event import Event

# An end that has one of these is a second opinion on the start, which deriving has to weigh.
_START_KEYS = frozenset(("started_at", "digest", "origin", "command"))


def fold_ends(events: list[Event]) -> list[Event]:
    """The rows are the same either way, so it makes no difference where a batch ends."""
    folded: list[Event] = []
    open_starts: dict[str | None, int] = {}
    for event in events:
        if event.get("source") == "transcript" and event["kind"] == "call":
            at = open_starts.pop(event["ref"], None)
            if "status" not in event and "ended_at" not in event:
                open_starts[event["ref"]] = len(folded)
            elif (
                at is not None and folded[at]["ts"] < event["ts"] and _START_KEYS.isdisjoint(event)
            ):
                folded[at] = _as_one(folded[at], event)
                continue
        folded.append(event)
    return folded


def _as_one(start: Event, end: Event) -> Event:
    known = cast(Event, {key: value for key, value in end.items() if value is not None})
    event = start | known
    event["id"] = short_hash(start["id"], end["id"])
    for flag in ("inherited", "expected"):
        if start.get(flag):
            event[flag] = True
    return event
