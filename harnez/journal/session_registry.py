"""Remember where each session writes its transcript, and when it ran with harnez disabled."""

import os

from harnez.core import paths, store_files
from harnez.core.hashing import short_hash


class RegisteredSession:
    def __init__(self, path: str, host_id: str, session_id: str) -> None:
        self.path = path
        self.host_id = host_id
        self.session_id = session_id
        self.transcripts: set[str] = set()
        self.switches: list[tuple[int, bool]] = []
        """Each start of the session: its time, and whether harnez was enabled."""

    def was_recording(self, at: int) -> bool | None:
        """Tell whether harnez was enabled at a time, or None before it knew of the session."""
        return next((on for since, on in reversed(self.switches) if since <= at), None)


def _path(host_id: str, session_id: str) -> str:
    return paths.in_store(store_files.SESSION_REGISTRY, short_hash(host_id, session_id))


def register_session(
    host_id: str, session_id: str, transcript: str, at: int, recording: bool
) -> None:
    """Add a line to the session's file: time, `on` or `off`, host, session and transcript."""
    paths.make_private_dir(paths.in_store(store_files.SESSION_REGISTRY))
    line = "\t".join([str(at), "on" if recording else "off", host_id, session_id, transcript])
    with open(_path(host_id, session_id), "ab") as file:
        file.write(os.fsencode(line.replace("\n", " ")) + b"\n")


def is_registered(host_id: str, session_id: str) -> bool:
    return os.path.exists(_path(host_id, session_id))


def registered_sessions() -> list[RegisteredSession]:
    folder = paths.in_store(store_files.SESSION_REGISTRY)
    try:
        names = os.listdir(folder)
    except OSError:
        return []
    return [session for name in names if (session := read_registration(f"{folder}/{name}"))]


def read_registration(path: str) -> RegisteredSession | None:
    try:
        with open(path, "rb") as file:
            rows = [os.fsdecode(line).rstrip("\n").split("\t", 4) for line in file]
    except OSError:
        return None
    session = None
    for at, switch, host_id, session_id, transcript in (r for r in rows if len(r) == 5):
        session = session or RegisteredSession(path, host_id, session_id)
        session.transcripts.update(filter(None, [transcript]))
        if at.isdigit():
            session.switches.append((int(at), switch == "on"))
    return session
