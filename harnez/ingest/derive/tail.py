"""Derive the calls and ratings of some related sessions, from a checkpoint and the events since."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain

import msgspec

from harnez.calls.call import Call
from harnez.ingest.derive import checkpoints
from harnez.ingest.derive.checkpoints import Checkpoint, ReachesBack, Span
from harnez.ingest.derive.costs import add_costs
from harnez.ingest.derive.events import StoredEvent
from harnez.ingest.derive.facts import with_facts
from harnez.ingest.derive.folders import Placements
from harnez.ingest.derive.matching import Seen, match_observations, seen_in
from harnez.ingest.derive.merge import merge, set_ties_apart, without_copies
from harnez.ingest.derive.ratings import (
    CALLS_NEEDED,
    Rating,
    apply_ratings,
    attach,
    candidate,
    tickets_for_ratings,
)
from harnez.ingest.derive.verdicts import Verdict, add_to_histories, programs_to_follow
from harnez.store.sql import Row


class Tail:
    """Making one does the work, and uses up `past`. Raises ReachesBack."""

    def __init__(
        self,
        past: Checkpoint,
        since: int,
        events: list[StoredEvent],
        places: Placements,
        prices: list[Row],
    ) -> None:
        self.sessions, self.cut, self.first_batch = past.sessions, past.cut, past.first_batch
        self.since = since
        """The first batch that has anything of the sessions."""
        self.verdicts: dict[str, Verdict] = {}
        """Of the tail's failures, and of the earlier ones on which it could have a say."""
        self.next_cut = 0
        """Of `next_checkpoint`, if there is one."""
        self.next_checkpoint: bytes | None = None
        self._past, self._events = past, events
        self._refs: dict[str | None, list[StoredEvent]] = defaultdict(list)
        for event in events:
            if event.kind == "call":
                self._refs[event.ref].append(event)
        self._seen: dict[str, list[Seen]] = defaultdict(list)
        self._joins: dict[str, str] = {}
        self._merged = self._merge(places)
        self.calls = sorted(without_copies(self._merged), key=lambda c: (c.started_at, c.id))
        add_costs(self.calls, prices)
        self.ratings = self._attach()
        self._follow()
        self.projects = {project_id for _, project_id in past.histories}

    def _merge(self, places: Placements) -> list[Call]:
        rows = {ref or "": list(map(with_facts, events)) for ref, events in self._refs.items()}
        self._match(rows)
        for ref, call_id in self._joins.items():
            rows[call_id] += rows.pop(ref)
        names = self._session_names()
        merged = (merge(call_id, events, places, names) for call_id, events in rows.items())
        calls = [call for call in merged if call is not None]
        set_ties_apart(calls, self._refs)
        return calls

    def _session_names(self) -> dict[str, str]:
        known = self._past.session_names
        before = {own: name for own, (_, _, name) in known.items()}
        for event in self._events:
            if event.kind == "session" and (own := event.host_session):
                naming = (event.ts, event.id, event.session_id)
                known[own] = max(naming, known.get(own, naming))
        names = {own: name for own, (_, _, name) in known.items()}
        if self.cut and names != before:
            raise ReachesBack
        return names

    def _match(self, rows: dict[str, list[StoredEvent]]) -> None:
        past = self._past
        kinds = {(e.source, bool(e.named)) for es in rows.values() for e in es}
        has_unnamed = not all(is_named for _, is_named in kinds)
        if has_unnamed and past.joins_in_margin is None:
            if self.cut:
                raise ReachesBack
            past.joins_in_margin = {}
        if not has_unnamed or (len(kinds) == 1 and not past.unfinished):
            return
        for events in rows.values():
            self._seen[events[0].own_session].append(seen_in(events))
        for own, seen in self._seen.items():
            earlier = [replace(s, sources=[*s.sources]) for s in past.unfinished.get(own, ())]
            seen.sort(key=lambda each: (each.began, each.ref))
            self._joins |= match_observations([*earlier, *seen])
        if not rows.keys() >= set(self._joins.values()):
            raise ReachesBack
        if self.cut and self._joins_after(self.cut) != past.joins_in_margin:
            raise ReachesBack

    def _joins_after(self, cut: int) -> dict[str, str]:
        return {
            seen.ref: self._joins[seen.ref]
            for seen in chain(*self._seen.values())
            if seen.ref in self._joins and cut <= seen.began < cut + checkpoints.MARGIN
        }

    def _attach(self) -> list[Rating]:
        past = self._past
        events = sorted(
            (event for event in self._events if event.kind == "rating"),
            key=lambda event: (event.ts, event.id),
        )
        if not events:
            return []
        ratings = attach(events, self.calls, past.last_calls, past.rated, past.rating_tickets)
        ids = {call.id for call in self.calls}
        for rating in ratings if self.cut else ():
            if (rating.call_id or rating.event.target) and rating.call_id not in ids:
                raise ReachesBack
        return ratings

    def _follow(self) -> None:
        """Go through the calls in order, and take a checkpoint on the way if the tail is long."""
        past, calls, ratings = self._past, self.calls, self.ratings
        programs = programs_to_follow(past.programs, calls)
        if any(programs[session] != past.programs_followed[session] for session in past.programs):
            raise ReachesBack
        past.programs_followed = programs
        if len(calls) > checkpoints.MAX_TAIL_CALLS and (cut := self._find_cut()):
            settled = [call for call in calls if call.started_at < cut]
            rated = [rating for rating in ratings if rating.event.ts < cut]
            self._settle(cut, settled, rated)
            past.first_batch = min(e.batch for e in self._events if e.ts >= cut)
            self.next_cut, self.next_checkpoint = cut, msgspec.msgpack.encode(past)
            calls, ratings = calls[len(settled) :], ratings[len(rated) :]
        apply_ratings(calls, ratings, past.call_tickets)
        add_to_histories(past.histories, calls, past.programs_followed)
        for history in past.histories.values():
            self.verdicts |= history.verdicts

    def _settle(self, cut: int, calls: list[Call], ratings: list[Rating]) -> None:
        past = self._past
        past.cut, past.programs = cut, programs_to_follow(past.programs, calls)
        if past.joins_in_margin is not None:
            past.joins_in_margin = self._joins_after(cut)
        for own, seen in self._unfinished(cut):
            past.unfinished.setdefault(own, []).append(seen)
        by_session = defaultdict(list)
        for call in calls:
            by_session[call.session_id].append(call)
        last_calls = []
        for session in {*by_session, *(each.session_id for each in past.last_calls)}:
            earlier = [each for each in past.last_calls if each.session_id == session]
            later = map(candidate, by_session[session][-CALLS_NEEDED:])
            last_calls += [*earlier, *later][-CALLS_NEEDED:]
        rated = {*past.rated, *(rating.call_id for rating in ratings)}
        past.last_calls = last_calls
        past.rated = {each.id for each in last_calls if each.id in rated}
        past.rating_tickets = tickets_for_ratings(past.rating_tickets, calls, ratings)
        apply_ratings(calls, ratings, past.call_tickets)
        add_to_histories(past.histories, calls, past.programs_followed)
        for history in past.histories.values():
            self.verdicts |= history.drop_final_verdicts()

    def _unfinished(self, cut: int) -> Iterator[tuple[str, Seen]]:
        matched = {seen.ref: seen for seen in chain(*self._seen.values())}
        for ref, events in self._refs.items():
            is_open = events[-1].ended_at is None and all(e.ended_at is None for e in events)
            if is_open and events[0].ts < cut and ref not in self._joins:
                seen = matched.get(ref or "") or seen_in(list(map(with_facts, events)))
                if seen.named or seen.runs_exec or seen.sources[0] == "hook":
                    yield events[0].own_session, replace(seen, named=True)

    def _find_cut(self) -> int | None:
        spans: dict[object, Span] = {}

        def widen(key: object, span: Span) -> None:
            old = spans.get(key)
            spans[key] = (min(old[0], span[0]), max(old[1], span[1])) if old else span

        for ref, events in self._refs.items():
            for event in events:
                widen(self._joins.get(ref or "", ref), event.span)
        for call in self._merged:
            if call.copy_key is not None:
                widen(("copy", call.copy_key), spans[call.id])
            if call.request is not None:
                widen((call.own_session, call.request), spans[call.id])
        for rating in self.ratings:
            widen(rating.call_id or rating.event.id, rating.event.span)
        joins_by_time = self._past.joins_in_margin is not None
        latest = checkpoints.latest_cut(self.calls, joins_by_time=joins_by_time)
        return checkpoints.find_cut(spans.values(), latest)
