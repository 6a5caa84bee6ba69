"""Carry a rating out of Codex's read-only sandbox, in which no file can be written.

`harnez rate` prints a receipt in place of storing the rating, and the hook, which runs outside the
sandbox, finds it in the call's output. A receipt names its call, so that one which is merely
printed again later counts for nothing.
"""

from __future__ import annotations

import os

from harnez.hosts.sessions import is_noted

TYPE_CHECKING = False
if TYPE_CHECKING:
    from harnez.capture.events import Event
    from harnez.capture.session import Session

_PREFIX = "harnez rate: left for the hook to store: "
_CALL = "CODEX_TOOL_CALL_ID"


def is_awaited(session: Session) -> bool:
    """Tell whether this is a Codex call in a session whose hooks are known to run."""
    is_call = session.agent == "codex" and bool(os.environ.get(_CALL))
    return is_call and is_noted("codex", session.own or "")


def receipt(event: Event) -> str:
    import json

    arguments = ["--session", event["session_id"]] if event["host_session"] else []
    if event["kind"] == "heartbeat":
        arguments.append("--ok")
    else:
        arguments += ["--call", event["target"]] if event["target"] else []
        arguments += ["--", event["tool"], str(event["score"]), event["summary"]]
        arguments += [event["ticket"]] if event["ticket"] else []
    return _PREFIX + json.dumps([os.environ[_CALL], event["ts"], *arguments])


def receipts_in(output: str, call: str) -> list[tuple[int, list[str]]]:
    """Return the time and the arguments of each `harnez rate` that this call left to the hook."""
    import json

    found = []
    for text in output.split(_PREFIX)[1:]:
        try:
            named, at, *arguments = json.JSONDecoder().raw_decode(text)[0]
            found += [(int(at), list(map(str, arguments)))] if named == call else []
        except (ValueError, TypeError):
            continue
    return found
