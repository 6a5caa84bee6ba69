"""The local buffer of corrections: JSON Lines in the store, a file a project, append-only."""

import json
import os
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime
from itertools import product

from harnez.calls.context import ProjectContext
from harnez.core import paths, store_files
from harnez.core.durations import now
from harnez.core.errors import HarnezError, Instruction
from harnez.core.known_projects import former_ids
from harnez.journal import writer
from harnez.lessons.cases import Proposal, key_of


@dataclass
class Buffer:
    path: str
    exists: bool = False
    observations: list[Proposal] = field(default_factory=list)
    dismissed: set[str] = field(default_factory=set)
    problems: list[Instruction] = field(default_factory=list)


def _name(project_id: str) -> str:
    return f"{store_files.NOTES.name}/{project_id}.jsonl"


def _append(context: ProjectContext, session_id: str, fields: dict[str, str]) -> None:
    common = {"ts": now(), "session_id": session_id, "project_id": context.project.id}
    writer.append_to(
        _name(context.project.id), {**common, "checkout": context.project.checkout, **fields}
    )


def observe(context: ProjectContext, session_id: str, text: str) -> None:
    """Append redacted text."""
    if not context.is_recorded:
        problem = (
            "recording is off for this project, so harnez keeps no buffer for it. "
            "Write the case at once with `harnez lessons add`."
        )
        raise HarnezError(Instruction("harnez lessons observe", "privacy", problem))
    _append(context, session_id, {"kind": "observation", "text": text})


def dismiss(context: ProjectContext, session_id: str, key: str) -> None:
    _append(context, session_id, {"kind": "dismissal", "key": key})


def read_buffer(*project_ids: str) -> Buffer:
    """Read the files of a project's ids and its former ones, in the store and in the spools."""
    buffer = Buffer(os.path.join(paths.store(), _name(project_ids[0])))
    ids = dict.fromkeys(each for own in project_ids for each in (*former_ids(own), own))
    for top, project_id in product((paths.store(), *paths.spools()), ids):
        path = os.path.join(top, _name(project_id))
        if not os.path.isfile(path):
            continue
        buffer.exists = True
        with open(path, "rb") as file:
            skipped = [line for line in file if line.strip() and not _read_line(line, buffer)]
        if skipped:
            problem = (
                f"{len(skipped)} of its lines are torn or from a newer harnez, and are skipped. "
                "Upgrade harnez, or observe those corrections again."
            )
            buffer.problems.append(Instruction(path, "buffer", problem))
    return buffer


def _read_line(line: bytes, buffer: Buffer) -> bool:
    """Add the line to `buffer`; return False if it cannot be read."""
    with suppress(ValueError, RecursionError, OverflowError, OSError):  # No JSON, or no time.
        fields = json.loads(line)
        if not isinstance(fields, dict) or fields.get("v", 1) != writer.FORMAT:
            return False
        match fields:
            case {"kind": "observation", "text": str(text), "session_id": str(id_), "ts": int(ts)}:
                when = f"{datetime.fromtimestamp(ts / 1e6, UTC):%Y-%m-%dT%H:%M:%SZ}"
                noted = [f"Noted in session {id_} at {when}."]
                buffer.observations.append(Proposal(key_of(text), "observation", text, id_, noted))
                return True
            case {"kind": "dismissal", "key": str(key)}:
                buffer.dismissed.add(key)
                return True
    return False
