"""Put calls and ratings in the scratch store's journal."""

from datetime import UTC, datetime

from harnez.calls.context import ProjectContext
from harnez.calls.observation import call_event
from harnez.calls.sessions import Session
from harnez.core.hashing import random_id
from harnez.journal import writer
from tests.failures.support import sign

ERROR = "ModuleNotFoundError: No module named 'app'"
SIGNATURE = sign("pytest", ERROR, 1, False).id
START = datetime(2025, 3, 1, 12, tzinfo=UTC).timestamp()


def record(session, statuses, command="pytest -q", *, day=0, error=ERROR, cwd=None, own=None):
    context, events = ProjectContext(cwd and str(cwd)), []
    for number, status in enumerate(statuses):
        at = int((START + day * 86_400 + number) * 1e6)
        seen = {"host_call_id": random_id(), "tool": "Bash", "command": command, "status": status}
        seen |= {"started_at": at, "ended_at": at + 1000}
        seen |= {"exit_code": 1, "error": error} if status == "failed" else {}
        events.append(
            call_event(seen, context, Session("claude-code", own or session, session), "hook")
        )
    writer.append(*map(vars, events))
