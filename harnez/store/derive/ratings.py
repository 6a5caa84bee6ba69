"""Attach each rating to at most one call, and find its ticket."""

from bisect import bisect_right
from collections import defaultdict
from dataclasses import dataclass

WINDOW = 20


@dataclass(frozen=True, slots=True)
class Call:
    id: str
    aliases: list[str] | None
    session_id: str
    began: int
    ended: int | None
    tool: str
    program: str | None
    is_failure: bool
    runs_rate: bool
    ticket: str | None


@dataclass(slots=True)
class Rating:
    id: str
    session_id: str
    at: int
    tool: str | None
    target: str | None
    ticket: str | None
    branch_ticket: str | None
    call_id: str | None = None


def attach(ratings: list[Rating], calls: list[Call]) -> list[Rating]:
    """Fill in `call_id` and `ticket`, and leave out ratings that a later one replaced.

    Both lists are in order of time.
    """
    by_id = {name: call for call in calls for name in (call.id, *(call.aliases or ()))}
    sessions: dict[str, list[Call]] = defaultdict(list)
    ticketed: dict[str, list[tuple[int, str]]] = defaultdict(list)
    for call in calls:
        sessions[call.session_id].append(call)
        if call.ticket:
            ticketed[call.session_id].append((call.began, call.ticket))
    rated: dict[str, Rating] = {}
    last_named: dict[str, tuple[int, str]] = {}
    for rating in ratings:
        if rating.target:
            found = by_id.get(rating.target)
        else:
            found = _latest_match(rating, sessions[rating.session_id], rated)
        if found:
            rating.call_id, rated[found.id] = found.id, rating
        if rating.ticket:
            last_named[rating.session_id] = (rating.at, rating.ticket)
        else:
            history = ticketed[rating.session_id]
            before = history[: bisect_right(history, rating.at, key=lambda entry: entry[0])][-1:]
            last = max([*before, last_named.get(rating.session_id, (0, ""))])[1]
            rating.ticket = (found and found.ticket) or last or rating.branch_ticket
    return [r for r in ratings if r.call_id is None or rated[r.call_id] is r]


def _latest_match(rating: Rating, calls: list[Call], rated: dict[str, Rating]) -> Call | None:
    end = bisect_right(calls, rating.at, key=lambda call: call.began)
    recent = [c for c in calls[max(end - 2 * WINDOW, 0) : end] if not _made_the_rating(c, rating)]
    name = (rating.tool or "").lower()
    matches = [
        call
        for call in reversed(recent[-WINDOW:])
        if call.id not in rated and name in (call.tool.lower(), (call.program or "").lower())
    ]
    return next((call for call in matches if call.is_failure), next(iter(matches), None))


def _made_the_rating(call: Call, rating: Rating) -> bool:
    """In `harnez rate … && make`, the rating is not about that very call."""
    return call.runs_rate and (call.ended is None or call.ended + 1000 >= rating.at)
