"""Merge events into calls."""

from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from operator import itemgetter
from typing import Any

from harnez.calls.call import NEVER_RAN, Call, Usage
from harnez.calls.event import OWN_RUNS, Event
from harnez.calls.matching import joined_refs
from harnez.calls.observation import SHELL_TOOL
from harnez.calls.outcome import (
    check_result,
    ending_of,
    is_pass,
    masked_result,
    outcome_of,
    without_inner_execs,
)
from harnez.core.grouping import grouped
from harnez.shell.effects import EDIT
from harnez.shell.waiting import LOOK, PEEK, SLEEP, WATCH

_DISTANCE_FROM_PROCESS: dict[str | None, int] = {"wrapper": 0, "hook": 1, "exec": 3}
# Of the values that several events give a field, the one that counts.
_CHOICES: tuple[tuple[tuple[str, ...], Callable[[list[Any]], Any]], ...] = (
    (("inherited", "waited", "recording", "expected", "runs_rate"), any),
    (("origin", "request", "facts_version"), min),
    (("input_tokens", "cache_read_tokens", "cache_write_tokens", "output_tokens"), max),
    (("cache_write_1h_tokens", "host_cost_usd", "output_chars"), max),
    (("ticket",), itemgetter(-1)),
)
# No file takes half a minute to read or write; someone was asked for approval.
_MAX_FILE_MICROSECONDS = 30_000_000
# After a day it was the session that went on, or the end that was reported late.
_MAX_GAP_MICROSECONDS = 86_400_000_000


def merge_calls(events: list[Event], session_events: list[Event]) -> list[Call]:
    """Return the calls of some related sessions, in order of time. `events` have their facts."""
    by_call = grouped(events, lambda event: event.ref or "")
    for ref, call_id in joined_refs(by_call).items():
        by_call[call_id] += by_call.pop(ref)
    states, names = defaultdict(list), {}
    for event in sorted(session_events, key=lambda event: (event.ts, event.id)):
        states[event.own_session].append(event)
        if event.host_session:
            names[event.host_session] = event.session_id
    calls = []
    for call_id, own in by_call.items():
        if call := merge(call_id, own, states.get(own[0].own_session, ())):
            if names and not any(event.host_session for event in own):
                call.session_id = names.get(call.session_id, call.session_id)
            calls.append(call)
    _set_ties_apart(calls, by_call)
    return sorted(_without_copies(calls), key=lambda call: (call.started_at, call.id))


def merge(call_id: str, events: list[Event], states: Sequence[Event] = ()) -> Call | None:
    """Make one call of its events, which have their facts. Returns None if they show no call.

    `states` are the `session` events of its session, in order of time.
    """
    seen = events[0] if len(events) == 1 else _reconciled(call_id, events)
    if seen.tool is None or seen.only_rates:
        return None
    ending = ending_of(call_id, seen, events)
    if states and seen.tool == SHELL_TOOL and not seen.timeout_source and ending != "denied":
        _inherit(seen, states)
    call = _call(call_id, seen, seen.tool, ending)
    outcome = call.outcome
    if seen.request is not None:
        call.request, call.usage = seen.request, usage_in(seen)
    call.is_waiting = outcome != "denied" and bool(seen.polled or seen.wait_kind in (WATCH, SLEEP))
    if call.is_waiting or seen.wait_kind == PEEK:  # The rest of its session decides on that.
        call.wait_kind = seen.wait_kind or LOOK
    if len(events) > 1:
        call.aliases = sorted({event.ref or "" for event in events} - {call_id}) or None
    if not call.is_timed and not seen.waited:
        call.duration_ms = _gap_ms(call)
    if seen.timeout_source and outcome != "denied":
        call.timeout_s, call.timeout_source = seen.timeout_s, seen.timeout_source
    if call.exit_masked and ending in ("ok", "benign"):
        call.masked_result, call.masked_evidence = masked_result(seen)
    call.is_pass, call.check_result = is_pass(call), check_result(call)
    if call.masked_result == "failed":
        call.suspect, call.error = seen.suspect, seen.suspect if seen.error is None else seen.error
    elif outcome != "ok":
        call.error = seen.error
    return call


def usage_in(event: Event) -> Usage:
    fresh, read = event.input_tokens or 0, event.cache_read_tokens or 0
    written, output = event.cache_write_tokens or 0, event.output_tokens or 0
    hourly = min(event.cache_write_1h_tokens or 0, written)
    tariff = (event.provider or "", event.model or "", event.service_tier or "")
    total = fresh + read + written + output
    return Usage(total, fresh, read, written, hourly, output, event.host_cost_usd or 0, tariff)


def _inherit(seen: Event, states: Sequence[Event]) -> None:
    """Give a shell call the usual limit and the markers that its session had when it ran.

    Calls of one turn are all asked for before the first runs, so it is the end that counts. A call
    that lasts has its limit from the watchdog.
    """
    count = bisect_right(states, seen.ended_at or seen.started_at or seen.ts, key=lambda e: e.ts)
    if count and (state := states[count - 1]).timeout_source:
        seen.timeout_s, seen.timeout_source = state.timeout_s, state.timeout_source
        seen.expected, seen.ticket = seen.expected or state.expected, seen.ticket or state.ticket


def _call(call_id: str, seen: Event, tool: str, ending: str) -> Call:
    outcome = outcome_of(ending, seen)
    is_shell, seen_live = tool == SHELL_TOOL, seen.source != "transcript"
    # A command that edits and then fails has edited all the same.
    did_its_work = outcome not in NEVER_RAN if is_shell else outcome == "ok"
    return Call(
        id=call_id,
        started_at=seen.started_at or seen.ended_at or seen.ts,
        session_id=seen.session_id,
        tool=tool,
        call_type=("shell-expected" if seen.expected else "shell") if is_shell else "tool",
        outcome=outcome,
        timed_out=ending == "timeout",
        rateable=bool(seen.tracked and (seen_live or seen.recording)),
        exit_masked=bool(seen.exit_masked or (seen.status_hidden and seen.exit_code is None)),
        is_timed=seen.duration_ms is not None,
        is_edit=did_its_work and seen.effect == EDIT,
        is_check=seen.is_check or False,
        subagent_id=seen.subagent_id,
        agent=seen.agent,
        model=seen.model,
        project=seen.project,
        project_id=seen.project_id,
        cwd=seen.cwd,
        program=seen.program,
        task=seen.task,
        command=seen.command,
        target=seen.file,
        host_call_id=seen.host_call_id,
        exit_code=seen.exit_code,
        was_listening=seen.was_listening,
        duration_ms=seen.duration_ms,
        output_chars=seen.output_chars,
        ticket=seen.ticket or seen.branch_ticket or None,
        branch_ticket=seen.branch_ticket,
        check_kind=seen.check_kind,
        adapter_version=seen.adapter_version or (None if seen_live else 1),
        facts_version=seen.facts_version,
        own_session=seen.own_session,
        ended_at=seen.ended_at,
        checkout=seen.checkout,
        digest=seen.digest,
        effect=seen.effect,
        shows_pass=seen.output_result == "passed",
        runs_rate=seen.runs_rate or False,
        seen_live=seen_live,
        inherited=seen.inherited or False,
        copy_key=seen.origin,
    )


def _reconciled(call_id: str, events: list[Event]) -> Event:
    """Combine events, believing the source nearest to the process, and of one source the last."""
    events.sort(key=lambda e: (_DISTANCE_FROM_PROCESS.get(e.source, 2), -e.ts, e.id))
    seen = Event({k: v for e in reversed(events) for k, v in vars(e).items() if v is not None})
    outer = without_inner_execs(call_id, events)
    for names, choose in _CHOICES:
        for name in names:
            if getattr(seen, name) is not None:
                setattr(seen, name, choose(_values(events, name)))
    # The notice that a background command has ended names no folder.
    if seen.cwd == "/" and (placed := next((e for e in events if e.cwd != "/"), None)):
        for name in ("cwd", "project", "project_id", "checkout", "tracked"):
            setattr(seen, name, getattr(placed, name))
    if seen.started_at is None:
        seen.started_at = min(_values(events, "ended_at") or _values(events, "ts"))
    if seen.error is not None:  # A host has the command's output; exec has only its own message.
        hosts = [event for event in events if event.source not in OWN_RUNS]
        seen.error = next(iter(_values(hosts, "error")), seen.error)
    own = min(event.own_session for event in events)
    chosen = min((event.session_id for event in events if event.host_session), default=None)
    seen.session_id, seen.host_session = (chosen, own) if chosen else (own, None)
    # Ctrl-B lifts a limit after the watchdog has recorded it, so here the last word counts.
    if limits := [event for event in events if event.timeout_source]:
        limit = max(limits, key=lambda event: (event in outer, event.ts))
        seen.timeout_s, seen.timeout_source = limit.timeout_s, limit.timeout_source
    seen.source = next((e.source for e in events if e.source != "transcript"), "transcript")
    versions = [e.adapter_version or 1 for e in events if e.source == "transcript"]
    seen.adapter_version = min(versions, default=None)
    seen.ended_at = min(_values(outer, "ended_at"), default=None)
    seen.duration_ms = next(iter(_values(outer, "duration_ms")), None)
    return seen


def _values(events: list[Event], name: str) -> list[Any]:
    return [value for event in events if (value := getattr(event, name)) is not None]


def _gap_ms(call: Call) -> int | None:
    gap = -1 if call.ended_at is None else call.ended_at - call.started_at
    longest = _MAX_GAP_MICROSECONDS if call.target is None else _MAX_FILE_MICROSECONDS
    return gap // 1000 if 0 <= gap <= longest else None


def _set_ties_apart(calls: list[Call], events: dict[str, list[Event]]) -> None:
    """Set reported calls of one moment a microsecond apart, in the order in which they came.

    A clock that reports to `harnez record` may tick by the second. `events` are by call id.
    """
    reported = [call for call in calls if events[call.id][0].source == "record"]
    earlier: Counter[tuple[str, int]] = Counter()
    for call in sorted(reported, key=lambda c: (min(e.ts for e in events[c.id]), c.id)):
        moment = call.own_session, call.started_at
        call.started_at += earlier[moment]
        if call.ended_at is not None:
            call.ended_at += earlier[moment]
        earlier[moment] += 1


def _without_copies(calls: list[Call]) -> list[Call]:
    """Drop the copies that forks made of a call, and keep their ids as its aliases."""
    copies = set()
    for copy_key, group in grouped(calls, lambda call: call.copy_key).items():
        if copy_key is not None and len(group) > 1:
            original, *others = sorted(group, key=_distance_from_original)
            ids = [call.id for call in others]
            original.aliases = sorted([*(original.aliases or ()), *ids])
            copies.update(ids)
    return [call for call in calls if call.id not in copies]


def _distance_from_original(call: Call) -> tuple[bool, bool, int, str, str]:
    # A later adapter may give a call another id, and then the earlier id is one of the copies.
    version = call.adapter_version or 0
    return not call.seen_live, call.inherited, -version, call.own_session, call.id
