"""Transcripts to follow, and a look at the database that does not catch up."""

import json
from datetime import UTC, datetime

import duckdb

from harnez.daemon import launch


def call_lines(session, cwd, command, *, error=None, output="fine", at=None):
    """One Bash call as Claude Code writes it."""
    call = f"toolu_{session}_{command}"
    common = {
        "sessionId": session,
        "cwd": str(cwd),
        "timestamp": at or datetime.now(UTC).isoformat(timespec="milliseconds"),
    }
    use = {"type": "tool_use", "id": call, "name": "Bash", "input": {"command": command}}
    text = output if error is None else f"Exit code 1\n{error}"
    result = {"type": "tool_result", "tool_use_id": call, "content": text, "is_error": bool(error)}
    records = [
        {"type": "assistant", "message": {"model": "a-model", "content": [use]}, **common},
        {"type": "user", "message": {"content": [result]}, **common},
    ]
    return "".join(json.dumps(record) + "\n" for record in records)


def append(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("a") as file:
        file.write(text)
    return path


def transcript(harnez, session, folder="project"):
    return harnez.home / f".claude/projects/{folder}/{session}.jsonl"


def add_call(harnez, session, command, path=None, **details):
    lines = call_lines(session, harnez.project, command, **details)
    return append(path or transcript(harnez, session), lines)


def session_start(harnez, session):
    return {
        "hook_event_name": "SessionStart",
        "session_id": session,
        "cwd": str(harnez.project),
        "transcript_path": str(transcript(harnez, session)),
    }


def peek(harnez, query="SELECT command FROM calls", *, wake=True):
    """Ask as an outside `duckdb -readonly` would. Nothing is returned while a batch is written.

    `wake` stands for a turn's end, and saves waiting a minute for the next batch.
    """
    if wake:
        launch.wake()
    try:
        with duckdb.connect(harnez.store / "harnez.duckdb", read_only=True) as db:
            return [row[0] for row in db.execute(query).fetchall()]
    except duckdb.Error:
        return []
