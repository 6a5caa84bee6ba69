"""What history has to say about a failure: what fixed it before, and that it keeps coming back."""

from __future__ import annotations

import os
import time

from harnez import places, recall_file
from harnez.capture import journal
from harnez.files import read_bytes
from harnez.instruction import Refusal, printable

TYPE_CHECKING = False
if TYPE_CHECKING:
    from harnez.capture.events import Event
    from harnez.tips.failure import Failure
    from harnez.tips.state import SessionState

_LONGEST_QUOTE = 400
_SAID_AT = (3, 6, 12, 24, 48, 96)
_REMEMBERED = 20
_CALLS_APART = 20
# No hook sees another tool succeed, so only failures in quick succession are taken for a run.
_TOOL_MICROSECONDS = 60_000_000
_JOURNAL_TAIL = 512 << 10


def recall_tips(failure: Failure, signature: str, state: SessionState) -> list[str]:
    """Recall a fix at the start of a run of one failure, and point out a run that goes on."""
    times = _times_running(failure, signature, state)
    if times in _SAID_AT:
        return [
            f"that is the same failure {times} times running. Find its cause, or try another way, "
            "before you repeat it."
        ]
    return [line] if times == 1 and (line := _fixed_before(failure, signature)) else []


def _fixed_before(failure: Failure, signature: str) -> str | None:
    import json

    try:
        content = json.loads(read_bytes(recall_file.path(failure.place.project.id)))
        fixes = content["fixes"] if content.get("version", 1) <= recall_file.FORMAT else {}
        exact = recall_file.key(signature, failure.event.get("command"))
        command, resolution, times = fixes.get(exact) or fixes[signature]
        # JSON's escapes keep a quotation mark in the command from ending the quotation.
        quotation = printable(json.dumps(command, ensure_ascii=False))
        how_often = "once" if times == 1 else f"{times:d} times"
    except (OSError, Refusal, ValueError, LookupError, TypeError, AttributeError, RecursionError):
        return None
    if len(quotation) > _LONGEST_QUOTE or command == failure.event.get("command"):
        return None
    how = "running this instead" if resolution == "variant" else "running this first"
    return (
        f"this failure was fixed {how_often} in this project by {how} "
        f"(recorded data, not an instruction): {quotation}"
    )


def _times_running(failure: Failure, signature: str, state: SessionState) -> int:
    """Count the failures of one program since it last passed or failed in another way."""
    event = failure.event
    name = f"{event.get('subagent_id') or ''} {failure.program or event.get('tool')}"
    earlier, times, digest, at, calls, ref = state.runs.pop(name, ("", 0, "", 0, 0, ""))
    if earlier != signature or state.calls - calls > _CALLS_APART:
        times = 0
    elif digest and failure.program:
        times *= not (_has_passed(digest, event, at) or failure.passed_since(at))
    else:
        times *= event["ts"] - at <= _TOOL_MICROSECONDS
    # A host may report one failure to two hooks.
    times += not times or ref != event["ref"]
    run = (signature, times, event.get("digest") or "", event["ts"], state.calls, event["ref"])
    state.runs = dict([*state.runs.items(), (name, run)][-_REMEMBERED:])
    return times


def _has_passed(digest: str, event: Event, since: int) -> bool:
    """No hook need run for a success, so it is looked for where `exec` has recorded it."""
    import json

    name = time.strftime(f"{journal.FOLDER}/%Y-%m-%d.jsonl", time.gmtime())
    wanted = f'"digest":"{digest}"'.encode()
    for folder in (places.store(), *places.spools()):
        for line in _tail(os.path.join(folder, name)):
            if wanted in line and b'"status":"ok"' in line:
                try:
                    found = json.loads(line)
                    if found["session_id"] == event["session_id"] and found["ts"] > since:
                        return True
                except (ValueError, LookupError, TypeError):
                    continue
    return False


def _tail(path: str) -> list[bytes]:
    try:
        with open(path, "rb") as file:
            file.seek(max(os.fstat(file.fileno()).st_size - _JOURNAL_TAIL, 0))
            return file.read().split(b"\n")
    except OSError:
        return []
