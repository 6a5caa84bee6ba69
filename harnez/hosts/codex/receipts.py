"""Carry a rating out of Codex's read-only sandbox, in which no file can be written.

`harnez rate` prints a receipt in place of storing the rating, and the hook, which runs outside the
sandbox, finds it in the call's output. A receipt names its call, so that one which is merely
printed again later counts for nothing. Earlier versions tell a command only its thread, so there
it names that, and the hook stores the same receipt once.
"""

import json
import os

from harnez.calls.event import Event
from harnez.calls.ratings import Rating
from harnez.calls.sessions import Session
from harnez.core.errors import HarnezError
from harnez.hosts.base import Json
from harnez.hosts.codex import HOST
from harnez.hosts.hooks import Receipt
from harnez.hosts.reading import SHAPE_ERRORS
from harnez.journal.session_registry import is_registered

_PREFIX = "harnez rate: left for the hook to store: "


def receipt(event: Event, session: Session) -> str | None:
    """Return the receipt of a rating, if this is a call in a session whose hooks have run."""
    call = os.environ.get("CODEX_TOOL_CALL_ID") or os.environ.get(HOST.shell_variable)
    if not call or not is_registered(HOST.id, session.own or ""):
        return None
    fields = {
        "call": call,
        "at": event.ts,
        "session": event.session_id if event.host_session else None,
        **{name: getattr(event, name) for name in ("tool", "score", "summary", "ticket", "target")},
    }
    return _PREFIX + json.dumps({name: value for name, value in fields.items() if value})


def receipts_in(output: str, call: str, thread: str) -> list[Receipt]:
    """Return what each `harnez rate` in this call left to the hook."""
    found = []
    for text in output.split(_PREFIX)[1:]:
        try:
            fields = json.JSONDecoder().raw_decode(text)[0]
            if fields["call"] in (call, thread):
                found.append(Receipt(int(fields["at"]), _rating(fields), fields.get("session")))
        except (*SHAPE_ERRORS, HarnezError):
            continue
    return found


def _rating(fields: Json) -> Rating | None:
    if "score" not in fields:
        return None
    tool, score, summary = fields["tool"], int(fields["score"]), fields["summary"]
    return Rating(tool, score, summary, fields.get("ticket"), fields.get("target"))
