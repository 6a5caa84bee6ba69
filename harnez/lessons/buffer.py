"""The local buffer of corrections: JSON Lines in the store, a file a project, append-only."""

import json
import os
from dataclasses import dataclass, field

from harnez.core import paths, store_files
from harnez.core.durations import now
from harnez.core.errors import HarnezError, Instruction
from harnez.journal import writer
from harnez.journal.context import ProjectContext
from harnez.lessons.cases import key_of


@dataclass(frozen=True)
class Correction:
    text: str
    session_id: str
    ts: int


@dataclass
class Buffer:
    path: str
    exists: bool = False
    observations: list[Correction] = field(default_factory=list)
    dismissed: set[str] = field(default_factory=set)
    problems: list[Instruction] = field(default_factory=list)

    def waiting(self, accepted: set[str]) -> set[str]:
        """Return the keys of the observations that are neither a case nor dismissed."""
        return {key_of(seen.text) for seen in self.observations} - accepted - self.dismissed


def _name(project_id: str) -> str:
    return f"{store_files.NOTES.name}/{project_id}.jsonl"


def _append(place: ProjectContext, session_id: str, note: dict[str, str]) -> None:
    common = {"ts": now(), "session_id": session_id, "project_id": place.project.id}
    writer.append_to(_name(place.project.id), {**common, **note})


def observe(place: ProjectContext, session_id: str, text: str) -> None:
    """Append redacted text."""
    if not place.is_recorded:
        problem = (
            "recording is off for this project, so harnez keeps no buffer for it. "
            "Write the case at once with `harnez lessons add`."
        )
        raise HarnezError(Instruction("harnez lessons observe", "privacy", problem))
    _append(place, session_id, {"kind": "observation", "text": text})


def dismiss(place: ProjectContext, session_id: str, key: str) -> None:
    _append(place, session_id, {"kind": "dismissal", "key": key})


def read_buffer(project_id: str) -> Buffer:
    """Read the store's file, and those that a sandboxed agent left in a spool."""
    buffer = Buffer(os.path.join(paths.store(), _name(project_id)))
    for top in (paths.store(), *paths.spools()):
        path = os.path.join(top, _name(project_id))
        if not os.path.isfile(path):
            continue
        buffer.exists = True
        with open(path, "rb") as file:
            unread = sum(not _take(line, buffer) for line in file if line.strip())
        if unread:
            problem = (
                f"{unread} of its lines are torn or from a newer harnez, and are skipped. "
                "Upgrade harnez, or observe those corrections again."
            )
            buffer.problems.append(Instruction(path, "buffer", problem))
    return buffer


def _take(line: bytes, buffer: Buffer) -> bool:
    try:
        note = json.loads(line)
    except (ValueError, RecursionError):
        return False
    if not isinstance(note, dict) or note.get("v", 1) != writer.FORMAT:
        return False
    match note:
        case {"kind": "observation", "text": str(text), "session_id": str(session), "ts": int(ts)}:
            buffer.observations.append(Correction(text, session, ts))
        case {"kind": "dismissal", "key": str(key)}:
            buffer.dismissed.add(key)
        case _:
            return False
    return True
