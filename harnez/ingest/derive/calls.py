"""Derive the calls and ratings of some related sessions from all their events."""

from collections import defaultdict

from harnez.calls.call import NEVER_RAN, Call
from harnez.calls.event import Event
from harnez.calls.merge import merge_calls
from harnez.calls.observation import SHELL_TOOL
from harnez.core.grouping import grouped
from harnez.failures.causes import add_causes
from harnez.failures.origins import add_origins
from harnez.failures.resolutions import add_resolutions, bearing_on
from harnez.failures.signatures import sign_failure
from harnez.failures.verdicts import add_verdicts
from harnez.hosts.facts import with_facts
from harnez.ingest.derive.prices import Prices
from harnez.ingest.derive.projects import Placements, place_call, placement_of, with_placed_tickets
from harnez.ingest.derive.ratings import Rating, apply_ratings, attach
from harnez.ingest.derive.tokens import add_carried_tokens, add_costs
from harnez.shell.waiting import JOB_OUTPUT, PEEK
from harnez.store.sql import Row


def derive_calls(
    events: list[Event], places: Placements, prices: Prices
) -> tuple[list[Call], list[Row]]:
    """Merge, place, sign, judge, price and rate the calls, and then explain their failures."""
    events = [with_placed_tickets(event, places) for event in events]
    calls = merge_calls(
        [with_facts(event) for event in events if event.kind == "call"],
        [event for event in events if event.kind == "session"],
    )
    for of_session in grouped(calls, lambda call: call.session_id).values():
        roots = set()
        for call in of_session:
            if place := placement_of(call, places):
                roots.add(place.root)
                place_call(call, place)
            if call.has_failed:
                sign_failure(call)
        add_verdicts(of_session, roots)
        _add_background_polls(of_session)
    add_costs(calls, events, prices)
    add_carried_tokens(calls, events)
    ratings = attach([event for event in events if event.kind == "rating"], calls)
    apply_ratings(calls, ratings)
    _explain_failures(calls)
    return calls, [_rating_row(rating, places) for rating in ratings]


def _explain_failures(calls: list[Call]) -> None:
    """Give each failure its resolution, fix, origin and cause. `calls` are in order of time."""
    failures = grouped((call for call in calls if call.signature), lambda call: call.session_id)
    ran = (call for call in calls if call.session_id in failures and call.outcome not in NEVER_RAN)
    for (session_id, _), group in grouped(ran, lambda c: (c.session_id, c.project_id)).items():
        add_resolutions(bearing_on(failures[session_id], group))
        add_origins(group)
        add_causes(group)


def _rating_row(rating: Rating, places: Placements) -> Row:
    event = rating.event
    place = placement_of(event, places)
    copied = ("id", "session_id", "agent", "tool", "score", "summary", "target")
    return {
        **{name: getattr(event, name) for name in copied},
        "rated_at": event.ts,
        "project": place.project if place else event.project,
        "project_id": place.project_id if place else event.project_id,
        "ticket": rating.ticket,
        "call_id": rating.call_id,
    }


def _add_background_polls(calls: list[Call]) -> None:
    """Mark as waiting each look at a log or a process while a background command or agent ran.

    `calls` are of one session, in order of time. A server that is stopped in the end does not
    count: nobody waits for it to finish.
    """
    running: dict[str | None, list[Call]] = defaultdict(list)
    last_calls = {call.subagent_id: call for call in calls if call.subagent_id}
    for call in calls:
        if call.subagent_id in last_calls:  # A subagent is a job until its last call ends.
            running[None].append(last_calls.pop(call.subagent_id))
        if call.wait_kind == PEEK or (call.target or "").endswith(JOB_OUTPUT):
            jobs = running[call.subagent_id]
            jobs[:] = [job for job in jobs if (job.ended_at or 0) > call.started_at]
            # The calls of one request start together, and so overlap without a background.
            if call.outcome != "denied" and any(job.request != call.request for job in jobs):
                call.is_waiting = True
            call.wait_kind = PEEK if call.is_waiting else None
        elif call.tool == SHELL_TOOL and call.outcome in ("ok", "failed"):
            running[call.subagent_id].append(call)
