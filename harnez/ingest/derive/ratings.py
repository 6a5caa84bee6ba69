"""Attach each rating to at most one call, and give ratings and calls their tickets."""

from bisect import bisect_right
from collections import defaultdict
from dataclasses import dataclass
from typing import NamedTuple

from harnez.calls.call import FAILURES, Call
from harnez.ingest.derive.events import StoredEvent

WINDOW = 20
CALLS_NEEDED = 2 * WINDOW
"""How many of its session's calls a rating may have to look at."""

LastTickets = dict[str, tuple[int, str]]
"""For each session, when a ticket was last named, and which."""


class Candidate(NamedTuple):
    """What a rating without a target needs to know of a call."""

    id: str
    session_id: str
    began: int
    ended: int | None
    names: tuple[str, str]
    is_failure: bool
    runs_rate: bool


@dataclass(slots=True)
class Rating:
    event: StoredEvent
    call_id: str | None
    ticket: str | None
    is_replaced: bool = False
    """A later one is about the same call."""


def candidate(call: Call) -> Candidate:
    names, is_failure = (call.tool.lower(), (call.program or "").lower()), call.outcome in FAILURES
    times = call.started_at, call.ended_at
    return Candidate(call.id, call.session_id, *times, names, is_failure, call.runs_rate)


def attach(
    events: list[StoredEvent],
    calls: list[Call],
    earlier_calls: list[Candidate],
    earlier_rated: set[str],
    earlier_tickets: LastTickets,
) -> list[Rating]:
    """All lists are in order of time. The last three arguments tell of the time before them."""
    by_id = {name: call for call in calls for name in (call.id, *(call.aliases or ()))}
    sessions: dict[str, list[Candidate]] = defaultdict(list)
    for each in (*earlier_calls, *map(candidate, calls)):
        sessions[each.session_id].append(each)
    ticketed: dict[str, list[tuple[int, str]]] = defaultdict(list)
    for call in calls:
        if call.ticket:
            ticketed[call.session_id].append((call.started_at, call.ticket))
    ratings: list[Rating] = []
    rated, last_named = set(earlier_rated), dict(earlier_tickets)
    for event in events:
        session, at, ticket = event.session_id, event.ts, event.ticket
        if target := event.target:
            call_id = by_id[target].id if target in by_id else None
        else:
            call_id = _latest_match(event, sessions[session], rated)
        if call_id:
            rated.add(call_id)
        if ticket:
            last_named[session] = (at, ticket)
        else:
            history = ticketed[session]
            end = bisect_right(history, at, key=lambda entry: entry[0])
            last = max([*history[max(end - 1, 0) : end], last_named.get(session, (0, ""))])[1]
            own = by_id[call_id].ticket if call_id and call_id in by_id else None
            ticket = own or last or event.branch_ticket
        ratings.append(Rating(event, call_id, ticket))
    last_of = {rating.call_id: rating for rating in ratings}
    for rating in ratings:
        rating.is_replaced = rating.call_id is not None and last_of[rating.call_id] is not rating
    return ratings


def _latest_match(rating: StoredEvent, calls: list[Candidate], rated: set[str]) -> str | None:
    end = bisect_right(calls, rating.ts, key=lambda call: call.began)
    before = calls[max(end - CALLS_NEEDED, 0) : end]
    recent = [call for call in before if not _made_the_rating(call, rating.ts)][-WINDOW:]
    name = (rating.tool or "").lower()
    matches = [call for call in reversed(recent) if call.id not in rated and name in call.names]
    failures = [call for call in matches if call.is_failure]
    return next((call.id for call in failures or matches), None)


def _made_the_rating(call: Candidate, at: int) -> bool:
    """In `harnez rate … && make`, the rating is not about that very call."""
    return call.runs_rate and (call.ended is None or call.ended + 1000 >= at)


def tickets_for_ratings(
    earlier: LastTickets, calls: list[Call], ratings: list[Rating]
) -> LastTickets:
    """Return what `attach` needs to know of these, later. Call this before `apply_ratings`."""
    named = {r.event.session_id: (r.event.ts, t) for r in ratings if (t := r.event.ticket)}
    of_calls = {call.session_id: (call.started_at, call.ticket) for call in calls if call.ticket}
    last = dict(earlier)
    for session, entry in (*named.items(), *of_calls.items()):
        last[session] = max(entry, last.get(session, entry))
    return last


def apply_ratings(calls: list[Call], ratings: list[Rating], last: LastTickets) -> None:
    """Give calls their scores, and those without a ticket their session's last one.

    `last` tells of the time before `calls`, and afterwards of their end.
    """
    kept = [rating for rating in ratings if not rating.is_replaced]
    named = [(call.started_at, call.ticket, call.session_id) for call in calls if call.ticket]
    named += [(r.event.ts, r.ticket, r.event.session_id) for r in kept if r.ticket]
    if not (kept or named or last):
        return
    named.sort(reverse=True)
    by_call = {rating.call_id: rating for rating in kept}
    for call in calls:
        while named and named[-1][0] <= call.started_at:
            at, ticket, session = named.pop()
            last[session] = (at, ticket)
        if rating := by_call.get(call.id):
            call.score, call.summary = rating.event.score, rating.event.summary
            call.ticket = rating.ticket or call.ticket
        if not call.ticket and call.session_id in last:
            call.ticket = last[call.session_id][1]
    last |= {session: (at, ticket) for at, ticket, session in reversed(named)}
