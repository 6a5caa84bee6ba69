"""Merge the events of one call, and decide its outcome.

A hook must know a failure before this runs, so tests/agent/tips/test_failure.py holds the two to
one table of cases.
"""

import re
from collections import Counter, defaultdict
from typing import Any

import msgspec

from harnez.journal.calls import SHELL_TOOL
from harnez.journal.event import Event
from harnez.shell.classify import UNMATCHED_GLOB
from harnez.shell.effects import EDIT
from harnez.store.derive.call import FAILURES, NEVER_RAN, Call
from harnez.store.derive.folders import Placements
from harnez.store.derive.signatures import sign_failure
from harnez.store.sql import Row

_OWN_RUNS = ("wrapper", "exec")
_DISTANCE_FROM_PROCESS = {"wrapper": 0, "hook": 1, "exec": 3}
_TRUE_IF_ANY = ("inherited", "waited", "recording", "expected", "runs_rate")
_TOKENS = ("input_tokens", "cache_read_tokens", "cache_write_tokens", "output_tokens")
# No file takes half a minute to read or write; someone was asked for approval.
_MAX_FILE_MICROSECONDS = 30_000_000
# A worktree inside the repository has the same files.
_WORKTREE = re.compile(r"^[.]([a-z]+/)?worktrees/[^/]+/")


def merge(
    call_id: str, events: list[Row], places: Placements, names: dict[str, str]
) -> Call | None:
    """`events` have their facts, and are used up. `names` are those that users gave to sessions."""
    row = _single(events[0]) if len(events) == 1 else _reconciled(call_id, events)
    get = row.get
    if "tool" not in row or get("only_rates"):
        return None
    ending, is_shell, is_expected = _ending(row), row["tool"] == SHELL_TOOL, get("expected")
    outcome = "expected" if is_expected and ending in (*FAILURES, "benign") else ending
    own = row["own_session"]
    row["id"], row["outcome"], row["timed_out"] = call_id, outcome, ending == "timeout"
    row["session_id"] = get("chosen_session") or names.get(own, own)
    row["call_type"] = ("shell-expected" if is_expected else "shell") if is_shell else "tool"
    row["rateable"] = bool(get("tracked") and (row["seen_live"] or get("recording")))
    row["exit_masked"], row["is_check"] = get("exit_masked", False), get("is_check", False)
    row["is_timed"] = get("duration_ms") is not None
    # A command that edits and then fails has edited all the same.
    did_its_work = outcome not in NEVER_RAN if is_shell else outcome == "ok"
    row["is_edit"] = did_its_work and get("effect") == EDIT
    row["copy_key"], row["target"] = row.pop("origin", None), get("file")
    row["ticket"] = get("ticket", get("branch_ticket"))
    row["score"] = row["summary"] = None
    call = msgspec.convert(row, Call)
    _place(call, places)
    if not call.is_timed and not get("waited"):
        call.duration_ms = _gap_ms(call)
    if outcome == "denied":
        call.timeout_s = call.timeout_source = None
    if call.exit_masked and ending in ("ok", "benign"):
        _unmask(call, row)
    shown = call.suspect if call.error is None else call.error
    if call.masked_result == "failed":
        call.error = shown
    else:
        call.suspect, call.error = None, None if outcome == "ok" else call.error
    if outcome in FAILURES or call.masked_result == "failed":
        sign_failure(call, shown)
    return call


def _single(row: Row) -> Row:
    """As `_reconciled`, for the usual call: one event, and so nothing to weigh."""
    source, status = row["source"], row.get("status")
    row["own_session"] = row.get("host_session", row["session_id"])
    if "host_session" in row:
        row["chosen_session"] = row["session_id"]
    if "started_at" not in row:
        row["started_at"] = row.get("ended_at", row["ts"])
    if "timeout_source" not in row:
        row.pop("timeout_s", None)
    row["adapter_version"] = row.get("adapter_version", 1) if source == "transcript" else None
    row["seen_live"], row["did_run"] = source != "transcript", source == "wrapper"
    row["would_keep_error"] = "command" in row and source in ("hook", "transcript")
    row["statuses"] = (status,)
    return row


def _reconciled(call_id: str, events: list[Row]) -> Row:
    """The source nearest to the process is believed first, and of one source the last word."""
    events.sort(key=lambda e: (_DISTANCE_FROM_PROCESS.get(e["source"], 2), -e["ts"], e["id"]))
    row: Row = {}
    for event in reversed(events):
        row |= event
    # A `harnez exec` that a host's call ran may give the limit, but not how that call ended.
    inner = [event for event in events if event["source"] == "exec" and event["ref"] != call_id]
    outer = [event for event in events if event not in inner] if inner else events
    sources = {event["source"] for event in events}
    for name in _TRUE_IF_ANY:
        if row.get(name) is False:
            row[name] = any(_values(events, name))
    for names, choose in ((("origin", "request", "facts_version"), min), (_TOKENS, max)):
        for name in row.keys() & names:
            row[name] = choose(_values(events, name))
    if "started_at" not in row:
        row["started_at"] = min(_values(events, "ended_at") or _values(events, "ts"))
    if "error" in row:  # A host has the command's output; exec has only its own message.
        hosts = [event for event in events if event["source"] not in _OWN_RUNS]
        row["error"] = next(iter(_values(hosts, "error")), row["error"])
    if "ticket" in row:
        row["ticket"] = _values(events, "ticket")[-1]
    if "host_session" in row:
        row["chosen_session"] = min(e["session_id"] for e in events if "host_session" in e)
    # Ctrl-B lifts a limit after the watchdog has recorded it, so here the last word counts.
    limits = [event for event in events if "timeout_source" in event]
    limit = max(limits, key=lambda event: (event not in inner, event["ts"]), default={})
    versions = [e.get("adapter_version", 1) for e in events if e["source"] == "transcript"]
    statuses = _values(outer, "status")
    return row | {
        "aliases": sorted({event["ref"] for event in events} - {call_id}) or None,
        "own_session": min(event.get("host_session") or event["session_id"] for event in events),
        "adapter_version": min(versions, default=None),
        "ended_at": min(_values(outer, "ended_at"), default=None),
        "duration_ms": next(iter(_values(outer, "duration_ms")), None),
        "timeout_s": limit.get("timeout_s"),
        "timeout_source": limit.get("timeout_source"),
        "seen_live": sources != {"transcript"},
        "did_run": "wrapper" in sources,
        "would_keep_error": "command" in row
        and any("status" in e and e["source"] in ("hook", "transcript") for e in events),
        "statuses": statuses,
        "went_on": "cancelled" in statuses and _went_on(events),
        "inner_timed_out": "timeout" in _values(inner, "status"),
    }


def _values(events: list[Row], name: str) -> list[Any]:
    return [event[name] for event in events if name in event]


def _went_on(events: list[Row]) -> bool:
    """A command may go on after Esc. Its transcript then tells of a second, real end."""
    cancelled = [event for event in events if event.get("status") == "cancelled"]
    last = max(event["ts"] for event in cancelled)
    return all(event["source"] == "transcript" for event in cancelled) and any(
        e["source"] == "transcript" and "status" in e and "exit_code" in e and e["ts"] > last
        for e in events
    )


def _ending(row: Row) -> str:
    status, statuses, code = row.get("status"), row["statuses"], row.get("exit_code")
    if status == "ok" and row["did_run"]:
        return "ok"
    if "denied" in statuses and not row["did_run"]:
        return "denied"
    if "timeout" in statuses or (code == 124 and row.get("inner_timed_out")):
        return "timeout"
    if "cancelled" in statuses and not row.get("went_on"):
        return "cancelled"
    if status == "ok":
        return "ok"
    if status is None or status == "denied":
        return "unknown"
    # Where no source could have stored an error, its absence says nothing.
    is_silent = "error" not in row and row["would_keep_error"]
    one_is_answer = row.get("one_is_answer") or (is_silent and row.get("silent_one_is_answer"))
    is_answer = (code == 1 and one_is_answer) or (code == 2 and row.get("two_is_answer"))
    is_answer = is_answer and UNMATCHED_GLOB not in (row.get("error") or "")
    return "benign" if is_answer or "benign" in statuses else "failed"


def _place(call: Call, places: Placements) -> None:
    if place := places.get((call.cwd, call.project_id)):
        call.project, call.project_id = place.project, place.project_id
        if call.target and call.target.startswith(f"{place.root}/"):
            call.target = _WORKTREE.sub("", call.target[len(place.root) + 1 :])


def _gap_ms(call: Call) -> int | None:
    gap = -1 if call.ended_at is None else call.ended_at - call.started_at
    has_waited = call.target is not None and gap > _MAX_FILE_MICROSECONDS
    return None if gap < 0 or has_waited else gap // 1000


def _unmask(call: Call, row: Row) -> None:
    # Format 1 kept only the line that shows a failure.
    shown = row.get("output_result", "failed" if "suspect" in row else None)
    result = row.get("status_result", shown)
    if result and not (result == "failed" and row.get("expected")):
        call.masked_result = result
        call.masked_evidence = "status" if "status_result" in row else "output"


def set_ties_apart(calls: list[Call], events: dict[str | None, list[Event]]) -> None:
    """A clock that reports to `harnez record` may tick by the second. Its calls of one moment are
    set a microsecond apart, in the order in which they came. `events` are by their call's id.
    """
    reported = [call for call in calls if events[call.id][0]["source"] == "record"]
    earlier: Counter[tuple[str, int]] = Counter()
    for call in sorted(reported, key=lambda c: (min(e["ts"] for e in events[c.id]), c.id)):
        moment = call.own_session, call.started_at
        call.started_at += earlier[moment]
        if call.ended_at is not None:
            call.ended_at += earlier[moment]
        earlier[moment] += 1


def without_copies(calls: list[Call]) -> list[Call]:
    """Of a call that forks have copied, keep the original, and the copies' ids as its aliases."""
    alike = defaultdict(list)
    for call in calls:
        if call.copy_key is not None:
            alike[call.copy_key].append(call)
    copies = set()
    for group in alike.values():
        if len(group) > 1:
            original, *others = sorted(group, key=_distance_from_original)
            ids = [call.id for call in others]
            original.aliases = sorted([*(original.aliases or ()), *ids])
            copies.update(ids)
    return [call for call in calls if call.id not in copies]


def _distance_from_original(call: Call) -> tuple[bool, bool, int, str, str]:
    # A later adapter may give a call another id, and then the earlier id is one of the copies.
    version = call.adapter_version or 0
    return not call.seen_live, call.inherited, -version, call.own_session, call.id
