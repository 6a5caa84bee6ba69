"""Turn the lines of journal files into events."""

from typing import Any

import msgspec

from harnez.calls.observation import call_id
from harnez.calls.sessions import Session
from harnez.calls.stored_event import StoredEvent, as_stored
from harnez.journal import writer
from harnez.store.schema import newer_store

decode_event = msgspec.json.Decoder(StoredEvent).decode
_NEVER_FITTED = ("started_at", "ended_at", "ref", "source", "score")


def journal_event(line: StoredEvent | dict[str, Any]) -> StoredEvent:
    """A dict is a line that `decode_event` refused. Raises for a line that is no event."""
    version = line["v"] if isinstance(line, dict) else line.v
    if version is None:
        raise ValueError
    if version > writer.FORMAT:
        raise newer_store("part of the journal")
    event = _fitted(line) if isinstance(line, dict) else line
    if event.ref is None and event.host_call_id and event.agent:
        # Format 1 lets a line name its call by the host's id alone.
        event.ref = call_id(Session(event.agent, event.own_session), event.host_call_id)
        event.named = True
    if event.kind == "call" and (event.ref is None or event.source is None):
        raise ValueError
    if event.kind == "rating" and not 1 <= (event.score or 0) <= 5:
        raise ValueError
    return event


def _fitted(line: dict[str, Any]) -> StoredEvent:
    event = as_stored(line)
    if any(line.get(name) != getattr(event, name) for name in _NEVER_FITTED):
        raise ValueError
    return event
