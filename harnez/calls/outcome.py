"""Decide how a call ended, and whether it passed. Hooks and ingestion both go by these rules."""

from harnez.calls.call import FAILURES, NEVER_RAN, Call
from harnez.calls.event import Event
from harnez.shell.answers import is_answer


def ending_of(call_id: str, seen: Event, events: list[Event]) -> str:
    """Return how a call ended, whether or not that was expected. `seen` is its events combined."""
    status, code = seen.status, seen.exit_code
    if status == "ok" and len(events) == 1:
        return "ok"
    statuses = [event.status for event in without_inner_execs(call_id, events)]
    did_run = "wrapper" in [event.source for event in events]
    if status == "ok" and did_run:
        return "ok"
    if "denied" in statuses and not did_run:
        return "denied"
    if "timeout" in statuses or (code == 124 and any(e.status == "timeout" for e in events)):
        return "timeout"
    if "cancelled" in statuses and not _went_on(events):
        return "cancelled"
    if status == "ok" or (code == 0 and _was_guessed(events)):
        return "ok"
    if status is None or status == "denied":
        return "unknown"
    return "benign" if "benign" in statuses or _is_answer(seen, events) else "failed"


def _was_guessed(events: list[Event]) -> bool:
    """Tell whether a hook took for a failure what the transcript, written late, says exited 0."""
    return {(e.source, e.status, e.exit_code) for e in events if e.status} == {
        ("hook", "failed", None),
        ("transcript", "ok", 0),
    }


def outcome_of(ending: str, seen: Event) -> str:
    return "expected" if seen.expected and ending in (*FAILURES, "benign") else ending


def masked_result(seen: Event) -> tuple[str | None, str | None]:
    """Return the result of the steps behind a call's exit status, and the evidence for it."""
    # Format 1 kept only the line that shows a failure.
    result = (
        seen.status_result or seen.output_result or (None if seen.suspect is None else "failed")
    )
    if not result or (result == "failed" and seen.expected):
        return None, None
    return result, "status" if seen.status_result else "output"


def is_pass(call: Call) -> bool:
    """Tell whether a call succeeded, and no step can have failed behind its exit status."""
    is_believed = not call.exit_masked or call.masked_result == "passed"
    return is_believed and call.outcome in ("ok", "benign")


def check_result(call: Call) -> str | None:
    """Return what a test, build or lint says of the code, or None if the call ran none."""
    if not (call.is_check or call.check_kind) or call.outcome in NEVER_RAN:
        return None
    if call.outcome == "unknown":
        return "unfinished"
    if call.masked_result:
        return "suspected" if call.masked_result == "failed" else "passed"
    if call.exit_masked and call.outcome in ("ok", "benign"):
        return "masked"
    return "passed" if call.outcome == "ok" else "failed"


def without_inner_execs(call_id: str, events: list[Event]) -> list[Event]:
    """Leave out a `harnez exec` that the call ran: it may give the limit, but not the ending."""
    return [event for event in events if event.source != "exec" or event.ref == call_id]


def _went_on(events: list[Event]) -> bool:
    """Tell whether a command went on after Esc. Its transcript then has a second, real end."""
    cancelled = [event for event in events if event.status == "cancelled"]
    last = max(event.ts for event in cancelled)
    return all(event.source == "transcript" for event in cancelled) and any(
        e.source == "transcript" and e.status and e.exit_code is not None and e.ts > last
        for e in events
    )


def _is_answer(seen: Event, events: list[Event]) -> bool:
    # Where no source could have stored an error, its absence says nothing.
    would_keep_error = seen.command is not None and any(
        event.status and event.source in ("hook", "transcript") for event in events
    )
    error = seen.error or ("" if would_keep_error else "not stored")
    return is_answer(seen, seen.exit_code, error, seen.command)
