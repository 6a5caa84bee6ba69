"""Estimate how many tokens each result costs by being sent again with every later request."""

from collections import defaultdict

from harnez.calls.call import Call
from harnez.calls.stored_event import StoredEvent

_CHARS_PER_TOKEN = 4
_MIN_COMPACTED_TOKENS = 30_000

_Conversation = tuple[str, str | None]
"""A session, and the subagent in it."""


def add_carried_tokens(calls: list[Call], events: list[StoredEvent]) -> None:
    """Give `carried_tokens` to each call of which the result's length and the request are known."""
    times: dict[_Conversation, dict[str, int]] = defaultdict(dict)
    compactions = set()
    for event in events:
        if name := (event.id if event.is_compaction else event.request):
            known, at = times[event.own_session, event.subagent_id], event.started_at or event.ts
            known[name] = min(known.get(name, at), at)
            if event.is_compaction:
                compactions.add(name)
    made: dict[_Conversation, dict[str, list[Call]]] = defaultdict(lambda: defaultdict(list))
    for call in calls:
        if call.request:
            made[call.own_session, call.subagent_id][call.request].append(call)
    for conversation, requests in made.items():
        known = times[conversation]
        latest_first = sorted(known, key=lambda name: (known[name], name), reverse=True)
        _count_back(latest_first, requests, compactions)


def _count_back(names: list[str], made: dict[str, list[Call]], compactions: set[str]) -> None:
    """Walk back through a conversation's requests and compactions, and count the later requests."""
    later = next_size = 0
    for name in names:
        if name in compactions:
            later = next_size = 0
            continue
        if calls := made.get(name):
            size = max((c.usage.tokens - c.usage.output for c in calls if c.usage), default=0)
            # Not every host records a compaction. But after one, the input is far smaller.
            if size >= _MIN_COMPACTED_TOKENS and 0 < next_size < size / 2:
                later = 0
            next_size = size or next_size
            for call in calls:
                if call.output_chars is not None:
                    call.carried_tokens = call.output_chars * later // _CHARS_PER_TOKEN
        later += 1
