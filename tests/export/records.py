"""Put calls and ratings in a store's journal, at chosen times."""

import json
from datetime import UTC, datetime

from harnez.agent.rate import read_arguments
from harnez.calls.context import ProjectContext
from harnez.calls.observation import call_event
from harnez.calls.ratings import rating_event
from harnez.calls.sessions import Session
from harnez.core.hashing import random_id
from harnez.journal import writer

START = datetime(2025, 3, 1, 12, tzinfo=UTC).timestamp()
DAY = 86_400


def _micros(at):
    return int((START + at) * 1e6)


def call(command="pytest -q", status="failed", *, at=0, session="s1", source="hook", **seen):
    """Record a call `at` so many seconds after the start, and return its id."""
    agent = seen.pop("agent", "claude-code")
    usual = {"host_call_id": random_id(), "tool": "Bash", "command": command, "status": status}
    usual |= {"started_at": _micros(at), "ended_at": status and _micros(at + 1.5)}
    if status == "failed":
        usual |= {"exit_code": 1, "error": "ModuleNotFoundError: No module named 'app'"}
    event = call_event(usual | seen, ProjectContext(), Session(agent, session, None), source)
    stamp = _micros(at + (1.5 if status else 0))
    writer.append(vars(event) | {"ts": stamp, "suspect": seen.get("suspect")})
    return event.ref


def rate(*arguments, at=10, session="s1"):
    event = rating_event(
        read_arguments(list(map(str, arguments)))[0],
        ProjectContext(),
        Session("claude-code", session, None),
    )
    writer.append(vars(event) | {"ts": _micros(at)})
    return event.id


def checks(*statuses):
    for number, status in enumerate(statuses):
        event = ProjectContext().new_event("check", Session("claude-code", "s1", None), "record")
        data = {"violation_count": 1, "fields": ["acme"]}
        event = event.replaced(ts=_micros(number), tool="commit", status=status)
        writer.append(vars(event) | {"data": json.dumps(data)})


def a_varied_history(session="s1"):
    """Every outcome, over two days, with ratings attached and not, and a heartbeat."""
    for number, status in enumerate(["ok", "benign", "timeout", "denied", "cancelled", None]):
        call("make", status, at=number * 2, session=session, model="m1")
    call("pytest | tail", "ok", at=20, session=session, ticket="117")
    call("cargo test", expected=True, at=30, session=session)
    call(None, "ok", tool="Read", at=40, session=session)
    rate("Read", 2, "the wrong file", at=50, session=session)
    call(at=DAY, session=session, model="m2")
    call(at=DAY + 5, session=session, model="m2")
    rate("pytest", 1, "no module", at=DAY + 10, session=session)
    rate("WebFetch", 3, "never called", at=DAY + 20, session=session)
    rate("--ok", at=DAY + 30, session=session)
    call("git push", at=DAY + 40, session=f"{session}-other", agent="codex")
