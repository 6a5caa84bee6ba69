"""Remember where each session writes its transcript, and when it ran with harnez disabled."""

from __future__ import annotations

import os

from harnez import places
from harnez.hashing import short_hash

FOLDER = "transcripts"


def note_session(host_id: str, session_id: str, transcript: str, at: int, recording: bool) -> None:
    folder = places.make_private_dir(places.store(FOLDER))
    line = "\t".join([str(at), "on" if recording else "off", host_id, session_id, transcript])
    with open(os.path.join(folder, short_hash(host_id, session_id)), "ab") as file:
        file.write(os.fsencode(line.replace("\n", " ")) + b"\n")


def is_noted(host_id: str, session_id: str) -> bool:
    return os.path.exists(places.store(FOLDER, short_hash(host_id, session_id)))


class NotedSession:
    def __init__(self, note: str, host_id: str, session_id: str) -> None:
        self.note = note
        self.host_id = host_id
        self.session_id = session_id
        self.transcripts: set[str] = set()
        self.switches: list[tuple[int, bool]] = []

    def was_recording(self, at: int) -> bool | None:
        """None means that `at` is before harnez knew of the session."""
        return next((on for since, on in reversed(self.switches) if since <= at), None)


def noted_sessions() -> list[NotedSession]:
    try:
        names = os.listdir(places.store(FOLDER))
    except OSError:
        return []
    return [session for name in names if (session := read_note(places.store(FOLDER, name)))]


def read_note(note: str) -> NotedSession | None:
    try:
        with open(note, "rb") as file:
            rows = [os.fsdecode(line).rstrip("\n").split("\t", 4) for line in file]
    except OSError:
        return None
    session = None
    for at, switch, host_id, session_id, path in (r for r in rows if len(r) == 5):
        session = session or NotedSession(note, host_id, session_id)
        session.transcripts.update(filter(None, [path]))
        if at.isdigit():
            session.switches.append((int(at), switch == "on"))
    return session
