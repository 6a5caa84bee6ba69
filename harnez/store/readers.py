"""Turn the lines of journal files and transcripts into events."""

import os
from collections.abc import Iterator
from functools import lru_cache
from typing import TYPE_CHECKING, Any

from harnez.capture import journal
from harnez.capture.calls import SHELL_TOOL, call_event
from harnez.capture.events import Place
from harnez.capture.facts import facts_of
from harnez.capture.session import Session
from harnez.hashing import short_hash
from harnez.hosts import adapter
from harnez.hosts.installs import load_installs
from harnez.hosts.sessions import noted_sessions
from harnez.store.schema import newer_store

if TYPE_CHECKING:
    from harnez.capture.events import Event, Sighting

Json = dict[str, Any]

_NAMES = ("kind", "id", "session_id")
_CALL_NAMES = (*_NAMES, "ref", "source")
_LATEST_TIME = 1 << 52
_MOST_OPEN_CALLS = 200
_facts_of = lru_cache(maxsize=4096)(facts_of)


def _add_facts(event: "Event") -> None:
    if "exit_masked" not in event and (command := event.get("command")):
        declared = event.get("expected")
        event.update(_facts_of(command))
        event["expected"] = declared or event["expected"]


def journal_event(record: Json) -> "Event":
    """Raises ValueError, KeyError or TypeError for a line that is no event."""
    if record["v"] > journal.FORMAT:
        raise newer_store("part of the journal")
    kind = record["kind"]
    # What the database would refuse must be caught here, or one line would fail every batch.
    for key in _CALL_NAMES if kind == "call" else _NAMES:
        if type(record[key]) is not str:
            raise TypeError
    for time in (record["ts"], record.get("started_at") or 0, record.get("ended_at") or 0):
        if type(time) is not int or not 0 <= time < _LATEST_TIME:
            raise ValueError
    if kind == "rating" and (type(record["score"]) is not int or not 1 <= record["score"] <= 5):
        raise ValueError
    _add_facts(record)
    return record


class TranscriptReader:
    """Holds what is the same for many lines: places, installs and the sessions that hooks saw."""

    def __init__(self) -> None:
        self._place = lru_cache(maxsize=512)(Place)
        self._installs = load_installs()
        self._sessions = {(s.host_id, s.session_id): s for s in noted_sessions()}

    def events(self, host_id: str, record: Json, state: Json) -> Iterator["Event"]:
        """`state` belongs to the file, and is saved with its cursor."""
        for seen in adapter(host_id).read(record, state.setdefault("host", {})):
            if event := self._event(host_id, seen, state):
                yield event

    def _event(self, host_id: str, seen: "Sighting", state: Json) -> "Event | None":
        open_calls = state.setdefault("open", {})
        # A call belongs where it started, though it may end in another folder.
        key, has_ended = seen.get("host_call_id") or "", bool(seen.get("status"))
        start = open_calls.pop(key, None) if has_ended else None
        cwd, is_masked = start or (seen.get("cwd") or os.sep, None)
        place = self._place(cwd)
        session = Session(host_id, str(seen["session_id"]))
        at = seen.get("ended_at") or seen["started_at"] or 0
        if not 0 < at < _LATEST_TIME:
            raise ValueError
        state["at"] = at  # Tells whether the state is from before a `prune` or `forget`.
        recording = self._was_recording(host_id, session.id, place, seen.get("started_at") or at)
        event = None
        if place.recorded and recording is not None:
            event = call_event(seen, place, session, "transcript")
            _add_facts(event)
            is_masked = event.get("exit_masked", is_masked)
            if is_masked and (output := seen.get("output")):
                event["suspect"] = _suspect(output, place)
            # The same line gives the same event, however often it is read.
            ending = f"{event.get('status')} {event.get('exit_code')} {event.get('tool')}"
            event["id"], event["ts"] = short_hash(event["ref"], str(at), ending), at
            event["recording"] = recording if seen.get("started_at") else None
        if key and not has_ended:
            open_calls[key] = (cwd, bool(is_masked) and seen.get("tool") == SHELL_TOOL)
            if len(open_calls) > _MOST_OPEN_CALLS:
                del open_calls[next(iter(open_calls))]
        return event

    def _was_recording(self, host_id: str, session_id: str, place: Place, at: int) -> bool | None:
        """None means that harnez was disabled, so that the call is not to be stored at all."""
        noted = self._sessions.get((host_id, session_id))
        switch = noted.was_recording(at) if noted else None
        if switch is False:
            return None
        installs = (install for install in self._installs if install.host == host_id)
        return switch or any(install.covers(place.project.root, at) for install in installs)


def _suspect(output: str, place: Place) -> str | None:
    from harnez.capture.signatures import failure_summary

    summary = failure_summary(output)
    return summary and place.clean_error(summary)
