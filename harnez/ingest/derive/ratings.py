"""Attach each rating to at most one call, and give ratings and calls their tickets."""

from bisect import bisect_right
from collections import defaultdict
from dataclasses import dataclass
from itertools import islice

from harnez.calls.call import FAILURES, Call
from harnez.calls.event import Event
from harnez.core.grouping import grouped

WINDOW = 20
"""A rating that names no call is about one of this many before it."""


@dataclass(slots=True)
class Rating:
    event: Event
    call_id: str | None
    ticket: str | None


def attach(events: list[Event], calls: list[Call]) -> list[Rating]:
    """Find each rating's call and ticket. Of several ratings of one call, keep the last.

    `calls` are in order of time.
    """
    if not events:
        return []
    by_id = {name: call for call in calls for name in (call.id, *(call.aliases or ()))}
    sessions = grouped(calls, lambda call: call.session_id)
    ticketed: dict[tuple[str, bool], list[tuple[int, str]]] = defaultdict(list)
    for call in calls:
        if call.ticket:
            # A rating that knows its own branch does not inherit the ticket of another.
            for knows_branch in {False, call.ticket != call.branch_ticket}:
                ticketed[call.session_id, knows_branch].append((call.started_at, call.ticket))
    ratings: list[Rating] = []
    rated: set[str] = set()
    last_named: dict[str, tuple[int, str]] = {}
    for event in sorted(events, key=lambda event: (event.ts, event.id)):
        session, at, ticket = event.session_id, event.ts, event.ticket
        if event.target:
            found = by_id.get(event.target)
        else:
            found = _latest_match(event, sessions[session], rated)
        if found:
            rated.add(found.id)
        if ticket:
            last_named[session] = (at, "" if ticket == event.branch_ticket else ticket)
        else:
            history = ticketed[session, event.branch_ticket is not None]
            end = bisect_right(history, at, key=lambda entry: entry[0])
            last = max([*history[max(end - 1, 0) : end], last_named.get(session, (0, ""))])[1]
            ticket = (found.ticket if found else None) or last or event.branch_ticket or None
        ratings.append(Rating(event, found.id if found else None, ticket))
    last_of = {rating.call_id: rating for rating in ratings}
    return [each for each in ratings if each.call_id is None or last_of[each.call_id] is each]


def _latest_match(rating: Event, calls: list[Call], rated: set[str]) -> Call | None:
    """Return the latest unrated call of the rating's tool or program, a failure before others."""
    end = bisect_right(calls, rating.ts, key=lambda call: call.started_at)
    before = (calls[at] for at in reversed(range(end)))
    recent = islice((call for call in before if not _made_the_rating(call, rating.ts)), WINDOW)
    name = (rating.tool or "").lower()
    matches = [
        call
        for call in recent
        if call.id not in rated and name in (call.tool.lower(), (call.program or "").lower())
    ]
    failures = [call for call in matches if call.outcome in FAILURES]
    # A failure that came after the rating must not take it from the one that the agent had seen.
    seen = [call for call in failures if (call.ended_at or 0) <= rating.ts]
    return next(iter(seen or failures or matches), None)


def _made_the_rating(call: Call, at: int) -> bool:
    """Tell whether the call itself gave the rating, as in `harnez rate … && make`."""
    return call.runs_rate and (call.ended_at is None or call.ended_at + 1000 >= at)


def apply_ratings(calls: list[Call], ratings: list[Rating]) -> None:
    """Give calls their scores, and those without a ticket their session's last one.

    A branch's ticket ends where the session is seen on a branch that names none.
    """
    named = [
        (call.started_at, call.ticket, call.session_id, call.ticket == call.branch_ticket)
        for call in calls
        if call.ticket
    ]
    named += [
        (r.event.ts, r.ticket, r.event.session_id, r.ticket == r.event.branch_ticket)
        for r in ratings
        if r.ticket and r.ticket in (r.event.ticket, r.event.branch_ticket)
    ]
    named.sort(reverse=True)
    by_call = {rating.call_id: rating for rating in ratings}
    last_tickets: dict[str, tuple[str, bool]] = {}
    for call in calls:
        while named and named[-1][0] <= call.started_at:
            _, ticket, session, is_of_branch = named.pop()
            last_tickets[session] = ticket, is_of_branch
        if rating := by_call.get(call.id):
            call.score, call.summary = rating.event.score, rating.event.summary
            call.ticket = rating.ticket or call.ticket
        if not call.ticket and (last := last_tickets.get(call.session_id)):
            ticket, is_of_branch = last
            if is_of_branch and call.branch_ticket == "":
                del last_tickets[call.session_id]
            else:
                call.ticket = ticket
