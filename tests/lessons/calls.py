"""Put calls and ratings in the scratch store's journal."""

from datetime import UTC, datetime

from harnez.capture import journal
from harnez.capture.calls import call_event
from harnez.capture.events import Place
from harnez.capture.session import Session
from harnez.capture.signatures import sign
from harnez.hashing import random_id

ERROR = "ModuleNotFoundError: No module named 'app'"
SIGNATURE = sign("pytest", ERROR, 1, False).id
START = datetime(2025, 3, 1, 12, tzinfo=UTC).timestamp()


def record(session, statuses, command="pytest -q", *, day=0, error=ERROR, cwd=None, own=None):
    place, events = Place(cwd and str(cwd)), []
    for number, status in enumerate(statuses):
        at = int((START + day * 86_400 + number) * 1e6)
        seen = {"host_call_id": random_id(), "tool": "Bash", "command": command, "status": status}
        seen |= {"started_at": at, "ended_at": at + 1000}
        seen |= {"exit_code": 1, "error": error} if status == "failed" else {}
        events.append(
            call_event(seen, place, Session("claude-code", own or session, session), "hook")
        )
    journal.append(*events)
